// Google Benchmark takes the last of a repeated flag, so ours follow the user's.

#include <fmt/core.h>

#include <algorithm>

#include "app/suites/listing.hpp"
#include "support/json_text.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

const SuiteTraits google_benchmark_traits{
    .own_sample_seconds = 0.5,
    .greeting_end = "Load Average: ",
    .own_frames = {"benchmark::", "[libbenchmark"},
    .loop_frames = {"Iterator", "DoNotOptimize", "KeepRunning", "Clobber"}};

constexpr std::uint64_t most_repetitions = 2000;

std::optional<std::uint64_t> own_count_of(const std::string& name) {
  constexpr std::string_view label = "/iterations:";
  const std::size_t at = name.rfind(label);
  const std::uint64_t count =
      at == std::string::npos ? 0 : std::strtoull(&name[at + label.size()], nullptr, 10);
  return count > 0 ? std::optional(count) : std::nullopt;
}

class GoogleBenchmarkSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit GoogleBenchmarkSuite(const SuiteCommand& command)
      : Suite(command, google_benchmark_traits),
        has_own_count_(is_count(option_value(command.inner, {"--benchmark_min_time"}))) {
    if (has_own_count_) traits_.own_sample_seconds.reset();
  }

  Listing list() {
    // A filter that matches nothing shows whether flags are heeded, and what else main prints.
    const std::string nothing = "--benchmark_filter=^slowdiff lists$";
    const auto heeds = [](const Said& said) {
      return contains(said.error_tail + said.output, "Failed to match any benchmarks");
    };
    const Said empty = list_with({nothing});
    if (!heeds(empty)) {
      if (empty.failure) throw CaseEnded(*empty.failure);
      return {};
    }
    counts_iterations_ = heeds(list_with({nothing, "--benchmark_min_time=1x"}));
    const Said full = list_with({});
    if (full.failure) throw CaseEnded(*full.failure);
    start_seconds_ = std::min(empty.seconds, full.seconds);

    const auto chatter = split(empty.output, '\n');
    std::vector<std::string> names;
    for (const std::string_view line : split_nonempty(full.output, '\n')) {
      if (std::ranges::count(chatter, line) == 0) names.emplace_back(line);
    }
    const auto is_counted = [](const std::string& name) { return own_count_of(name).has_value(); };
    return {identified(names), !has_own_count_ && !std::ranges::all_of(names, is_counted)};
  }

 private:
  Said list_with(Argv flags) const {
    // Even listing opens the file of --benchmark_out, which would empty the user's.
    flags.insert(flags.end(), {"--benchmark_list_tests=true", "--benchmark_format=console",
                               "--benchmark_out=" + results_path()});
    return ask(command_.running(command_.words, flags), command_.timeout_seconds);
  }

  // The importer turns names into ids and parameters.
  std::vector<ListedBenchmark> identified(const std::vector<std::string>& names) const {
    if (names.empty()) return {};
    Value rows = Value::array();
    for (const std::string& name : names) {
      rows.push(Value::object()
                    .set("name", name)
                    .set("family_index", rows.items().size())
                    .set("run_type", "iteration")
                    .set("real_time", 1));
    }
    replace_file(results_path(), write_json(Value::object().set("benchmarks", std::move(rows))));
    std::string error;
    const auto report = read_results(results_path(), &error);
    if (!report) throw CaseEnded{.reason = error};
    std::vector<ListedBenchmark> listed;
    for (std::size_t i = 0; i < names.size(); ++i) {
      listed.push_back(listed_from(report->cases.at(i), shared_from_this(), {names[i]}));
    }
    return listed;
  }

  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const override {
    // Before 1.8 a length has no unit, and cannot be a count. The search for a count then adds
    // iterations that are not reported, which weigh less beside several repetitions.
    const bool is_timed_count = effort.iterations && !counts_iterations_;
    int repetitions = is_timed_count && effort.iteration_seconds < 0.1 ? 4 : effort.samples;
    std::string length =
        fmt::format("{:.9f}{}", effort.sample_seconds, counts_iterations_ ? "s" : "");
    if (is_timed_count) {
      constexpr double overshoot = 1.4;  // it aims this far past the least time
      const double seconds = static_cast<double>(*effort.iterations) * effort.iteration_seconds;
      length = fmt::format("{:.9f}", std::max(seconds / repetitions / overshoot, 1e-9));
    } else if (effort.iterations) {
      length = fmt::format("{}x", *effort.iterations);
    }
    // A count in the source overrules every flag, which leaves repeating it.
    if (const auto own = effort.iterations ? own_count_of(selectors[0][0]) : std::nullopt) {
      repetitions = static_cast<int>(
          std::clamp<std::uint64_t>(*effort.iterations / *own, 1, most_repetitions));
    }
    Argv flags{"--benchmark_filter=" + regex_for(selectors),
               fmt::format("--benchmark_repetitions={}", repetitions),
               "--benchmark_report_aggregates_only=false", "--benchmark_out_format=json",
               "--benchmark_out=" + results_path()};
    if (!has_own_count_ || effort.iterations) flags.push_back("--benchmark_min_time=" + length);
    return {command_.running(command_.words, flags), results_path()};
  }

  bool has_own_count_;
  bool counts_iterations_ = false;
};

bool resembles(const SuiteCommand& command) {
  return !option_value(command.inner,
                       {"--benchmark_list_tests", "--benchmark_dry_run", "--help"}) &&
         command.holds({"--benchmark_list_tests",
                        "_ZN9benchmark8internal25RegisterBenchmarkInternal",
                        "_ZN9benchmark22RunSpecifiedBenchmarks"});
}

Listing list(const SuiteCommand& command) {
  return std::make_shared<GoogleBenchmarkSuite>(command)->list();
}

}  // namespace

extern const Harness google_benchmark_harness{SuiteChoice::gbench, "Google Benchmark", resembles,
                                              list};

}  // namespace slowdiff
