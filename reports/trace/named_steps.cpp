#include "reports/trace/named_steps.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_step_name = 200;
// Steps must span this share of the trace, in time or in events; less if their name says "step".
constexpr double least_share = 0.5, least_share_if_called_steps = 0.1;
// Ranges that only their numbers mark as steps must mostly be within this factor of each other.
constexpr std::int64_t most_unlike = 3;

constexpr std::string_view step_words[] = {"step", "iter", "iteration", "decode"};
// What is numbered like this is a part of one pass, so twice as many of them are twice the work.
constexpr std::string_view part_words[] = {
    "layer", "layers", "block",  "blocks", "stage",  "phase",  "part",   "level",
    "head",  "expert", "chunk",  "shard",  "tile",   "bucket", "rank",   "worker",
    "gpu",   "device", "stream", "thread", "kernel", "conv",   "fusion", "op"};

struct ParsedName {
  std::string pattern;  // with N for each number
  std::vector<std::string> words;
  std::vector<std::uint64_t> numbers;
  bool has_separate_number = false;  // as "frame 2" has, and "conv2" has not

  bool has_any(std::span<const std::string_view> wanted) const {
    return std::ranges::find_first_of(words, wanted) != words.end();
  }
};

ParsedName parse_name(const std::string& name) {
  ParsedName parsed{.words = words_of(name)};
  unsigned char previous = ' ';
  for (const unsigned char letter : name) {
    if (!std::isdigit(letter)) {
      parsed.pattern += static_cast<char>(letter);
    } else if (std::isdigit(previous)) {
      parsed.numbers.back() = parsed.numbers.back() * 10 + (letter - '0');
    } else {
      parsed.pattern += 'N';
      parsed.numbers.push_back(letter - '0');
      parsed.has_separate_number |= !std::isalpha(previous) && previous != '.';
    }
    previous = letter;
  }
  return parsed;
}

// In rising order of trust.
enum class Sign { none, numbered, called_step, numbered_step };

Sign sign_of(const ParsedName& name) {
  // PyTorch's own ranges: operators, and "Optimizer.step#SGD.step".
  for (const char* mark : {"::", "Optimizer."}) {
    if (contains(name.pattern, mark)) return Sign::none;
  }
  if (name.has_any(part_words)) return Sign::none;
  if (name.has_any(step_words))
    return name.numbers.empty() ? Sign::called_step : Sign::numbered_step;
  return name.has_separate_number ? Sign::numbered : Sign::none;
}

// The ranges whose names differ only in their numbers.
struct Family {
  std::string pattern;
  Sign sign = Sign::none;
  bool overlaps = false;
  std::vector<const TraceEvent*> ranges;

  void add(const TraceEvent& range) {
    if (ranges.empty() || range.start_ns + range.duration_ns() / 2 >= ranges.back()->end_ns) {
      return ranges.push_back(&range);
    }
    // One step can appear on several threads at once.
    overlaps = overlaps || range.name != ranges.back()->name;
  }
};

class StepFinder {
 public:
  explicit StepFinder(Trace& trace) : trace_(trace), by_name_(trace.names.size()) {
    for (const TraceEvent& event : trace.events) {
      end_ns_ = std::max(end_ns_, event.end_ns);
      host_event_count_ += !is_device_work(event.kind);
      if (event.kind != EventKind::annotation) continue;
      if (Family* family = family_of(event); family && family->sign != Sign::none) {
        family->add(event);
      }
    }
  }

  NamedSteps find() {
    const Family* best = nullptr;
    const auto rank = [](const Family& family) {
      const TraceEvent& first = *family.ranges.front();
      return std::tuple(family.sign, -first.start_ns, first.end_ns);
    };
    for (const auto& [pattern, family] : families_) {
      if (are_steps(family) && (!best || rank(family) > rank(*best))) best = &family;
    }
    if (!best) return {};
    NamedSteps steps{best->pattern, with_what_follows(best->ranges)};
    const std::uint32_t name = trace_.names.id(steps.name);
    for (TraceEvent& event : trace_.events) {
      if (event.kind == EventKind::annotation && by_name_[event.name] == best) event.name = name;
    }
    return steps;
  }

 private:
  Family* family_of(const TraceEvent& event) {
    Family*& family = by_name_[event.name];
    if (family || trace_.names[event.name].size() > longest_step_name) return family;
    const ParsedName name = parse_name(trace_.names[event.name]);
    return family = &families_.try_emplace(name.pattern, Family{name.pattern, sign_of(name)})
                         .first->second;
  }

  bool are_steps(const Family& family) const {
    const bool is_sure = family.sign == Sign::numbered_step;
    if (family.overlaps || family.ranges.size() < (is_sure ? 2 : 3)) return false;
    if (share_of_trace(family) < (is_sure ? least_share_if_called_steps : least_share))
      return false;
    return family.sign != Sign::numbered || (counts_up(family) && are_alike(family));
  }

  double share_of_trace(const Family& family) const {
    const auto place = [&](std::int64_t time_ns) {
      return std::ranges::lower_bound(trace_.events, time_ns, {}, &TraceEvent::start_ns);
    };
    const std::int64_t from_ns = family.ranges.front()->start_ns;
    const std::int64_t to_ns = family.ranges.back()->end_ns;
    const auto span_ns = std::max<std::int64_t>(1, end_ns_ - trace_.events.front().start_ns);
    // The host may have finished its loop long before the GPU.
    const auto inside = place(to_ns) - place(from_ns);
    return std::max(static_cast<double>(to_ns - from_ns) / static_cast<double>(span_ns),
                    static_cast<double>(inside) / static_cast<double>(host_event_count_));
  }

  // Each has a number that is one more than in the one before, unlike "resize 128", "resize 256".
  bool counts_up(const Family& family) const {
    std::vector<std::uint64_t> before;
    for (const TraceEvent* range : family.ranges) {
      std::vector<std::uint64_t> numbers = parse_name(trace_.names[range->name]).numbers;
      bool follows = before.empty();
      for (std::size_t i = 0; i < std::min(before.size(), numbers.size()); ++i) {
        follows = follows || numbers[i] == before[i] + 1;
      }
      if (!follows) return false;
      before = std::move(numbers);
    }
    return true;
  }

  static bool are_alike(const Family& family) {
    std::vector<std::int64_t> lengths;
    for (const TraceEvent* range : family.ranges) lengths.push_back(range->duration_ns());
    std::ranges::sort(lengths);
    const std::size_t quarter = lengths.size() / 4;
    return lengths[lengths.size() - 1 - quarter] / most_unlike <= lengths[quarter];
  }

  // A loop of "load 0", "train 0", "load 1" has steps of both. The last step takes in only what
  // also followed earlier ones.
  std::vector<TimeInterval> with_what_follows(const std::vector<const TraceEvent*>& ranges) {
    std::vector<TimeInterval> steps;
    for (const TraceEvent* range : ranges) steps.push_back(range->interval());
    std::set<const Family*> followers;
    std::size_t step = 0;
    for (const TraceEvent& event : trace_.events) {
      while (step + 1 < steps.size() && steps[step + 1].start_ns <= event.start_ns) ++step;
      if (event.track != ranges[step]->track || event.start_ns < steps[step].end_ns) continue;
      if (step + 1 == steps.size()) {
        if (!followers.contains(family_of(event))) break;
      } else if (event.end_ns <= steps[step + 1].start_ns) {
        followers.insert(family_of(event));
      } else {
        continue;  // it holds the next step
      }
      steps[step].end_ns = event.end_ns;
    }
    return steps;
  }

  Trace& trace_;
  std::int64_t end_ns_ = INT64_MIN;
  std::int64_t host_event_count_ = 0;
  std::map<std::string, Family> families_;  // by pattern
  std::vector<Family*> by_name_;
};

}  // namespace

NamedSteps find_named_steps(Trace& trace) {
  return StepFinder(trace).find();
}

}  // namespace slowdiff
