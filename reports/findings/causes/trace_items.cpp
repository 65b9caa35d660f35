#include "reports/findings/causes/trace_items.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "reports/findings/causes/time_change.hpp"
#include "reports/model/trace_names.hpp"

namespace slowdiff {
namespace {

constexpr double least_difference = 0.1;

void add_to(PerCall& sum, const PerCall& more) {
  sum = {sum.count + more.count, sum.seconds + more.seconds, sum.self_seconds + more.self_seconds,
         sum.bytes + more.bytes};
}

}  // namespace

std::string TraceItem::times() const {
  return times_text(base.seconds, head.seconds);
}

std::string TraceItem::counts() const {
  return counts_text(base.count, head.count);
}

void TraceItem::add(const TraceItem& other) {
  add_to(base, other.base);
  add_to(head, other.head);
  moved += other.moved;
}

TraceItems trace_items(const GpuActivity& base, const GpuActivity& head, TraceList list,
                       double direction) {
  std::map<std::string, TraceItem> by_name;
  for (const auto& [activity, side] :
       {std::pair{&base, &TraceItem::base}, {&head, &TraceItem::head}}) {
    const auto calls = static_cast<double>(activity->calls);
    for (const NamedTotal& total : activity->*list) {
      add_to(by_name[matching_name(total.name)].*side,
             {static_cast<double>(total.count) / calls, total.seconds / calls,
              total.self_seconds / calls, static_cast<double>(total.bytes) / calls});
    }
  }
  TraceItems all;
  for (const auto& [name, item] : by_name) {
    all.push_back(
        {name, item.base, item.head, direction * (item.head.seconds - item.base.seconds)});
  }
  return all;
}

bool differ(double base, double head) {
  return std::abs(head - base) > least_difference * std::max(base, head);
}

double gains(const TraceItems& items) {
  double sum = 0;
  for (const TraceItem& item : items) sum += std::max(0.0, item.moved);
  return sum;
}

double net(const TraceItems& items) {
  double sum = 0;
  for (const TraceItem& item : items) sum += item.moved;
  return sum;
}

void limit_to(TraceItems& items, double seconds) {
  const double sum = gains(items);
  const double scale = sum > 0 ? std::clamp(seconds / sum, 0.0, 1.0) : 0;
  std::erase_if(items, [&](const TraceItem& item) { return item.moved * scale <= 0; });
  for (TraceItem& item : items) item.moved *= scale;
  std::ranges::stable_sort(items, std::greater{}, &TraceItem::moved);
}

}  // namespace slowdiff
