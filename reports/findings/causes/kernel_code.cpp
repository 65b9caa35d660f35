#include "reports/findings/causes/kernel_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "reports/findings/causes/kernel_lines.hpp"
#include "reports/model/trace_names.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using enum Operation;
using Chosen = std::function<bool(const Instruction&)>;

constexpr std::size_t most_code_changes = 3, most_code_items = 2;

// In the order of Operation.
constexpr std::array operation_words{"integer instructions",
                                     "half-precision instructions",
                                     "single-precision instructions",
                                     "double-precision instructions",
                                     "conversions",
                                     "special functions",
                                     "tensor-core instructions",
                                     "branches",
                                     "barriers",
                                     "shuffles and votes",
                                     "global loads",
                                     "global stores",
                                     "shared loads",
                                     "shared stores",
                                     "atomics",
                                     "texture accesses",
                                     "local loads and stores",
                                     "other instructions"};
static_assert(operation_words.size() == static_cast<std::size_t>(other) + 1);

Chosen any_of_kind(Operation operation) {
  return [=](const Instruction& one) { return one.operation == operation; };
}

int count_in(const CodeTally& tally, const Chosen& is_chosen) {
  int sum = 0;
  for (const auto& [instruction, count] : tally.instructions)
    sum += is_chosen(instruction) ? count : 0;
  return sum;
}

// A compiler may move one number into a register many times, or put it into the instruction.
std::map<std::uint32_t, int> values_in(const CodeTally& tally) {
  std::map<std::uint32_t, int> values;
  for (const auto& [immediate, count] : tally.immediates) {
    int& sum = values[immediate.bits];
    sum = immediate.use == Immediate::Use::moved ? std::max(sum, 1) : sum + count;
  }
  return values;
}

// Those that `own` has more often than `rest`.
std::map<std::uint32_t, int> surplus_values(const CodeTally& own, const CodeTally& rest) {
  std::map<std::uint32_t, int> values = values_in(own);
  for (const auto& [bits, count] : values_in(rest)) values[bits] -= count;
  std::erase_if(values, [](const auto& value) { return value.second <= 0; });
  return values;
}

std::string immediate_text(const Immediate& immediate) {
  constexpr std::int32_t largest_plain = 1 << 24;
  if (immediate.use == Immediate::Use::real)
    return fmt::format("{}", std::bit_cast<float>(immediate.bits));
  const auto value = static_cast<std::int32_t>(immediate.bits);
  const bool is_plain =
      immediate.use != Immediate::Use::mask && value > -largest_plain && value <= largest_plain;
  return is_plain ? std::to_string(value) : fmt::format("{:#x}", immediate.bits);
}

// One kind of instruction on both sides.
struct Counted {
  std::string words;
  Chosen is_chosen;
  int base = 0, head = 0;

  int growth() const { return head - base; }
  bool came_or_went() const { return (base == 0) != (head == 0); }
  std::string text() const { return fmt::format("{} {} -> {}", words, base, head); }
};

class KernelComparison {
 public:
  KernelComparison(const std::string& kernel, const CodeByLine& base, const CodeByLine& head,
                   KernelTime time)
      : kernel_(kernel), time_(time), lines_(base, head) {
    for (const auto& [line, tally] : base) base_.add(tally);
    for (const auto& [line, tally] : head) head_.add(tally);
  }

  std::vector<CodeChange> changes() && {
    check_local_memory();
    check_precision();
    check_tensor_cores();
    check_memory_operations();
    if (changes_.empty()) check_the_rest();
    changes_.resize(std::min(changes_.size(), most_code_changes));
    return std::move(changes_);
  }

 private:
  Counted counted(std::string words, const Chosen& is_chosen) const {
    return {std::move(words), is_chosen, count_in(base_, is_chosen), count_in(head_, is_chosen)};
  }
  Counted counted(Operation operation) const {
    return counted(operation_words[static_cast<std::size_t>(operation)], any_of_kind(operation));
  }

  // Whether such a rise in what costs time can account for the kernel's.
  bool fits_the_time(int added_cost) const {
    return added_cost != 0 && time_ != (added_cost > 0 ? KernelTime::faster : KernelTime::slower);
  }

  Finding& add(const char* change, const std::string& text, const KernelLines::Pair* at) {
    CodeChange& added = changes_.emplace_back();
    Finding& found = added.finding = {.kind = FindingKind::kernel_code, .subject = kernel_};
    Place place{brief_kernel_name(kernel_)};
    if (at != nullptr) {
      added.in_head = at->head_line != nullptr;
      added.line = *(added.in_head ? at->head_line : at->base_line);
      place = {place.function, added.line.place.file, added.line.place.line};
    }
    found.message = fmt::format("{}{} {}", place.in_words(),
                                added.in_head ? "" : ", as the base numbers it,", text);
    if (place.line > 0) found.source = place;
    return found.with("name", kernel_).with("change", change);
  }

  // At the line where the first of `counts` moved furthest.
  void add(const char* change, const std::string& text, const std::vector<Counted>& counts) {
    const Counted& lead = counts.front();
    const auto* at = lines_.heaviest([&](const CodeTally& base, const CodeTally& head) {
      return (count_in(head, lead.is_chosen) - count_in(base, lead.is_chosen)) *
             (lead.growth() > 0 ? 1 : -1);
    });
    std::vector<std::string> parts;
    for (const Counted& one : counts) {
      if (one.growth() != 0 && parts.size() < most_code_items) parts.push_back(one.text());
    }
    add(change, text + ": " + join(parts, ", "), at).with_sides("count", lead.base, lead.head);
  }

  void check_local_memory() {
    const Counted spills = counted(local);
    if (!fits_the_time(spills.growth())) return;
    add("spills",
        spills.base == 0      ? "now spills, or keeps an array in local memory"
        : spills.head == 0    ? "no longer uses local memory"
        : spills.growth() > 0 ? "has more spill code"
                              : "has less spill code",
        {spills});
  }

  // More of both kinds is no other precision, but a loop that was unrolled.
  void check_precision() {
    const Counted doubles = counted("FP64 instructions", any_of_kind(double_precision));
    const Counted singles = counted("FP32", any_of_kind(single));
    if (!doubles.came_or_went() && doubles.growth() * std::int64_t{singles.growth()} >= 0) return;
    if (!fits_the_time(doubles.growth())) return;
    add("double_precision",
        doubles.base == 0      ? "now computes in double precision"
        : doubles.growth() > 0 ? "computes more in double precision"
                               : "computes less in double precision",
        {doubles, singles});
  }

  void check_tensor_cores() {
    const Counted tensors = counted("MMA instructions", any_of_kind(tensor));
    const Counted plain = counted("plain floating-point ones", [](const Instruction& one) {
      return one.operation >= half && one.operation <= double_precision;
    });
    const bool were_replaced = tensors.growth() * std::int64_t{plain.growth()} < 0 &&
                               std::abs(plain.growth()) > std::abs(tensors.growth());
    if ((!tensors.came_or_went() && !were_replaced) || !fits_the_time(-tensors.growth())) return;
    add("tensor_cores",
        tensors.growth() < 0 ? "lost work on tensor cores" : "gained work on tensor cores",
        {tensors, plain});
  }

  // Each wide access gives way to several narrow ones, or the other way round.
  bool check_width(Operation operation) {
    const Counted all = counted(operation);
    for (const int bytes : {32, 16, 8, 4}) {
      const Counted wide = counted(
          fmt::format("{}-bit {}", 8 * bytes, all.words),
          [=](const Instruction& one) { return one.operation == operation && one.bytes == bytes; });
      const Counted narrow = counted("narrower ones", [=](const Instruction& one) {
        return one.operation == operation && one.bytes < bytes;
      });
      if (wide.growth() * std::int64_t{narrow.growth()} >= 0 ||
          std::abs(narrow.growth()) < 2 * std::abs(wide.growth())) {
        continue;
      }
      if (!fits_the_time(narrow.growth())) return false;
      add("vector_width", wide.growth() < 0 ? "lost vector accesses" : "gained vector accesses",
          {wide, narrow});
      return true;
    }
    return false;
  }

  void check_memory_operations() {
    std::vector<Counted> moved;
    bool has_other_width = false;
    for (const Operation operation :
         {global_load, global_store, shared_load, shared_store, atomic, texture}) {
      if (!has_other_width && check_width(operation)) {
        has_other_width = true;
      } else if (const Counted one = counted(operation); fits_the_time(one.growth())) {
        moved.push_back(one);
      }
    }
    if (moved.empty() || has_other_width) return;
    by_distance(moved);
    add("memory_operations",
        moved.front().growth() > 0 ? "has more memory operations" : "has fewer memory operations",
        moved);
  }

  static void by_distance(std::vector<Counted>& counts) {
    std::erase_if(counts, [](const Counted& one) { return one.growth() == 0; });
    std::ranges::stable_sort(counts, std::greater{}, [](const Counted& one) {
      return std::pair(std::abs(one.growth()), one.growth());
    });
  }

  // By kind, or by name where each kind has as many as before.
  std::vector<Counted> moved_instructions() const {
    std::vector<Counted> kinds, names;
    for (std::size_t i = 0; i < operation_words.size(); ++i) kinds.push_back(counted(Operation(i)));
    by_distance(kinds);
    if (!kinds.empty()) return kinds;
    CodeTally both = base_;
    both.add(head_);
    for (const auto& [instruction, count] : both.instructions) {
      const std::string width =
          instruction.bytes > 0 ? fmt::format("{}-bit ", 8 * instruction.bytes) : "";
      names.push_back(counted(width + instruction.name,
                              [own = instruction](const Instruction& one) { return one == own; }));
    }
    by_distance(names);
    return names;
  }

  // Other instructions bring their own numbers, so those are told only where they outweigh them.
  void check_the_rest() {
    std::vector<Counted> moved = moved_instructions();
    const auto gone = surplus_values(base_, head_), come = surplus_values(head_, base_);
    std::ranges::stable_partition(moved,
                                  [&](const Counted& one) { return fits_the_time(one.growth()); });
    std::size_t distance = 0;
    for (const Counted& one : moved)
      distance += fits_the_time(one.growth()) ? std::abs(one.growth()) : 0;
    if (!moved.empty() && distance >= std::min(gone.size(), come.size())) {
      add("instructions",
          moved.front().growth() > 0 ? "has more instructions" : "has fewer instructions", moved);
    } else if (!gone.empty() || !come.empty()) {
      describe_values(gone, come);
    }
  }

  // Those of a line that the whole kernel has lost or gained, the commonest use first.
  static std::vector<Immediate> among(const std::map<std::uint32_t, int>& changed,
                                      const CodeTally& own, const CodeTally& rest) {
    std::map<std::uint32_t, int> on_line = surplus_values(own, rest);
    std::vector<Immediate> found;
    for (const auto& [immediate, count] : own.immediates) {
      if (changed.contains(immediate.bits) && on_line.erase(immediate.bits) > 0)
        found.push_back(immediate);
    }
    std::map<Immediate::Use, int> uses;
    for (const Immediate& one : found) ++uses[one.use];
    std::ranges::stable_sort(
        found, {}, [&](const Immediate& one) { return std::pair(-uses[one.use], one.use); });
    return found;
  }

  void describe_values(const std::map<std::uint32_t, int>& gone,
                       const std::map<std::uint32_t, int>& come) {
    const auto* at = lines_.heaviest([&](const CodeTally& base, const CodeTally& head) {
      return static_cast<int>(among(gone, base, head).size() + among(come, head, base).size());
    });
    if (at == nullptr) return;
    const std::array sides{among(gone, *at->base, *at->head), among(come, *at->head, *at->base)};
    const Immediate::Use use = (sides[1].empty() ? sides[0] : sides[1]).front().use;
    std::array<std::string, 2> texts;
    for (const int side : {0, 1}) {
      std::vector<std::string> values;
      for (const Immediate& one : sides[side]) {
        if (one.use != sides[side].front().use || values.size() > most_code_items) break;
        values.push_back(values.size() < most_code_items ? immediate_text(one) : "…");
      }
      texts[side] = values.empty() ? "none" : join(values, ", ");
    }
    const bool has_one_use = sides[0].empty() || sides[0].front().use == use;
    const char* what = !has_one_use                    ? "another constant"
                       : use == Immediate::Use::bound  ? "another bound"
                       : use == Immediate::Use::mask   ? "another mask"
                       : use == Immediate::Use::offset ? "other offsets in memory"
                                                       : "another constant";
    add("constants", fmt::format("has {}: {} -> {}", what, texts[0], texts[1]), at)
        .with("base", texts[0])
        .with("head", texts[1]);
  }

  const std::string& kernel_;
  const KernelTime time_;
  const KernelLines lines_;
  CodeTally base_, head_;
  std::vector<CodeChange> changes_;
};

}  // namespace

std::vector<CodeChange> kernel_code_changes(const std::string& kernel, const CodeByLine& base,
                                            const CodeByLine& head, KernelTime time) {
  return KernelComparison(kernel, base, head, time).changes();
}

}  // namespace slowdiff
