#include "app/passes/operator_probe.hpp"

#include <cstdlib>
#include <filesystem>

#include "app/workers/protocol/operator_recording.hpp"
#include "probes/process/message.hpp"
#include "probes/stacks/source_paths.hpp"
#include "reports/import/read_document.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

// Python names files by their whole paths, which differ between two checkouts.
void shorten_paths(GpuActivity& activity) {
  const auto shorten = [](std::string& frame) {
    const std::size_t end = frame.rfind('(');
    if (!frame.starts_with('/') || end == std::string::npos) return;
    frame = path_from_root(frame.substr(0, end)) + frame.substr(end);
  };
  for (WorkTotal& row : activity.work) {
    std::optional<Place>& place = row.origin.source;
    if (place && place->file.starts_with('/')) place->file = path_from_root(place->file);
    shorten(row.name);
  }
  for (auto* totals : {&activity.ranges, &activity.idle}) {
    for (NamedTotal& total : *totals) shorten(total.name);
  }
}

}  // namespace

ProbeTarget OperatorProbe::asked_to_record(ProbeTarget target, double seconds) const {
  constexpr double seconds_to_export = 30;
  target.worker.requests += encode_message({"record", folder_.path()});
  if (target.worker.scope != Scope::children) {
    target.before_regions = encode_message({"operators", number_word(seconds)});
  }
  target.timeout_seconds += seconds_to_export;
  return target;
}

void OperatorProbe::add_to(Case& measured) const {
  // Of several processes, the one that did the most.
  std::filesystem::directory_entry largest;
  std::string failure;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    if (entry.path().extension() == ".txt") failure = read_file(entry.path()).value_or("");
    if (entry.path().extension() != ".json") continue;
    if (largest.path().empty() || entry.file_size() > largest.file_size()) largest = entry;
  }
  const std::string calls =
      read_file(folder_.path() + operator_recording::calls_file).value_or("1");
  try {
    if (!largest.path().empty() && std::atoi(calls.c_str()) > 0) {
      Report report = read_report(largest.path());
      measured.gpu = std::move(report.cases.at(0).gpu);
      measured.gpu->calls = std::strtoull(calls.c_str(), nullptr, 10);
      shorten_paths(*measured.gpu);
      measured.environment.merge(report.environment);
      return;
    }
  } catch (const InputError& error) {
    failure = error.what();
  }
  if (!failure.empty()) measured.unavailable["operators"] = "none was recorded: " + failure;
}

}  // namespace slowdiff
