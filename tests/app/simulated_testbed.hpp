#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <random>
#include <utility>

#include "app/drivers/drivers.hpp"
#include "app/engine/loop.hpp"
#include "app/engine/record.hpp"
#include "app/engine/stopping_rule.hpp"
#include "app/workers/executor.hpp"

// Workloads that are only functions, on a machine whose clock only their calls advance.
namespace slowdiff::simulated {

struct Moment {
  std::size_t side = 0;
  bool is_after_other_side = false;
  bool is_first_call = false;  // of its case on this side
  std::mt19937& random;
  std::uint64_t calls_before = 0;  // in a worker that has made all of them itself
};

struct Call {
  double work = 0;
  double queued = 0;       // the wait for a CPU
  bool in_thread = false;  // the calling thread hands the work over, and sleeps meanwhile
};

using Program = std::function<Call(const Moment&)>;

enum class Kind { command, statement, pytest, harness, kernel };

class ListedSuite final : public Suite {
 public:
  explicit ListedSuite(SuiteTraits::Driven driven) : Suite({}, {.driven = driven}) {
    start_seconds_ = 0.002;
  }

 private:
  SuiteProcess invoke(std::span<const Argv>, const Effort&) const override { return {}; }
};

class Machine final : public Testbed {
 public:
  static constexpr double start_seconds = 0.002;

  explicit Machine(Program simulated, unsigned seed = 1)
      : program(std::move(simulated)), random(seed) {}

  // Adds a case with this many sides. The heads of those that share a base are sides 1, 2 and so
  // on.
  Trial& add(Kind kind, std::size_t sides, std::optional<double> budget = std::nullopt,
             bool shares_its_base = false) {
    const std::string id = "case " + std::to_string(trials.size());
    std::vector<const CasePlan*> plans;
    for (std::size_t side = 0; side < sides; ++side) {
      plans.push_back(&plans_.emplace_back(CasePlan{.id = id,
                                                    .workload = workload_of(kind, id, side),
                                                    .cwd = "/",
                                                    .budget_seconds = budget,
                                                    .shared_id = shares_its_base ? "base" : ""}));
      sides_[plans.back()] = shares_its_base && side > 0 ? trials.size() + 1 : side;
    }
    if (kind == Kind::kernel) metric = "kernel";
    Trial& trial = trials.emplace_back(plans);
    trial.driver = &driver_for(trial, metric);
    if (sides == 1) {
      rules_.push_back(std::make_unique<ProcessQuota>(trial.plan()));
    } else {
      rules_.push_back(
          std::make_unique<SequentialTest>(trial.plan(), PairedRule{.threshold = threshold}));
    }
    trial.rule = rules_.back().get();
    if (held_bytes) trial.other_rules = {rules_for({}, {}, {}, 1).at(1)};
    return trial;
  }

  void run() {
    TurnObserver nobody;
    measure(trials, metric, *this, nobody);
  }

  CaseDiff compare(Kind kind, std::optional<double> budget = std::nullopt) {
    const Trial& trial = add(kind, 2, budget);
    run();
    return trial.rule->verdict(trial).value_or(CaseDiff{.verdict = Verdict::failed});
  }

  Program program;
  std::function<double(std::size_t side, std::uint64_t calls)> held_bytes;
  std::mt19937 random;
  double load = 1, free_memory = 8e9;
  bool own_clock = false, commands_only_compute = false;
  std::array<double, 2> stretch_in_turns{1, 1};
  double threshold = 0.05;
  int pairs_in_turns = 0;
  Metric metric;
  std::vector<Trial> trials;
  double seconds = 0;
  int launches = 0;
  std::vector<std::string> timed_cases;  // in order, once for each stretch

 private:
  class Process final : public Worker {
   public:
    Process(Machine& machine, Plans plans)
        : machine_(machine), plans_(plans.begin(), plans.end()) {}

    void begin_imports() override {}
    void await_ready() override {}
    void start() override {
      facts_.own_clock = machine_.own_clock;
      at_ = started_++;
      calls_made_ = 0;
    }
    std::vector<Sample> sample(std::uint64_t calls, std::uint64_t count, double seconds) override {
      std::vector<Sample> samples =
          machine_.sample(*plans_.at(at_), calls, count, seconds, calls_made_);
      if (executor_for(*plans_.at(at_))->can_batch()) calls_made_ += calls * samples.size();
      // As a real worker does: a wait for a CPU is no part of a time of the workload's own making.
      for (Sample& sample : samples) sample.run_queue *= facts_.own_clock ? 0 : 1;
      return samples;
    }
    // Both meet the same noise, and no wait for a CPU counts.
    std::vector<Sample> sample_in_turns() override {
      ++machine_.pairs_in_turns;
      const std::mt19937 noise = machine_.random;
      std::vector<Sample> samples;
      for (const std::size_t slot : {at_, 1 - at_}) {
        machine_.random = noise;
        samples.push_back(machine_.sample(*plans_.at(slot), 1, 1, 0)[0]);
        samples.back().cpu *= machine_.stretch_in_turns[slot];
      }
      return samples;
    }
    void digest_next_output(const std::string&) override {}
    void look_for_python() override {}
    void finish() override {
      if (!machine_.held_bytes) return;
      facts_.peak_memory_bytes = memory_use().peak_bytes;
      calls_made_ = 2;
      facts_.early_peak_bytes = memory_use().peak_bytes;
    }
    bool is_alive() const override { return true; }
    void dismiss() override {}
    void await_exit() override {}
    void choose_slot(std::size_t slot) override { at_ = slot; }
    void move_to_cpu(int) override {}
    const WorkerFacts& facts() const override { return facts_; }
    MemoryUse memory_use() const override {
      if (!machine_.held_bytes) return {};
      const auto bytes = static_cast<std::uint64_t>(
          machine_.held_bytes(machine_.sides_.at(plans_.at(at_)), calls_made_));
      return {bytes, bytes};
    }

   private:
    Machine& machine_;
    std::vector<const CasePlan*> plans_;
    std::size_t at_ = 0, started_ = 0;
    std::uint64_t calls_made_ = 0;
    WorkerFacts facts_;
  };

  Workload workload_of(Kind kind, const std::string& id, std::size_t side) {
    if (kind == Kind::command) return CommandWorkload{{"program"}};
    if (kind == Kind::statement || kind == Kind::kernel) return PythonWorkload{};
    auto& suite = suites_[{kind, side}];
    if (!suite) {
      suite = std::make_shared<ListedSuite>(kind == Kind::pytest ? SuiteTraits::Driven::as_worker
                                                                 : SuiteTraits::Driven::by_flags);
    }
    return BenchmarkWorkload{suite, id, {id}};
  }

  std::vector<Sample> sample(const CasePlan& plan, std::uint64_t calls, std::uint64_t count,
                             double longest_seconds, std::uint64_t calls_before = 0) {
    const std::size_t side = sides_.at(&plan);
    const bool is_after_other = std::exchange(last_side_, side) != side;
    if (timed_cases.empty() || timed_cases.back() != plan.id) timed_cases.push_back(plan.id);
    std::vector<Sample> samples;
    for (const double end = seconds + longest_seconds;
         samples.empty() || (samples.size() < count && seconds < end);) {
      Sample& sample = samples.emplace_back();
      for (std::uint64_t made = 0; made < calls; ++made) {
        const Call call =
            program({side, is_after_other, called_.insert(&plan).second, random, calls_before++});
        const double work = call.work * std::exp(std::normal_distribution(0.0, 0.005)(random));
        add_scaled(sample,
                   {.wall = work + call.queued,
                    .cpu = work,
                    .own_cpu = call.in_thread ? 0 : work,
                    .run_queue = call.in_thread ? 0 : call.queued,
                    .voluntary_context_switches = call.in_thread ? 1.0 : 0.0},
                   1 / static_cast<double>(calls));
        seconds += work + call.queued;
      }
    }
    return samples;
  }

  void start_process() {
    ++launches;
    seconds += start_seconds;
  }

  double now() const override { return seconds; }
  std::size_t random_below(std::size_t limit) override { return random() % limit; }
  std::optional<int> current_cpu() const override { return 0; }
  double measure_load() override { return load; }
  double free_memory_bytes() const override { return free_memory; }
  void prepare(const CasePlan&, Case&) override {}
  Environment libraries_of(const CasePlan&, const Worker&) override { return {}; }
  std::string python_of(const CasePlan&, const Worker&) override { return ""; }
  bool only_computes(const CasePlan&) override { return commands_only_compute; }

  std::unique_ptr<Worker> launch(Plans plans) override {
    start_process();
    return std::make_unique<Process>(*this, plans);
  }

  HarnessOutput run_harness(const CasePlan& first, std::span<const Argv> selectors,
                            const Effort& effort, std::optional<int>) override {
    start_process();
    HarnessOutput output{.report = Report{}};
    for (const CasePlan& plan : plans_) {
      if (suite_of(plan) != suite_of(first) || std::ranges::count(selectors, Argv{plan.id}) == 0) {
        continue;
      }
      Case& result = output.report->cases.emplace_back(Case{.id = plan.id, .own_clock = own_clock});
      try {
        for (const Sample& taken : sample(plan, 1, effort.samples, HUGE_VAL)) {
          result.processes.push_back(
              {.calls_per_sample = 1, .samples = {taken.wall}, .cpu_samples = {taken.own_cpu}});
          add_scaled(output.usage, taken, 1);
        }
      } catch (const CaseEnded& ending) {
        record_ending(result, ending);
      }
      summarize(result);
    }
    return output;
  }

  // The GPU's clock does not run while the host waits for a CPU.
  KernelTimes time_kernels(const CasePlan& plan, std::uint64_t calls, double longest) override {
    start_process();
    KernelTimes times{.are_clocks_known = true};
    for (const Sample& taken : sample(plan, calls, 300, longest)) {
      times.samples.push_back(taken.cpu);
    }
    return times;
  }

  std::deque<CasePlan> plans_;
  std::map<const CasePlan*, std::size_t> sides_;
  std::map<std::pair<Kind, std::size_t>, std::shared_ptr<const Suite>> suites_;
  std::vector<std::unique_ptr<StoppingRule>> rules_;
  std::set<const CasePlan*> called_;
  std::size_t last_side_ = 0;
};

}  // namespace slowdiff::simulated
