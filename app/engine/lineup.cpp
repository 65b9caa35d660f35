#include "app/engine/lineup.hpp"

#include <algorithm>
#include <array>

namespace slowdiff {

std::vector<std::size_t> Lineup::starting_order() const {
  std::vector<std::size_t> places = order();
  if (first().rounds == 0) std::ranges::sort(places);
  return places;
}

const CasePlan& Lineup::enter(std::size_t place) const {
  return turn_.enter(*trials_at(place).front(), side_at(place));
}

void Lineup::tell_the_others(std::size_t place) const {
  for (std::size_t i = 0; place > 0 && i < trials_.size(); ++i) {
    if (i + 1 != place) trials_[i]->note_other_run();
  }
}

void Lineup::note_untimed_run(std::size_t place) const {
  for (Trial* trial : trials_at(place)) trial->note_untimed_run(side_at(place));
  tell_the_others(place);
}

void Lineup::note_samples(std::size_t place, std::span<const Sample> samples) const {
  for (Trial* trial : trials_at(place)) trial->note_samples(side_at(place), samples);
  tell_the_others(place);
}

void Lineup::add_to_drafts(std::span<const ProcessRun> runs, std::vector<PairDraft>& drafts) const {
  drafts.resize(trials_.size());
  for (std::size_t i = 0; i < trials_.size(); ++i)
    drafts[i].add(std::array{runs[0], runs[i + 1]}, turn_.metric);
}

void Lineup::add_round(std::span<const ProcessRun> runs, std::vector<PairDraft> drafts) const {
  drafts.resize(trials_.size());
  for (std::size_t i = 0; i < trials_.size(); ++i)
    trials_[i]->add_round(std::array{runs[0], runs[i + 1]}, turn_.metric, drafts[i]);
}

}  // namespace slowdiff
