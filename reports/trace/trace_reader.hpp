#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "reports/model/report.hpp"
#include "reports/trace/trace.hpp"
#include "support/value.hpp"

namespace slowdiff {

// Reads a Chrome trace, as Kineto and we write it, one event at a time.
class TraceReader {
 public:
  // For stream_json_file: true if `item`, of the array `key`, is an event.
  bool take_event(std::string_view key, const Value& item);

  // Whether the file is a trace. `top` is what remains of it once its events were taken.
  bool recognises(const Value& top) const;
  // Throws InputError, naming `file`, if no event lasts.
  Report finish(const Value& top, const std::string& file);

 private:
  void add(const Value& event);
  void begin_range(const Value& event);
  void end_range(const Value& event);
  void keep(TraceEvent event, const Value& source);
  std::uint32_t track_of(const Value& event);
  void drop_unset_times();

  Trace trace_;
  bool saw_event_ = false;
  // Begun and not yet ended, by track. One that we do not count has no value.
  std::unordered_map<std::uint32_t, std::vector<std::optional<TraceEvent>>> open_;
  // Steps as the device saw them, for a trace that has none on the host.
  std::vector<TraceEvent> device_steps_;
  bool has_host_steps_ = false;
};

}  // namespace slowdiff
