#include <fmt/core.h>

#include <cmath>
#include <regex>

#include "scenarios/plan.hpp"
#include "support/error.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr double most_seconds = 1000 * 3600;
constexpr double most_warmup_calls = 1e15;

[[noreturn]] void refuse_value(const std::string& text, const std::string& what,
                               const char* wanted) {
  throw InputError(fmt::format("{} must be {}, not \"{}\"", what, wanted, text));
}

}  // namespace

double parse_duration(const std::string& text, const std::string& what) {
  const std::optional<Quantity> time = parse_quantity(text);
  if (!time || (time->unit != Unit::seconds && time->unit != Unit::none) || time->value <= 0) {
    refuse_value(text, what, "a time above zero, such as 500ms, 3s or 2min");
  }
  if (time->value > most_seconds) refuse_value(text, what, "1000h at most");
  return time->value;
}

StepMarks parse_steps(const std::string& text, const std::string& what) {
  constexpr std::size_t longest_pattern = 500;
  if (text == "optimizer") return {text, text};
  const std::string kind = text.substr(0, text.find(':'));
  if ((kind != "line" && kind != "nvtx") || text.size() <= kind.size() + 1) {
    refuse_value(
        text, what,
        R"(optimizer, line: and a pattern, such as 'line:^step \d+', or nvtx: and a name)");
  }
  const std::string pattern = text.substr(kind.size() + 1);
  if (kind == "nvtx") return {text, kind, pattern};
  if (pattern.size() > longest_pattern) {
    throw InputError(fmt::format("{}: the pattern is over {} bytes long", what, longest_pattern));
  }
  try {
    const std::regex checked(pattern, std::regex::nosubs);
  } catch (const std::regex_error& error) {
    throw InputError(fmt::format(
        R"({}: "{}" is no regular expression ({}); put \ before a bracket that is to be matched)",
        what, pattern, error.what()));
  }
  return {text, kind, pattern};
}

double parse_threshold(const std::string& text, const std::string& what) {
  const std::optional<Quantity> share = parse_quantity(text);
  if (!share || (share->unit != Unit::fraction && share->unit != Unit::none) || share->value < 0) {
    refuse_value(text, what, "a percentage of zero or more, such as 5%");
  }
  if (share->unit == Unit::none && share->value >= 1) {
    throw InputError(fmt::format("{}: \"{}\" could be {}% or {}%; write the one that you mean",
                                 what, text, text, plain_number(share->value * 100)));
  }
  return share->value;
}

Warmup parse_warmup(const std::string& text, const std::string& what) {
  if (text == "auto") return {};
  if (const std::optional<Quantity> amount = parse_quantity(text); amount && amount->value >= 0) {
    const double value = amount->value;
    if (amount->unit == Unit::seconds && value <= most_seconds) return {.seconds = value};
    if (amount->unit == Unit::none && value == std::floor(value) && value <= most_warmup_calls) {
      return {.calls = static_cast<std::uint64_t>(value)};
    }
  }
  refuse_value(text, what, "auto, a number of calls such as 10, or a time such as 2s");
}

}  // namespace slowdiff
