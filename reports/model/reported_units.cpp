#include "reports/model/reported_units.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr std::pair<std::string_view, double> time_units[] = {{"ps", 1e-12},
                                                              {"ns", 1e-9},
                                                              {"nsec", 1e-9},
                                                              {"nanosecond", 1e-9},
                                                              {"us", 1e-6},
                                                              {"\u00B5s", 1e-6},
                                                              {"\u03BCs", 1e-6},
                                                              {"usec", 1e-6},
                                                              {"microsecond", 1e-6},
                                                              {"ms", 1e-3},
                                                              {"msec", 1e-3},
                                                              {"millisecond", 1e-3},
                                                              {"s", 1},
                                                              {"sec", 1},
                                                              {"second", 1},
                                                              {"min", 60},
                                                              {"minute", 60},
                                                              {"hr", 3600},
                                                              {"hour", 3600},
                                                              {"day", 86400}};

constexpr std::string_view kinds_of_work[] = {
    "op",      "operation", "it",      "iter",    "iteration", "call",        "run",
    "req",     "request",   "query",   "queries", "tx",        "transaction", "msg",
    "message", "item",      "element", "row",     "record",    "event",       "frame",
    "token",   "sample",    "image",   "job",     "task",      "flop"};
constexpr std::string_view rates_of_work[] = {"hz",    "fps",    "qps",    "rps",   "tps",
                                              "flops", "mflops", "gflops", "tflops"};

bool is_form_of(std::string_view word, std::string_view singular) {
  word = trim(word);
  if (singular.size() > 1 && word.size() == singular.size() + 1 && word.ends_with('s')) {
    word.remove_suffix(1);
  }
  return std::ranges::equal(word, singular, [](unsigned char letter, unsigned char wanted) {
    return std::tolower(letter) == wanted;
  });
}

bool is_among(std::string_view word, std::span<const std::string_view> singulars) {
  return std::ranges::any_of(singulars, [&](auto singular) { return is_form_of(word, singular); });
}

std::optional<double> seconds_in(std::string_view unit) {
  for (const auto& [name, seconds] : time_units) {
    if (is_form_of(unit, name)) return seconds;
  }
  return std::nullopt;
}

// The two sides of "ops/s" or "ops per second".
std::pair<std::string_view, std::string_view> sides_of(std::string_view unit) {
  for (const std::string_view divider : {"/", " per ", "_per_"}) {
    const std::size_t at = unit.find(divider);
    if (at != unit.npos) return {unit.substr(0, at), unit.substr(at + divider.size())};
  }
  return {unit, {}};
}

}  // namespace

std::optional<double> seconds_per_operation(std::string_view unit) {
  const auto [time, work] = sides_of(unit);
  return work.empty() || is_among(work, kinds_of_work) ? seconds_in(time) : std::nullopt;
}

std::optional<double> operations_per_second(std::string_view unit) {
  if (is_among(unit, rates_of_work)) return 1;
  const auto [work, time] = sides_of(unit);
  const std::optional<double> seconds = seconds_in(time);
  return seconds && is_among(work, kinds_of_work) ? std::optional(1 / *seconds) : std::nullopt;
}

std::optional<double> bytes_per_second(std::string_view unit) {
  const auto [size, time] = sides_of(unit);
  const std::optional<double> seconds = seconds_in(time);
  // A small b is for bits.
  if (!seconds || !trim(size).ends_with('B')) return std::nullopt;
  const std::optional<Quantity> bytes = parse_quantity("1" + std::string(trim(size)));
  return bytes ? std::optional(bytes->value / *seconds) : std::nullopt;
}

}  // namespace slowdiff
