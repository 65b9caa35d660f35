#pragma once

#include "probes/process/probed_process.hpp"
#include "reports/model/report.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

// Has PyTorch's own profiler record some calls, in a workload that has loaded it.
class OperatorProbe {
 public:
  // A worker records before its regions, so that another probe's process can serve both. A command
  // records all of its run.
  ProbeTarget asked_to_record(ProbeTarget target, double seconds) const;
  // Sets the case's `gpu`, or says why not. A workload without PyTorch gets neither.
  void add_to(Case& measured) const;

 private:
  TemporaryFolder folder_{"record operators"};
};

}  // namespace slowdiff
