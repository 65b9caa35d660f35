#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace slowdiff {

struct TimeInterval {
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;

  std::int64_t duration_ns() const { return end_ns - start_ns; }
  bool contains(std::int64_t time_ns) const { return time_ns >= start_ns && time_ns < end_ns; }
};

// The time that intervals cover, counting overlaps once. They must come in order of their starts.
class Coverage {
 public:
  void add(TimeInterval next) {
    if (next.end_ns <= end_ns_) return;
    duration_ns_ += next.end_ns - std::max(next.start_ns, end_ns_);
    end_ns_ = next.end_ns;
  }

  std::int64_t duration_ns() const { return duration_ns_; }
  std::int64_t end_ns() const { return end_ns_; }

 private:
  std::int64_t duration_ns_ = 0;
  std::int64_t end_ns_ = INT64_MIN;
};

// A set of times, as disjoint intervals in order.
class IntervalSet {
 public:
  // `next` must not start before any that was added earlier.
  void add(TimeInterval next) {
    if (parts_.empty() || next.start_ns > parts_.back().end_ns) return parts_.push_back(next);
    parts_.back().end_ns = std::max(parts_.back().end_ns, next.end_ns);
  }

  const std::vector<TimeInterval>& parts() const { return parts_; }

  std::int64_t duration_ns() const {
    std::int64_t total = 0;
    for (const TimeInterval& part : parts_) total += part.duration_ns();
    return total;
  }

  bool contains(std::int64_t time_ns) const {
    const auto part = first_ending_after(time_ns);
    return part != parts_.end() && part->start_ns <= time_ns;
  }

  // Calls `visit` with each piece of the set that lies in `window`.
  template <class Visit>
  void for_each_in(TimeInterval window, Visit visit) const {
    if (window.duration_ns() <= 0) return;
    for (auto part = first_ending_after(window.start_ns);
         part != parts_.end() && part->start_ns < window.end_ns; ++part) {
      visit(TimeInterval{std::max(part->start_ns, window.start_ns),
                         std::min(part->end_ns, window.end_ns)});
    }
  }

  std::int64_t overlap_ns(TimeInterval window) const {
    std::int64_t total = 0;
    for_each_in(window, [&](TimeInterval piece) { total += piece.duration_ns(); });
    return total;
  }

 private:
  std::vector<TimeInterval>::const_iterator first_ending_after(std::int64_t time_ns) const {
    return std::partition_point(parts_.begin(), parts_.end(),
                                [&](const TimeInterval& part) { return part.end_ns <= time_ns; });
  }

  std::vector<TimeInterval> parts_;
};

}  // namespace slowdiff
