#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/model/names.hpp"
#include "reports/render/outline/case_states.hpp"
#include "reports/render/outline/causes.hpp"
#include "reports/render/outline/outline.hpp"
#include "reports/render/outline/wording.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t name_width = 100;
constexpr std::size_t widest_headline = 120;
// A headline grows too wide rather than keep less than this of a case's id or of its reason.
constexpr std::size_t least_id = 16, least_reason = 60;
constexpr std::size_t usual_id = 32;
constexpr int most_of_a_change = 50;  // percent

std::string describe_resolution(const Diff& diff) {
  std::vector<double> sizes;
  for (const CaseDiff& compared : diff.cases) {
    // A pair that shows a large change stops early, with an interval no tighter than it needs.
    const bool stopped_on_a_change = compared.pairs && (compared.verdict == Verdict::slower ||
                                                        compared.verdict == Verdict::faster);
    if (compared.resolution && std::isfinite(*compared.resolution) && !stopped_on_a_change) {
      sizes.push_back(*compared.resolution);
    }
  }
  if (sizes.empty()) return "";
  std::sort(sizes.begin(), sizes.end());
  const std::string typical = format_percent(sizes[sizes.size() / 2]);
  const std::string worst = format_percent(sizes.back());
  if (typical == worst) return fmt::format("Changes of about {} could be resolved.", typical);
  return fmt::format("Changes of about {} could be resolved; {} in the noisiest case.", typical,
                     worst);
}

// A pass that is inconclusive is no proof, and the summary is all that many will read.
std::string describe_blind_spot(const Diff& diff) {
  double worst = 0;
  for (const CaseDiff& compared : diff.cases) {
    if (compared.verdict != Verdict::inconclusive || !compared.interval) continue;
    const auto [low, high] = *compared.interval;
    const double unseen = compared.metric.value_or(diff.metric).lower_is_better ? high : 1 / low;
    if (unseen > 1 + compared.threshold && std::isfinite(unseen)) worst = std::max(worst, unseen);
  }
  if (worst == 0) return "";
  return fmt::format("{} of up to {} could have gone unseen.",
                     diff.metric.is_memory() ? "A rise" : "A slowdown", format_change(worst));
}

std::string describe_builds(const Builds& builds) {
  if (builds.base == builds.head) return "both " + builds.base;
  return fmt::format("base {}, head {}", builds.base, builds.head);
}

std::vector<std::string> states_of(const Diff& diff, Verdict verdict) {
  std::vector<std::string> states = other_words_for(diff, verdict);
  states.insert(states.begin(), name_of(verdict));
  return states;
}

// Those that fail the default gate, the worst first.
std::vector<std::string> failing_states(const Diff& diff) {
  std::vector<std::string> states = states_of(diff, Verdict::slower);
  states.insert(states.end(), {"failed", "lost", "suspect", "unresolved", "removed"});
  return states;
}

std::string tally_of(const Diff& diff) {
  std::vector<std::pair<std::size_t, std::string>> counts;
  const auto count = [&](const std::vector<std::string>& states) {
    for (const std::string& state : states)
      counts.emplace_back(in_state(diff, state).size(), state);
  };
  count(failing_states(diff));
  count({"accepted", "inconclusive"});
  count(states_of(diff, Verdict::faster));
  count({"same", "added", "skipped"});
  return describe_counts(counts);
}

// The largest change in the first of the states that any case is in; null if none is.
const CaseDiff* foremost(const Diff& diff, const std::vector<std::string>& states) {
  for (const std::string& state : states) {
    const Compared cases = largest_first(in_state(diff, state));
    if (!cases.empty()) return cases.front();
  }
  return nullptr;
}

// The case that the headline names; null where no one case is the news.
const CaseDiff* leading_case(const Diff& diff) {
  std::vector<std::string> states = failing_states(diff);
  states.emplace_back("accepted");
  const CaseDiff* worst = foremost(diff, states);
  if (worst != nullptr || diff.verdict != Verdict::faster) return worst;
  return foremost(diff, states_of(diff, Verdict::faster));
}

std::string verdict_in_words(const Diff& diff) {
  const std::string verdict = name_of(diff.verdict);
  const auto has_it = [&](const CaseDiff& compared) { return state_of(compared) == verdict; };
  if (!is_change(diff.verdict) || std::ranges::any_of(diff.cases, has_it)) return verdict;
  const std::vector<std::string> words = other_words_for(diff, diff.verdict);
  return words.empty() ? verdict : words.front();
}

bool accepts_every_slowdown(const Diff& diff) {
  return diff.verdict == Verdict::slower && std::ranges::any_of(diff.cases, is_let_through) &&
         foremost(diff, states_of(diff, Verdict::slower)) == nullptr;
}

// "+34%", "0 B → 192 B", "lost", "unresolved at +40%"
std::string describe_fate(const CaseDiff& compared, const Diff& diff) {
  const Metric metric = compared.metric.value_or(diff.metric);
  std::string size = format_ratio(compared.ratio);
  if (!compared.ratio && compared.base && compared.head)
    size = metric.format(*compared.base) + " → " + metric.format(*compared.head);
  const std::string state = state_of(compared);
  if (is_change(compared.verdict) && !stands_as_suspect(compared) && !compared.lost) return size;
  const bool is_verdict = state == name_of(diff.verdict);
  return join({is_verdict ? "" : state, compared.unresolved ? size : ""}, " at ") +
         (is_let_through(compared) ? " (accepted)" : "");
}

// Its first cause, or else its reason.
std::string describe_why(const CaseDiff& compared, std::size_t width) {
  const std::vector<ShownCause> causes = causes_of(compared);
  if (causes.empty() || !is_change(compared.verdict)) {
    const std::string reason = printable(compared.reason.substr(0, compared.reason.find('\n')));
    const std::vector<std::string> lines = wrap(reason, std::max(width, least_reason) - 1);
    return shorten(lines.front(), widest_headline) + (lines.size() > 1 ? "…" : "");
  }
  const ShownCause& first = causes.front();
  if (first.finding->kind == FindingKind::unexplained) return "no cause found";
  // Of the hunks of a small diff, none is known to be the cause.
  const auto is_hunk = [](const Finding& one) {
    return one.kind == FindingKind::changed_code && !one.share;
  };
  if (const auto hunks = std::ranges::count_if(compared.findings, is_hunk);
      hunks > 1 && is_hunk(*first.finding))
    return fmt::format("one of {} changes to the code", hunks);
  const bool is_part = first.percent && *first.percent < most_of_a_change;
  const std::string part = is_part ? fmt::format(" ({}% of it)", *first.percent) : "";
  return cause_in_brief(*first.finding, width - std::min(width, part.size())) + part;
}

// The id gives way to the cause, since the table repeats it at once.
std::string describe_lead(const std::string& verdict, const CaseDiff& lead, const Diff& diff,
                          std::size_t width) {
  const std::string id = printable(lead.id), fate = describe_fate(lead, diff);
  const auto line = [&](const std::string& name, const std::string& why) {
    return join({verdict, join({name, fate}, " "), why}, " · ");
  };
  const auto room_in = [&](const std::string& text) {
    return width + 1 - std::min(width, display_width(text));  // "?" holds its place
  };
  const std::string why = describe_why(lead, room_in(line(shorten(id, usual_id), "?")));
  const std::size_t room = room_in(line("?", why));
  return line(shorten(id, room >= least_id ? room : usual_id), why);
}

Line headline_of(const Diff& diff, const CaseDiff* lead, std::size_t width) {
  const std::string words = verdict_in_words(diff);
  std::string text = "Verdict: " + words + (accepts_every_slowdown(diff) ? " (accepted)" : "");
  if (lead != nullptr) {
    text = describe_lead(text, *lead, diff, std::min(width, widest_headline));
  } else if (diff.cases.size() != 1 || state_of(diff.cases[0]) != words) {
    text += " (" + tally_of(diff) + ")";
  }
  Tone tone = tone_of(diff.verdict);
  if (lead != nullptr && is_let_through(*lead)) tone = Tone::warning;
  if (foremost(diff, failing_states(diff)) != nullptr) tone = Tone::bad;
  return {text, tone == Tone::plain ? Tone::good : tone};
}

}  // namespace

Outline opening_of(const Diff& diff, std::size_t width) {
  const CaseDiff* lead = leading_case(diff);
  Outline outline{.headline = headline_of(diff, lead, width), .command = diff.command};
  const auto add = [&](std::string text, Tone line_tone, const char* label = "") {
    if (!text.empty()) outline.summary.push_back({std::move(text), line_tone, label});
  };
  if (lead != nullptr && diff.cases.size() > 1) add(tally_of(diff), Tone::quiet, "cases");
  add(shorten(printable(diff.base_name), name_width), Tone::quiet, "base");
  add(shorten(printable(diff.head_name), name_width), Tone::quiet, "head");
  if (diff.builds) add(describe_builds(*diff.builds), Tone::quiet, "build");
  add(common_params(diff), Tone::quiet, "set");
  add(join({diff.metric.description(), "threshold " + format_percent(diff.threshold),
            describe_shards(diff.shards)},
           ", "),
      Tone::quiet, "gate");
  add(describe_resolution(diff), Tone::quiet);
  add(describe_blind_spot(diff), Tone::warning);
  if (diff.partial) add("Measuring was interrupted, so this is partial.", Tone::warning);
  for (const Change& change : diff.environment) {
    if (change.key != "gpu.name") continue;
    if (const auto warning = stand_in_warning(describe_change(change))) {
      outline.summary.push_back(*warning);
    }
  }
  return outline;
}

}  // namespace slowdiff
