#include "app/passes/count_pass.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "app/passes/benchmark_probe.hpp"
#include "app/passes/heap_pass.hpp"
#include "app/suites/suite.hpp"
#include "probes/counts/instruments.hpp"
#include "probes/heap/heap_probe.hpp"
#include "probes/process/installation.hpp"
#include "probes/stacks/source_paths.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// A loop is counted over so much that the few thousand instructions by which a process's start
// wanders do not show.
constexpr double wanted_instructions = 1e8, wanted_allocations = 1e5, most_counted_calls = 1e5;
// Two counts that agree this well end the counting.
constexpr double steady_share = 2e-4;
constexpr std::size_t most_counts = 4;
constexpr double wildest_share = 0.25;  // by which counts may scatter, and still be stored
constexpr double harness_loop_seconds = 0.3;

const std::optional<Instrument>& known_cachegrind() {
  static const std::optional<Instrument> instrument = cachegrind();
  return instrument;
}

std::optional<Instrument> instrument_for(const Metric& metric) {
  if (metric.is(Metric::Kind::allocations)) return allocation_counter();
  static const std::optional<Instrument> hardware = hardware_counter();
  return hardware ? hardware : known_cachegrind();
}

std::uint64_t power_of_ten_below(double number) {
  return static_cast<std::uint64_t>(
      std::pow(10, std::floor(std::log10(std::clamp(number, 1.0, 1e9)))));
}

LineCounts per_call(const LineCounts& whole, const LineCounts& rest, double calls) {
  LineCounts counts;
  counts.add(whole, 1 / calls);
  counts.add(rest, -1 / calls);
  return counts;
}

class Counter {
 public:
  Counter(const Metric& metric, const CasePlan& plan, ProbeTarget target, const Case& measured)
      : metric_(metric), plan_(plan), measured_(measured), target_(std::move(target)) {
    const Suite* suite = suite_of(plan);
    if (suite != nullptr && suite->traits().driven != SuiteTraits::Driven::as_worker)
      harness_ = suite;
    has_loop_ = harness_ != nullptr || target_.worker.scope == Scope::whole_tree;
  }

  bool counts_between_marks() const {
    return harness_ != nullptr && metric_.is(Metric::Kind::instructions) &&
           !harness_->traits().loop_begins.empty() && known_cachegrind();
  }

  // The length of a loop comes from a count, so that it is the same on any machine.
  std::optional<LineCounts> size_loop(const Instrument& instrument) {
    if (!has_loop_ || counts_between_marks()) return std::nullopt;
    if (harness_ != nullptr) {
      calls_ = power_of_ten_below(harness_loop_seconds / 2 / target_.seconds_per_call);
      return std::nullopt;
    }
    LineCounts one = count(instrument);
    const double wanted =
        metric_.is(Metric::Kind::instructions) ? wanted_instructions : wanted_allocations;
    const double most = std::min(
        {wanted / std::max(one.total, 1.0), most_counted_calls, 2 / target_.seconds_per_call});
    calls_ = power_of_ten_below(most);
    return calls_ == 1 ? std::optional(std::move(one)) : std::nullopt;
  }

  // Start-up and resets are taken out by a second process, which does all but the calls.
  LineCounts count(const Instrument& instrument) const {
    if (harness_ != nullptr) return count_benchmark(instrument);
    const LineCounts whole = instrument.count(repeatable(target_), limits(true));
    if (!has_loop_ && !instrument.sees_the_launcher) return whole;
    return per_call(whole, instrument.count(repeatable(target_), limits(false)),
                    static_cast<double>(calls_));
  }

  std::vector<PlacedStack> sampled_allocations() const {
    if (harness_ != nullptr) return {};
    ProbeTarget target = repeatable(target_);
    const HeapProbe probe(target, HeapProbe::Samples::calls);
    ProbedProcess process(target, limits(true));
    process.child().release();
    return probe.calls(process.finish().regions);
  }

 private:
  ProbeLimits limits(bool makes_calls) const {
    return {.seconds = 0,
            .calls = calls_,
            .exactly = makes_calls ? ProbeLimits::Exactly::made : ProbeLimits::Exactly::rehearsed};
  }

  ProbeTarget repeatable(ProbeTarget target) const {
    if (!plan_.env.contains("PYTHONHASHSEED") && std::getenv("PYTHONHASHSEED") == nullptr) {
      target.set_variable("PYTHONHASHSEED", "0");
    }
    // Go would interrupt itself by the clock.
    target.set_variable(
        "GODEBUG",
        join({plan_.env.contains("GODEBUG") ? plan_.env.at("GODEBUG") : "", "asyncpreemptoff=1"},
             ","));
    return target;
  }

  LineCounts count_benchmark(const Instrument& instrument) const {
    if (counts_between_marks()) {
      const BenchmarkRun run(plan_, measured_,
                             harness_loop_seconds / 20 / target_.seconds_per_call);
      const SuiteTraits& traits = harness_->traits();
      const LineCounts loop =
          count_between(repeatable(run.target), traits.loop_begins, traits.loop_ends);
      if (run.last_iterations() == 0) throw CountFailed("the counted run gave no result");
      return per_call(loop, {}, run.last_iterations());
    }
    if (!harness_->obeys_iterations()) {
      throw CountFailed("its harness cannot be told how many iterations to run");
    }
    const auto calls = static_cast<double>(calls_);
    const auto count_of = [&](double iterations) {
      return instrument.count(repeatable(BenchmarkRun(plan_, measured_, iterations).target),
                              {.seconds = 0});
    };
    return per_call(count_of(2 + calls), count_of(2), calls);
  }

  const Metric& metric_;
  const CasePlan& plan_;
  const Case& measured_;
  const ProbeTarget target_;
  const Suite* harness_ = nullptr;  // that is driven by its flags
  bool has_loop_ = false;
  std::uint64_t calls_ = 1;
};

std::vector<PlacedStack> stacks_of(const LineCounts& counts, Spent spent,
                                   const std::string& folder) {
  const std::string own_folder = find_module("python").value_or("?");
  std::map<std::string, PlacedFrame> files;
  std::vector<PlacedStack> stacks;
  for (const auto& [place, count] : counts.lines) {
    // Less is what remains of the start of a process.
    if (count < 1e-7 * counts.total || count < 0.01 || place.file.starts_with(own_folder)) continue;
    const auto [file, is_new] = files.try_emplace(place.file);
    if (is_new && (spent == Spent::python_line || std::filesystem::exists(place.file))) {
      file->second = frame_in_file(place.file, folder);
    }
    PlacedFrame frame = file->second;
    if (!frame.is_users) frame = {};
    frame.place.function = spent == Spent::python_line
                               ? place.function
                               : place.function.substr(0, place.function.find('(', 1));
    if (frame.place.function == "???") frame.place.function = "code without symbols";
    frame.place.line = frame.is_users ? place.line : 0;
    stacks.push_back(
        {.spent = spent, .frames = {std::move(frame)}, .amount = count, .samples = 1e12});
  }
  return merged(std::move(stacks));
}

bool interprets_python(const LineCounts& counts) {
  return std::ranges::any_of(counts.lines, [](const auto& line) {
    return line.first.function.starts_with("_PyEval_EvalFrame");
  });
}

void add_lines(const Metric& metric, const Counter& counter, LineCounts counts,
               const std::string& folder, Case& measured) {
  if (metric.is(Metric::Kind::allocations))
    return add_stacks(counter.sampled_allocations(), measured);
  if (counts.lines.empty() && !known_cachegrind()) {
    throw CountFailed(fmt::format("for their lines, {}", valgrind_remedy));
  }
  if (counts.lines.empty()) counts = counter.count(*known_cachegrind());
  add_stacks(stacks_of(counts, Spent::instruction, folder), measured);
  if (interprets_python(counts)) {
    add_stacks(stacks_of(counter.count(python_line_counter()), Spent::python_line, folder),
               measured);
  }
}

}  // namespace

void count_pass(const Metric& metric, const CasePlan& plan, const ProbeTarget& target, bool explain,
                Case& measured) {
  Counter counter(metric, plan, target, measured);
  const Instrument instrument =
      counter.counts_between_marks() ? *known_cachegrind() : *instrument_for(metric);
  std::vector<double> totals;
  std::optional<LineCounts> latest;
  try {
    if ((latest = counter.size_loop(instrument))) totals.push_back(latest->total);
    while (totals.size() < 2 || (totals.size() < most_counts &&
                                 standard_deviation(totals) > steady_share * mean(totals))) {
      totals.push_back((latest = counter.count(instrument))->total);
    }
    if (standard_deviation(totals) > std::max(wildest_share * mean(totals), 1.0)) {
      throw CountFailed("they differ too widely from run to run, as when threads spin");
    }
  } catch (const CountFailed& error) {
    throw CaseEnded{Status::failed,
                    fmt::format("its {} cannot be counted: {}", metric.name, error.what())};
  }
  // A loop that does nothing can come out just below the rehearsal of it.
  const double count = mean(totals) < 0.005 ? 0 : mean(totals);
  measured.summaries[metric.name] = {
      .mean = count, .stddev = standard_deviation(totals), .count = totals.size()};
  measured.counters[metric.name] = count;
  measured.instruments[metric.name] = instrument.name;
  try {
    if (explain) add_lines(metric, counter, std::move(*latest), plan.cwd, measured);
  } catch (const CountFailed& error) {
    measured.unavailable["lines"] = error.what();
  }
}

void require_instrument(const Metric& metric) {
  if (!metric.is_count() || instrument_for(metric)) return;
  throw InputError(fmt::format("--metric {}: this machine has no hardware counters; {}",
                               metric.name, valgrind_remedy));
}

}  // namespace slowdiff
