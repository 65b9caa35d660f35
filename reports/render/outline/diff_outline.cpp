#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "reports/model/names.hpp"
#include "reports/model/overlaps.hpp"
#include "reports/render/outline/outline.hpp"
#include "reports/render/outline/wording.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t short_hash = 10;
constexpr std::size_t name_width = 100;
constexpr std::size_t most_unfolded_changes = 8;
constexpr std::size_t most_named_skips = 3;

using Compared = std::vector<const CaseDiff*>;

Compared in_state(const Diff& diff, std::string_view state) {
  Compared cases;
  for (const CaseDiff& compared : diff.cases) {
    if (state_of(compared) == state) cases.push_back(&compared);
  }
  return cases;
}

// The words of metrics for which "slower" or "faster" would be wrong, such as "more memory".
std::vector<std::string> other_words_for(const Diff& diff, Verdict verdict) {
  std::vector<std::string> states;
  for (const CaseDiff& compared : diff.cases) {
    if (compared.verdict != verdict || !compared.metric) continue;
    const std::string state =
        verdict == Verdict::slower ? compared.metric->worse() : compared.metric->better();
    if (state != name_of(verdict) && state == state_of(compared) &&
        std::ranges::count(states, state) == 0)
      states.push_back(state);
  }
  return states;
}

// Lost, suspect and unresolved cases stand apart from the others of their verdict.
Compared with_verdict(const Diff& diff, Verdict verdict) {
  return in_state(diff, name_of(verdict));
}

Compared largest_first(Compared cases) {
  const auto size = [](const CaseDiff* compared) {
    const double ratio = compared->ratio.value_or(0);
    return ratio > 0 ? std::abs(std::log(ratio)) : HUGE_VAL;
  };
  std::stable_sort(cases.begin(), cases.end(), [&](auto a, auto b) { return size(a) > size(b); });
  return cases;
}

std::string titled(std::string_view title, const Compared& cases) {
  return fmt::format("{} ({})", title, cases.size());
}

std::string describe_params(const std::vector<Change>& params) {
  std::vector<std::string> parts;
  for (const Change& change : params) parts.push_back(change.key + ": " + describe_change(change));
  return join(parts, "; ");
}

// What was set differently, if that is the same for every case that has a ratio.
std::string common_params(const Diff& diff) {
  std::optional<std::string> common;
  for (const CaseDiff& compared : diff.cases) {
    if (!compared.ratio) continue;
    const std::string params = describe_params(compared.params);
    if (common && *common != params) return "";
    common = params;
  }
  return common.value_or("");
}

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

std::string what_would_decide(const CaseDiff& compared) {
  std::vector<std::string> parts;
  // A reason gives a resolution that is coarser than the threshold.
  if (compared.resolution &&
      (compared.reason.empty() || compared.resolution < compared.threshold)) {
    parts.push_back("could resolve a change of " + format_percent(compared.resolution));
  }
  if (compared.budget_needed) {
    parts.push_back(
        fmt::format("--budget {:.0f}s would likely decide", std::ceil(*compared.budget_needed)));
  }
  return join(parts, "; ");
}

Line cause_line(const ListedFinding& cause) {
  const char* mark = cause.is_nested ? "↳" : "-";
  const std::string share = cause.percent ? fmt::format("{}%", *cause.percent) : mark;
  return {kind_of(*cause.finding) + ": " + cause.finding->message, Tone::strong,
          fmt::format("{:>4}", share)};
}

std::vector<Line> details(const CaseDiff& compared, bool with_params) {
  std::vector<Line> lines = reason_lines(compared.reason);
  const auto add = [&](std::string text, Tone tone) {
    if (!text.empty()) lines.push_back({std::move(text), tone});
  };
  if (compared.metric && !compared.is_asked_for)
    add("it has no time, so " + compared.metric->description() + " is gated", Tone::quiet);
  if (compared.verdict == Verdict::inconclusive && !compared.suspect)
    add(what_would_decide(compared), Tone::plain);
  if (compared.statistic == "mean") {
    add("the mean moved but the typical call did not, as with a slow tail", Tone::plain);
  }
  for (const ListedFinding& cause : listed(compared.findings)) lines.push_back(cause_line(cause));
  if (with_params && !compared.params.empty()) {
    add("set differently: " + describe_params(compared.params), Tone::quiet);
  }
  if (!compared.base_id.empty()) add("compared with " + compared.base_id, Tone::quiet);
  if (compared.suspect && !stands_as_suspect(compared))
    add("this comparison is suspect", Tone::warning);
  for (const std::string& note : compared.notes)
    add(note, compared.suspect ? Tone::plain : Tone::quiet);
  return lines;
}

// Moves the remarks that every row has to the top of the section.
void say_once(Section& section) {
  std::vector<Row>& rows = section.tables.front().rows;
  if (rows.size() < 2) return;
  for (const Line& line : std::vector(rows.front().details)) {
    const auto is_line = [&](const Line& other) { return other.text == line.text; };
    const auto has_line = [&](const Row& row) {
      return std::any_of(row.details.begin(), row.details.end(), is_line);
    };
    const bool is_remark = line.lead.empty() && !line.verbatim;
    if (!is_remark || !std::all_of(rows.begin(), rows.end(), has_line)) continue;
    section.lines.push_back({"Each: " + line.text, line.tone});
    for (Row& row : rows) std::erase_if(row.details, is_line);
  }
}

bool has_other_code(const CaseDiff* compared) {
  return std::ranges::count(compared->findings, FindingKind::kernel_code, &Finding::kind) > 0;
}

class CaseSections {
 public:
  explicit CaseSections(const Diff& diff)
      : diff_(diff), with_params_(common_params(diff).empty()) {}

  Section changed(const char* title, Verdict verdict) const {
    Section section = listed(title, largest_first(with_verdict(diff_, verdict)), tone_of(verdict));
    section.minor = verdict != Verdict::slower && diff_.cases.size() > 1;
    return section;
  }

  // These are many and matter least, so each keeps to one line where it can.
  Section same() const {
    Compared cases = with_verdict(diff_, Verdict::same);
    std::erase_if(cases, has_other_code);
    Section section = listed("Same", cases, Tone::strong);
    section.minor = diff_.cases.size() > 1;
    std::vector<Column>& columns = section.tables.front().columns;
    columns[1].spare = 3;
    columns[2].spare = 2;
    columns[4].spare = 1;
    return section;
  }

  Section same_in_other_code() const {
    Compared cases = with_verdict(diff_, Verdict::same);
    std::erase_if(cases, std::not_fn(has_other_code));
    return listed(fmt::format("Other code, with the same {}", diff_.metric.words()), cases,
                  Tone::warning);
  }

  Section unchanged(const char* title, Verdict verdict) const {
    Section section = listed(title, with_verdict(diff_, verdict), Tone::strong);
    section.minor = diff_.cases.size() > 1;
    return section;
  }

  Section skipped() const {
    const Compared cases = with_verdict(diff_, Verdict::skipped);
    if (cases.size() <= most_named_skips) return unchanged("Skipped", Verdict::skipped);
    std::map<std::string, std::size_t> by_reason;
    for (const CaseDiff* compared : cases) ++by_reason[compared->reason];
    Section section{.title = titled("Skipped", cases), .minor = true};
    for (const auto& [reason, count] : by_reason) {
      section.lines.push_back({reason + " (" + counted(count, "case") + ")", Tone::quiet, "-"});
    }
    return section;
  }

  Section listed(std::string_view title, const Compared& cases, Tone tone) const {
    Table table{{{"case"},
                 {"base", Align::unit},
                 {"head", Align::unit},
                 {"change", Align::right},
                 {"interval", Align::right},
                 {"threshold", Align::right}}};
    for (const CaseDiff* compared : cases) table.rows.push_back(row_of(*compared));
    Section section{titled(title, cases), tone, {}, {std::move(table)}};
    say_once(section);
    return section;
  }

 private:
  Row row_of(const CaseDiff& compared) const {
    const Metric& metric = compared.metric ? *compared.metric : diff_.metric;
    const bool has_own_threshold = compared.ratio && compared.threshold != diff_.threshold;
    return {{{compared.id, compared.verdict == Verdict::slower ? Tone::strong : Tone::plain},
             {format_metric(compared.base, metric)},
             {format_metric(compared.head, metric)},
             {describe_ratio(compared), tone_of(compared.verdict)},
             {describe_interval(compared), Tone::quiet},
             {has_own_threshold ? format_percent(compared.threshold) : ""}},
            details(compared, with_params_)};
  }

  const Diff& diff_;
  bool with_params_;
};

void add_cases(Outline& outline, const Diff& diff) {
  const CaseSections sections(diff);
  outline.add(sections.changed("Slower", Verdict::slower));
  const auto add_in_other_words = [&](Verdict verdict) {
    for (const std::string& state : other_words_for(diff, verdict))
      outline.add(sections.listed(capitalised(state), largest_first(in_state(diff, state)),
                                  tone_of(verdict)));
  };
  add_in_other_words(Verdict::slower);
  outline.add(sections.listed("Failed", with_verdict(diff, Verdict::failed), Tone::bad));
  outline.add(sections.listed("Lost: the base ran these, the head did not", in_state(diff, "lost"),
                              Tone::bad));
  outline.add(sections.listed("Suspect: probably not what was meant", in_state(diff, "suspect"),
                              Tone::bad));
  outline.add(sections.listed("Unresolved: undecided, and may be much worse",
                              largest_first(in_state(diff, "unresolved")), Tone::bad));
  outline.add(sections.listed("Removed: in the base alone, so not measured",
                              with_verdict(diff, Verdict::removed), Tone::bad));
  outline.add(sections.changed("Inconclusive", Verdict::inconclusive));
  outline.add(sections.changed("Faster", Verdict::faster));
  add_in_other_words(Verdict::faster);
  outline.add(sections.same_in_other_code());
  outline.add(environment_section(diff.environment));
  outline.add(sections.same());
  outline.add(sections.unchanged("Added", Verdict::added));
  outline.add(sections.skipped());
  outline.add(notes_section(diff.notes));
}

}  // namespace

Outline opening_of(const Diff& diff) {
  std::vector<std::pair<std::size_t, std::string>> counts;
  const auto count = [&](const std::vector<std::string>& states) {
    for (const std::string& state : states)
      counts.emplace_back(in_state(diff, state).size(), state);
  };
  count({"slower"});
  count(other_words_for(diff, Verdict::slower));
  count({"failed", "lost", "suspect", "unresolved", "removed", "inconclusive", "faster"});
  count(other_words_for(diff, Verdict::faster));
  count({"same", "added", "skipped"});
  const bool has_unmeasured = std::ranges::any_of(diff.cases, is_unmeasured);
  const Tone tone = has_unmeasured ? Tone::bad : tone_of(diff.verdict);
  std::string verdict = name_of(diff.verdict);
  if (is_change(diff.verdict) && in_state(diff, verdict).empty()) {
    const std::vector<std::string> words = other_words_for(diff, diff.verdict);
    if (!words.empty()) verdict = words.front();
  }
  const bool says_it_all = diff.cases.size() == 1 && state_of(diff.cases[0]) == verdict;
  const std::string tally = says_it_all ? "" : " (" + describe_counts(counts) + ")";
  Outline outline{
      {fmt::format("Verdict: {}{}", verdict, tally), tone == Tone::plain ? Tone::good : tone}};

  const auto add = [&](std::string text, Tone line_tone, const char* lead = "") {
    if (!text.empty()) outline.summary.push_back({std::move(text), line_tone, lead});
  };
  add(shorten(printable(diff.base_name), name_width), Tone::quiet, "base");
  add(shorten(printable(diff.head_name), name_width), Tone::quiet, "head");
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

std::vector<Line> details_of(const CaseDiff& compared) {
  return details(compared, true);
}

Section environment_section(const std::vector<Change>& changes) {
  Section section{fmt::format("Environment changed ({})", changes.size())};
  section.minor = changes.size() > most_unfolded_changes;
  for (const Change& change : changes) {
    section.lines.push_back({change.key + ": " + describe_change(change), Tone::quiet, "-"});
  }
  return section;
}

Outline outline_of(const Diff& diff) {
  Outline outline = opening_of(diff);
  add_cases(outline, diff);
  return outline;
}

Outline opening_of(const Bisection& bisection) {
  Outline outline{
      {bisection.of_environments ? "No difference can be named" : "No commit can be named",
       Tone::warning}};
  std::vector<std::string> keys;
  for (const Change& culprit : bisection.culprits) {
    keys.push_back(culprit.key);
    outline.headline = {"Slowed by: " + join(keys, " with "), Tone::bad};
    outline.summary.push_back({culprit.key + ": " + describe_change(culprit), Tone::strong});
  }
  if (bisection.commit) {
    outline.headline = {"First slow commit: " + *bisection.commit, Tone::bad};
    if (!bisection.subject.empty()) outline.summary.push_back({bisection.subject, Tone::strong});
  }
  if (!bisection.reason.empty()) outline.summary.push_back({bisection.reason, Tone::warning});
  for (const std::string& candidate : bisection.candidates) {
    outline.summary.push_back({candidate, Tone::quiet, "candidate"});
  }
  if (bisection.diff.cases.empty()) return outline;
  const Outline diff = opening_of(bisection.diff);
  outline.summary.push_back(diff.headline);
  outline.summary.insert(outline.summary.end(), diff.summary.begin(), diff.summary.end());
  return outline;
}

Section steps_section(const Bisection& bisection) {
  Table table{{{"commit"},
               {"outcome"},
               {"change", Align::right},
               {bisection.of_environments ? "taken from the head" : "subject"}}};
  for (const BisectStep& step : bisection.steps) {
    const Tone tone = step.outcome == "slow"   ? Tone::bad
                      : step.outcome == "good" ? Tone::good
                                               : Tone::warning;
    Row& row = table.rows.emplace_back(Row{{{step.commit.substr(0, short_hash)},
                                            {step.outcome, tone},
                                            {format_ratio(step.ratio)},
                                            {shorten(printable(step.subject), name_width / 2)}}});
    if (!step.reason.empty()) row.details.push_back({step.reason, Tone::quiet});
  }
  if (bisection.of_environments) {
    table.columns.erase(table.columns.begin());
    for (Row& row : table.rows) row.cells.erase(row.cells.begin());
  }
  return {fmt::format("Steps against the good end ({})", table.rows.size()),
          Tone::strong,
          {},
          {std::move(table)},
          bisection.names_a_cause()};
}

Outline outline_of(const Bisection& bisection) {
  Outline outline = opening_of(bisection);
  outline.add(steps_section(bisection));
  add_cases(outline, bisection.diff);
  return outline;
}

}  // namespace slowdiff
