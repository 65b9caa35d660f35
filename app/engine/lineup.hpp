#pragma once

#include <vector>

#include "app/engine/turn.hpp"

namespace slowdiff {

// What runs in one round, by place: the sides of a trial, or a base and then the head of each trial
// that shares it. Such a base runs once, and makes a pair with each of them.
class Lineup {
 public:
  Lineup(Turn& turn, Batch trials) : turn_(turn), trials_(trials.begin(), trials.end()) {}

  std::size_t size() const { return first().sides.size() + trials_.size() - 1; }
  Trial& first() const { return *trials_.front(); }
  static std::size_t side_at(std::size_t place) { return place > 0 ? 1 : 0; }
  Batch trials_at(std::size_t place) const {
    return place > 0 ? Batch(trials_).subspan(place - 1, 1) : Batch(trials_);
  }
  const CasePlan& plan_at(std::size_t place) const {
    return *trials_at(place).front()->sides[side_at(place)].plan;
  }

  // As those of Turn and Trial.
  std::vector<std::size_t> order() const { return turn_.order(size()); }
  std::vector<std::size_t> starting_order() const;
  const CasePlan& enter(std::size_t place) const;
  void note_untimed_run(std::size_t place) const;
  void note_samples(std::size_t place, std::span<const Sample> samples) const;

  // These take a run for each place, and a draft for each trial.
  void add_to_drafts(std::span<const ProcessRun> runs, std::vector<PairDraft>& drafts) const;
  void add_round(std::span<const ProcessRun> runs, std::vector<PairDraft> drafts = {}) const;

 private:
  void tell_the_others(std::size_t place) const;

  Turn& turn_;
  std::vector<Trial*> trials_;
};

}  // namespace slowdiff
