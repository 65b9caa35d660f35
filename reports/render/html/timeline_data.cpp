#include "reports/render/html/timeline_data.hpp"

#include <algorithm>

#include "reports/model/trace_names.hpp"
#include "reports/render/html/chart_data.hpp"
#include "reports/render/outline/trace_tables.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// A timeline keeps only the start of a long name, and this much of it for certain.
constexpr std::size_t compared_bytes = 150;

std::string growth_key(std::string_view name) {
  return matching_name(name.substr(0, compared_bytes));
}

// A bar has room for a few letters, so they must not be "void at::native::" or "aten::".
std::string bar_label(const TimelineSpan& span) {
  std::string name = span.name;
  if (span.category == "kernel") {
    name = without_signature(name);
    name.resize(std::min(name.size(), name.find_first_of("<(", 1)));
  }
  const std::size_t scope = name.rfind("::", name.find_first_of("<( "));
  if (scope != npos && scope + 2 < name.size()) name.erase(0, scope + 2);
  constexpr std::string_view autograd = "evaluate_function: ";
  return name.starts_with(autograd) ? name.substr(autograd.size()) : name;
}

Value kind_data(const TimelineSpan& span, const Growth& growth) {
  Value kind = Value::array();
  kind.push(label(span.category)).push(label(span.name)).push(label(bar_label(span)));
  if (const auto sides = growth.find(growth_key(span.name)); sides != growth.end())
    kind.push(rounded(sides->second[0])).push(rounded(sides->second[1]));
  return kind;
}

}  // namespace

Growth growth_between(const GpuActivity& base, const GpuActivity& head) {
  Growth growth;
  for (const auto list : {&GpuActivity::kernels, &GpuActivity::copies, &GpuActivity::syncs,
                          &GpuActivity::apis, &GpuActivity::ranges}) {
    for (const PairedTotal& total :
         paired_totals({base.*list, head.*list}, {base.calls, head.calls}, &NamedTotal::seconds)) {
      for (const int side : {0, 1}) growth[growth_key(total.name)][side] += total.seconds[side];
    }
  }
  return growth;
}

Value timeline_data(const std::vector<TimelineSpan>& timeline, const Growth& growth) {
  Value tracks = Value::array(), kinds = Value::array(), spans = Value::array();
  std::map<std::string, std::size_t> track_places, kind_places;
  for (const TimelineSpan& span : timeline) {
    const auto [track, is_new_track] = track_places.try_emplace(span.track, track_places.size());
    if (is_new_track) tracks.push(label(span.track));
    const auto [kind, is_new_kind] =
        kind_places.try_emplace(span.category + " " + span.name, kind_places.size());
    if (is_new_kind) kinds.push(kind_data(span, growth));
    Value bar = Value::array();
    bar.push(track->second).push(kind->second).push(span.start_seconds).push(span.seconds);
    spans.push(std::move(bar));
  }
  return std::move(Value::object()
                       .append("tracks", std::move(tracks))
                       .append("kinds", std::move(kinds))
                       .append("spans", std::move(spans)));
}

}  // namespace slowdiff
