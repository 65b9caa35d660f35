#include "reports/import/nvbench_samples.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "reports/stats/descriptive.hpp"
#include "support/json_items.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

// Each run overwrites the folder, so a JSON that was kept can point at a later run's samples. Its
// own have its mean, but for their rounding to single precision.
constexpr double most_mean_mismatch = 1e-5;

std::vector<double> read_floats(const fs::path& path, std::size_t count) {
  static_assert(std::endian::native == std::endian::little, "as nvbench's files are");
  std::error_code absent;
  if (fs::file_size(path, absent) != count * sizeof(float)) return {};
  std::vector<float> values(count);
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(values.data()), std::ssize(values) * sizeof(float));
  return file ? std::vector<double>(values.begin(), values.end()) : std::vector<double>();
}

}  // namespace

std::vector<double> read_nvbench_samples(const std::string& json_path, const SampleFile& file) {
  if (!(file.count >= 1 && file.count <= most_held_values)) return {};
  const fs::path recorded(file.recorded_path);
  // The two may have been renamed together, or the JSON alone.
  const fs::path folders[] = {
      json_path + "-bin", fs::path(json_path).parent_path() / recorded.parent_path().filename()};
  for (const fs::path& folder : folders) {
    std::vector<double> samples =
        read_floats(folder / recorded.filename(), static_cast<std::size_t>(file.count));
    if (samples.empty() || std::ranges::min(samples) < 0) continue;
    if (std::abs(mean(samples) / file.mean_seconds - 1) <= most_mean_mismatch) return samples;
  }
  return {};
}

}  // namespace slowdiff
