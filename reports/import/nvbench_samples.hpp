#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace slowdiff {

// What nvbench's JSON says of the file in which --jsonbin keeps a state's samples.
struct SampleFile {
  std::string recorded_path;
  double count = 0;
  double mean_seconds = 0;
};

// Looks beside the JSON. Gives nothing if the file is absent, damaged or from another run.
std::vector<double> read_nvbench_samples(const std::string& json_path, const SampleFile& file);

}  // namespace slowdiff
