#include "reports/trace/trace.hpp"

#include "reports/model/trace_names.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_names = 250'000;
constexpr std::size_t most_name_bytes = 64 << 20;
static_assert(most_names < 1 << 20, "TraceEvent::track must hold every id");
static_assert(sizeof(TraceEvent) == 32);

constexpr char track_separator = '\n';

}  // namespace

NameTable::NameTable() {
  for (const std::string_view name : {other_names, idle_outside_ranges, idle_with_work_queued}) {
    id(name);
  }
}

std::uint32_t NameTable::id(std::string_view text) {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  if (texts_.size() >= most_names || bytes_ + text.size() > most_name_bytes) return overflow;
  const auto next = static_cast<std::uint32_t>(texts_.size());
  bytes_ += text.size();
  ids_.emplace(texts_.emplace_back(text), next);
  return next;
}

std::uint32_t Trace::track_id(std::string_view process, std::string_view thread) {
  std::string key(process);
  key += track_separator;
  key += thread;
  return tracks_.id(key);
}

Track Trace::track(std::uint32_t id) const {
  const std::string_view key = tracks_[id];
  const auto separator = key.find(track_separator);
  return {key.substr(0, separator), key.substr(separator + 1)};
}

}  // namespace slowdiff
