#pragma once

#include <optional>

#include "app/engine/trial.hpp"
#include "reports/compare/pair_referee.hpp"

namespace slowdiff {

// Says when one trial has had enough rounds.
class StoppingRule {
 public:
  virtual ~StoppingRule() = default;

  // Asked after each new round.
  virtual bool has_enough(const Trial& trial) = 0;
  // Absent for a rule that judges nothing, and for a trial that has no pairs to judge.
  virtual std::optional<CaseDiff> verdict(const Trial& /*trial*/) const { return std::nullopt; }
  virtual void restart() {}

  virtual double threshold() const { return 0; }
  virtual double budget_seconds() const = 0;
  // How long a process is to sample the case.
  virtual double round_seconds() const = 0;
  // How long the trial may keep the machine before the next one has its turn.
  virtual double turn_seconds() const = 0;
  // How long one process a side may run on, if a call of each takes `call_seconds` together.
  virtual double long_pair_seconds(const Trial& /*trial*/, double /*call_seconds*/) const {
    return 0;
  }
};

// For `run`: as many processes as fit the budget.
class ProcessQuota final : public StoppingRule {
 public:
  static constexpr int usual_processes = 12;

  explicit ProcessQuota(const CasePlan& plan, int most_processes = usual_processes);

  bool has_enough(const Trial& trial) override { return processes_left(trial) == 0; }
  double budget_seconds() const override { return budget_seconds_; }
  double round_seconds() const override { return budget_seconds_ / usual_processes; }
  double turn_seconds() const override { return 0; }

  int processes_left(const Trial& trial) const;
  double seconds_per_process(const Trial& trial) const;

 private:
  double budget_seconds_;
  int most_processes_;
};

// For `ab`: pairs until a referee has its verdict.
class SequentialTest final : public StoppingRule {
 public:
  SequentialTest(const CasePlan& plan, const PairedRule& rule);

  bool has_enough(const Trial& trial) override;
  std::optional<CaseDiff> verdict(const Trial& trial) const override;
  void restart() override { referee_ = fresh_referee_; }
  double threshold() const override { return referee_.threshold(); }
  double budget_seconds() const override { return referee_.budget_seconds(); }
  double round_seconds() const override;
  double turn_seconds() const override { return 0.5; }
  double long_pair_seconds(const Trial& trial, double call_seconds) const override {
    return referee_.long_pair_seconds(trial.evidence, call_seconds);
  }

  const PairReferee& referee() const { return referee_; }

 private:
  PairReferee fresh_referee_, referee_;
};

}  // namespace slowdiff
