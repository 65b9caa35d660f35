#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "reports/model/report.hpp"
#include "reports/trace/trace.hpp"
#include "support/value.hpp"

namespace slowdiff {

// Reads a Chrome trace, as Kineto, XLA and we write it, one event at a time.
class TraceReader {
 public:
  void add(const Value& event);
  // `top` is what remains of the file once its events were taken.
  // Throws InputError, naming `file`, if no event lasts.
  Report finish(const Value& top, const std::string& file);

 private:
  void name_track(const Value& event);
  void begin_range(const Value& event);
  void end_range(const Value& event);
  void keep(TraceEvent event, const Value& source);
  std::uint32_t track_of(const Value& event);
  void drop_unset_times();

  Trace trace_;
  // Begun and not yet ended, by track. One that we do not count has no value.
  std::unordered_map<std::uint32_t, std::vector<std::optional<TraceEvent>>> open_;
  // Steps as the device saw them, for a trace that has none on the host.
  std::vector<TraceEvent> device_steps_;
};

}  // namespace slowdiff
