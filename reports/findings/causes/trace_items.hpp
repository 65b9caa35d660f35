#pragma once

#include <string>
#include <vector>

#include "reports/model/gpu_activity.hpp"

namespace slowdiff {

struct PerCall {
  double count = 0, seconds = 0, self_seconds = 0, bytes = 0;
};

// One name of a trace's lists, on both sides.
struct TraceItem {
  std::string name;
  PerCall base, head;
  double moved = 0;  // seconds per call, positive where it went the way of the whole change

  std::string times() const;
  std::string counts() const;
  void add(const TraceItem& other);
};

using TraceItems = std::vector<TraceItem>;
using TraceList = std::vector<NamedTotal> GpuActivity::*;

// `direction` is 1 where the head is slower, and -1 where it is faster.
TraceItems trace_items(const GpuActivity& base, const GpuActivity& head, TraceList list,
                       double direction);

// By more than the edges of a trace, or its jitter, move a figure.
bool differ(double base, double head);

double gains(const TraceItems& items);
double net(const TraceItems& items);

// Scales down what moved the right way until it adds up to `seconds`: the rest was overlapped by
// other work, or only took the place of something that went. What moved most comes first.
void limit_to(TraceItems& items, double seconds);

}  // namespace slowdiff
