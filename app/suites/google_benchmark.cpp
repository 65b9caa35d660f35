// Google Benchmark takes the last of a repeated flag, so ours follow the user's.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "app/suites/listing.hpp"
#include "app/suites/printed_names.hpp"
#include "support/json_text.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

const SuiteTraits google_benchmark_traits{
    .own_sample_seconds = 0.5,
    .greeting_end = "Load Average: ",
    .own_frames = {"benchmark::", "[libbenchmark"},
    .loop_frames = {"Iterator", "DoNotOptimize", "KeepRunning", "Clobber"},
    .loop_begins = "benchmark::State::StartKeepRunning*",
    .loop_ends = "benchmark::State::FinishKeepRunning*",
    .unreadable_results_advice =
        "slowdiff reads the JSON of --benchmark_out, so main must come to its end, and give "
        "RunSpecifiedBenchmarks no file reporter of its own",
    .least_batch_seconds = 50e-6};

constexpr std::string_view no_match = "Failed to match any benchmarks";
constexpr const char* matching_nothing = "--benchmark_filter=^slowdiff lists$";
constexpr std::uint64_t most_repetitions = 2000;

std::optional<std::uint64_t> own_count_of(const std::string& name) {
  constexpr std::string_view label = "/iterations:";
  const std::size_t at = name.rfind(label);
  const std::uint64_t count =
      at == std::string::npos ? 0 : std::strtoull(&name[at + label.size()], nullptr, 10);
  return count > 0 ? std::optional(count) : std::nullopt;
}

// Each flag has a variable, which it overrules: BENCHMARK_FILTER for --benchmark_filter.
std::string as_variable(std::string flag) {
  flag.erase(0, 2);
  const auto name_end = std::ranges::find(flag, '=');
  std::transform(flag.begin(), name_end, flag.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
  return flag;
}

// The value that the command gives a flag, by either means. That of a bare flag is empty.
std::optional<std::string> setting_of(const SuiteCommand& command, const std::string& flag) {
  const std::string name = as_variable(flag);
  std::optional<std::string> value = command.variable(name);
  for (const Argv* words : {&command.wrapper, &command.inner}) {
    for (const std::string& word : *words) {
      if (word == flag) value = "";
      if (word.starts_with(flag + "=") || word.starts_with(name + "=")) {
        value = word.substr(word.find('=') + 1);
      }
    }
  }
  return value;
}

bool is_set(const SuiteCommand& command, const std::string& flag) {
  const auto value = setting_of(command, flag);
  constexpr std::string_view denials[] = {"0", "F", "N", "FALSE", "NO", "OFF"};
  return value && std::ranges::count(denials, as_variable("--" + *value)) == 0;
}

bool resembles_google_benchmark(const SuiteCommand& command) {
  return !is_set(command, "--benchmark_list_tests") && !is_set(command, "--benchmark_dry_run") &&
         !option_value(command.inner, {"--help"}) &&
         command.holds({"--benchmark_list_tests",
                        "_ZN9benchmark8internal25RegisterBenchmarkInternal",
                        "_ZN9benchmark22RunSpecifiedBenchmarks", "libbenchmark_main.so"});
}

class GoogleBenchmarkSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit GoogleBenchmarkSuite(const SuiteCommand& command)
      : Suite(command, google_benchmark_traits),
        has_own_count_(is_count(setting_of(command, "--benchmark_min_time"))) {
    if (has_own_count_) traits_.own_sample_seconds.reset();
  }

  Listing list() {
    if (!find_way_in()) return {};
    PrintedNames printed;
    const Said empty =
        ask(listing({matching_nothing}), command_.timeout_seconds,
            [&](std::string_view line) { return printed.learn_chatter(line), false; });
    const Said full = ask(listing({}), command_.timeout_seconds,
                          [&](std::string_view line) { return printed.may_be_name(line); });
    if (contains(full.error_tail, no_match)) return {};
    if (full.failure) throw CaseEnded(*full.failure);
    start_seconds_ = std::min(empty.seconds, full.seconds);

    // Before 1.8 it complains of a count, and goes on if main lets it.
    const std::string complaints =
        complaints_of({matching_nothing, "--benchmark_min_time=1x"}).output;
    counts_iterations_ = contains(complaints, no_match) && !contains(complaints, "be a double");

    const auto lines = split_nonempty(full.output, '\n');
    return {identified(printed.confirmed({lines.begin(), lines.end()},
                                         [&](auto names) { return has_any(names); }))};
  }

  bool obeys_iterations() const override { return counts_iterations_; }

  bool is_counted(const Argv& selector) const override {
    return has_own_count_ || own_count_of(selector[0]);
  }

 private:
  // A main of its own may refuse our flags, or keep them from the library. A filter that matches
  // nothing shows whether they arrive.
  bool find_way_in() {
    const Said by_flags = complaints_of({matching_nothing});
    if (contains(by_flags.output, no_match)) return true;
    if (by_flags.failure && by_flags.failure->timed_out) throw CaseEnded(*by_flags.failure);
    takes_flags_ = false;
    const Said by_variables = complaints_of({matching_nothing});
    if (contains(by_variables.output, no_match)) return true;
    if (!resembles_google_benchmark(command_)) {
      if (by_flags.failure) throw CaseEnded(*by_flags.failure);
      return false;
    }
    if (by_variables.failure) throw CaseEnded(*by_variables.failure);
    throw CaseEnded{.reason =
                        "it heeds neither --benchmark_filter nor BENCHMARK_FILTER; have main call "
                        "RunSpecifiedBenchmarks with no filter of its own"};
  }

  ProcessSpec with(const Argv& flags, Argv variables = {}) const {
    if (!takes_flags_) std::ranges::transform(flags, std::back_inserter(variables), as_variable);
    // Inside the wrappers, since one of them may clear the variables.
    Argv words = command_.words;
    if (!variables.empty()) {
      variables.insert(variables.begin(), "/usr/bin/env");
      // env would take a path with "=" in it for one more.
      if (contains(words[0], "="))
        variables.insert(variables.end(), {"/bin/sh", "-c", R"(exec "$0" "$@")"});
      words.insert(words.begin(), variables.begin(), variables.end());
    }
    return command_.running(words, takes_flags_ ? flags : Argv());
  }

  ProcessSpec listing(Argv flags) const {
    // Even listing opens the file of --benchmark_out, which would empty the user's.
    flags.insert(flags.end(), {"--benchmark_list_tests=true", "--benchmark_format=console",
                               "--benchmark_out=" + results_path()});
    return with(flags);
  }

  // What the library itself says, on either stream, when it lists with these flags.
  Said complaints_of(Argv flags) const {
    ProcessSpec process = listing(std::move(flags));
    process.streams = Streams::keep_both;
    return ask(std::move(process), command_.timeout_seconds, [](std::string_view line) {
      return contains(line, no_match) || contains(line, "is expected to be a double");
    });
  }

  bool has_any(std::span<const std::string> names) const {
    constexpr std::size_t longest_name = 16384;
    std::vector<Argv> selectors;
    for (const std::string& name : names) {
      if (name.size() <= longest_name && name.find('\0') == std::string::npos)
        selectors.push_back({name});
    }
    if (selectors.empty()) return false;
    // A name that cannot be asked about is kept, and fails when it is measured.
    return !contains(complaints_of({"--benchmark_filter=" + regex_for(selectors)}).output,
                     no_match);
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
    // Where there may be no warm-up, only a second sample shows that the first call was slow.
    if (!counts_iterations_ && effort.iteration_seconds == 0)
      repetitions = std::max(repetitions, 2);
    // Repeating a fixed count would bury what its first calls cost, which may be its purpose.
    if (!effort.iterations && is_counted(selectors[0])) repetitions = 1;
    std::string length =
        fmt::format("{:.9f}{}", std::max(effort.sample_seconds, effort.first_call_seconds),
                    counts_iterations_ ? "s" : "");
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
    return {.process = with(flags, warm_up_for(selectors[0], effort)),
            .results = results_path(),
            .most_unreported = is_timed_count && repetitions > 1 ? 0.8 / repetitions : 0};
  }

  // It sizes its samples by the first call, unless a warm-up has made that. A variable asks for
  // one, since versions before 1.7 would refuse the flag. Past its own length, its own
  // result is that of the first call too.
  Argv warm_up_for(const Argv& selector, const Effort& effort) const {
    if (effort.iterations || is_counted(selector) ||
        effort.iteration_seconds > *google_benchmark_traits.own_sample_seconds ||
        setting_of(command_, "--benchmark_min_warmup_time")) {
      return {};
    }
    return {"BENCHMARK_MIN_WARMUP_TIME=0.000000001"};
  }

  bool has_own_count_;
  bool counts_iterations_ = false;
  bool takes_flags_ = true;
};

Listing list_google_benchmark(const SuiteCommand& command) {
  return std::make_shared<GoogleBenchmarkSuite>(command)->list();
}

}  // namespace

extern const Harness google_benchmark_harness{"gbench", "Google Benchmark",
                                              resembles_google_benchmark, list_google_benchmark};

}  // namespace slowdiff
