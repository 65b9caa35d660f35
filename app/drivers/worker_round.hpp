#pragma once

#include <vector>

#include "app/engine/lineup.hpp"
#include "app/engine/sizing.hpp"

namespace slowdiff {

SampleSource source_of(Worker& worker, const CasePlan& plan, const Testbed& testbed);

// Samples a side that was entered. The samples join `all`, and are returned as a run of their own.
ProcessRun take_samples(const Lineup& lineup, std::size_t place, Worker& worker, Sampled& all,
                        std::uint64_t count, double seconds);

// Starts a side in a worker, samples it in one stretch, and adds that as a process.
void sample_in_one_stretch(Turn& turn, Trial& trial, std::size_t side, Worker& worker);

// One round of a lineup that has a worker in each place.
class WorkerRound {
 public:
  WorkerRound(Turn& turn, Batch trials);

  // Sets a side up and warms it up. The worker must outlive this object.
  void start(std::size_t place, Worker& worker);
  // Samples the started sides for at least this long, and adds the round.
  void sample(double least_seconds);
  // For a trial that has ended: finishes the other sides, whose workers go on to other cases.
  void abandon();

 private:
  struct Started {
    Worker* worker = nullptr;
    Sampled sampled;
    bool is_fixed = false;  // it took all its samples as it started
    bool has_finished = false;
  };

  std::vector<PairDraft> alternate(double seconds);

  Turn& turn_;
  Lineup lineup_;
  Trial& trial_;  // the first
  std::vector<Started> sides_;
};

}  // namespace slowdiff
