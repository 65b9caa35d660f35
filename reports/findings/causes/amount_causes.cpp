#include "reports/findings/causes/amount_causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "reports/findings/causes/changed_code.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_named_lines = 3;

using Amounts = std::map<int, double>;  // by line

struct GrownFunction {
  Place place;                   // at the line that grew most
  std::array<Amounts, 2> lines;  // of the faster side, and of the slower
  std::array<double, 2> amounts{};

  double growth() const { return amounts[1] - amounts[0]; }
};

// Lines move between versions. So those with like amounts are taken for each other, the most alike
// first, and each of the rest is set against the nearest one that is left.
int most_grown_line(Amounts fast, Amounts slow) {
  Amounts growths;
  for (const double tolerance : {1e-9, 0.001, 0.02, 0.2}) {
    std::erase_if(slow, [&](const auto& line) {
      const auto same = std::ranges::find_if(fast, [&](const auto& other) {
        return std::abs(other.second - line.second) <= tolerance * line.second;
      });
      if (same == fast.end()) return false;
      growths[line.first] = line.second - same->second;
      fast.erase(same);
      return true;
    });
  }
  for (const auto& line : slow) {
    const auto nearest = std::ranges::min_element(
        fast, {}, [&](const auto& other) { return std::abs(other.first - line.first); });
    growths[line.first] = line.second - (nearest == fast.end() ? 0 : nearest->second);
  }
  return std::ranges::max_element(growths, {}, &Amounts::value_type::second)->first;
}

// The most first.
std::vector<GrownFunction> grown_functions(const TimeChange& change, Spent spent) {
  std::map<std::string, GrownFunction> by_name;
  for (const int side : {0, 1}) {
    for (const Site& site : profile_of(side == 0 ? change.fast() : change.slow()).sites) {
      if (site.spent != spent) continue;
      // Two builds may name a file differently, but Python's functions share names.
      const Place& place = site.place;
      GrownFunction& function =
          by_name[place.function + (place.function.starts_with('<') ? place.file : "")];
      function.lines[side][place.line] += site.amount;
      function.amounts[side] += site.amount;
      if (side == 1 && function.lines[1].size() == 1) function.place = place;
    }
  }
  std::vector<GrownFunction> grown;
  for (auto& [name, function] : by_name) {
    if (function.growth() > 0) grown.push_back(std::move(function));
  }
  std::ranges::stable_sort(grown, std::greater{}, &GrownFunction::growth);
  grown.resize(std::min(grown.size(), most_named_lines));
  for (GrownFunction& function : grown) {
    function.place.line = most_grown_line(function.lines[0], function.lines[1]);
    for (const Site& site : profile_of(change.slow()).sites) {
      if (site.spent == spent && site.place.function == function.place.function &&
          site.place.line == function.place.line && !function.place.function.starts_with('<')) {
        function.place = site.place;  // inlined code lies in other files
        break;
      }
    }
  }
  return grown;
}

Finding start_at(const TimeChange& change, FindingKind kind, const GrownFunction& function,
                 const char* key, const char* words) {
  const double base = function.amounts[change.sign > 0 ? 0 : 1];
  const double head = function.amounts[change.sign > 0 ? 1 : 0];
  Finding found{.kind = kind,
                .message = fmt::format("{}: {} -> {} {}", function.place.in_words(),
                                       change.amount_text(base), change.amount_text(head), words),
                .source = function.place};
  return found.with("function", function.place.function).with_sides(key, base, head);
}

TimeChange change_of(const ComparedCase& compared, double added) {
  return {.base = compared.base,
          .head = compared.head,
          .sign = added > 0 ? 1.0 : -1.0,
          .seconds = std::abs(added),
          .amount_unit = compared.metric.traits.unit};
}

}  // namespace

std::vector<Finding> amount_causes(const ComparedCase& compared, const CaseDiff& diff) {
  const Metric& metric = compared.metric;
  const bool is_memory = metric.is_memory();
  if (!is_memory && !metric.is_count()) return {};
  const Spent spent = metric.is(Metric::Kind::gpu_memory)    ? Spent::live_gpu_bytes
                      : is_memory                            ? Spent::live_bytes
                      : metric.is(Metric::Kind::allocations) ? Spent::allocation
                                                             : Spent::instruction;
  const TimeChange change = change_of(compared, *diff.head - *diff.base);
  std::vector<Finding> findings;
  // Python's own instructions are all the interpreter's.
  if (spent == Spent::instruction) {
    for (const GrownFunction& function : grown_functions(change, Spent::python_line)) {
      findings.push_back(start_at(change, FindingKind::hot_function, function, "lines",
                                  "lines of Python run per call"));
      break;
    }
  }
  if (auto found = changed_code_by_amount(change, spent))
    findings.insert(findings.begin(), std::move(*found));
  const std::string words = is_memory ? "live at the peak" : metric.name + " per call";
  for (const GrownFunction& function : grown_functions(change, spent)) {
    if (function.growth() < (findings.empty() ? least_share : telling_share) * change.seconds)
      break;
    if (!findings.empty() && spent == Spent::instruction && function.place.line == 0) continue;
    findings.push_back(
        change.charge(start_at(change, is_memory ? FindingKind::memory : FindingKind::hot_function,
                               function, is_memory ? "bytes" : metric.name.c_str(), words.c_str()),
                      function.growth()));
  }
  return findings;
}

void place_leak(const ComparedCase& compared, Finding& leak) {
  const double bytes = leak.evidence.find("bytes_per_call")->number();
  const TimeChange change = change_of(compared, bytes);
  const std::vector<GrownFunction> grown = grown_functions(change, Spent::kept_bytes);
  if (grown.empty() || grown[0].growth() < telling_share * bytes) return;
  leak.source = grown[0].place;
  leak.message += "; allocated in " + leak.source->in_words();
  const std::optional<Finding> changed = changed_code_by_amount(change, Spent::kept_bytes);
  if (!changed) return;
  if (changed->source->where() != leak.source->where())
    leak.message += ", under " + changed->source->in_words();
  for (const char* key : {"text", "hunk"}) {
    if (const Value* value = changed->evidence.find(key)) leak.with(key, *value);
  }
}

}  // namespace slowdiff
