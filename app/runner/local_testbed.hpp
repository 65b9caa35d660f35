#pragma once

#include <random>

#include "app/engine/testbed.hpp"
#include "app/runner/hooks.hpp"

namespace slowdiff {

// This machine: its clock, and real processes.
class LocalTestbed final : public Testbed {
 public:
  double now() const override;
  std::size_t random_below(std::size_t limit) override;
  std::optional<int> current_cpu() const override;
  double measure_load() override;
  double free_memory_bytes() const override;
  void prepare(const CasePlan& plan, Case& measured) override { hooks.enter(plan, measured); }
  std::unique_ptr<Worker> launch(Plans plans) override;
  Environment libraries_of(const CasePlan& plan, const Worker& worker) override;
  std::string python_of(const CasePlan& plan, const Worker& worker) override;
  bool only_computes(const CasePlan& plan) override;
  HarnessOutput run_harness(const CasePlan& plan, std::span<const Argv> selectors,
                            const Effort& effort, std::optional<int> cpu) override;
  KernelTimes time_kernels(const CasePlan& plan, std::uint64_t calls_per_sample,
                           double seconds) override;

  Hooks hooks;

 private:
  std::mt19937 random_{std::random_device()()};
  double load_ = 1, load_expires_ = 0;
};

}  // namespace slowdiff
