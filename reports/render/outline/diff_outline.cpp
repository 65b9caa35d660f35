#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "reports/model/names.hpp"
#include "reports/render/outline/case_states.hpp"
#include "reports/render/outline/causes.hpp"
#include "reports/render/outline/outline.hpp"
#include "reports/render/outline/wording.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

// Each has a section, and those that follow must still be found.
constexpr std::size_t most_shared_causes = 4;
constexpr double least_shared_share = 0.5;
constexpr std::size_t most_unfolded_changes = 8;
constexpr std::size_t most_named_skips = 3;

// Lost, suspect and unresolved cases stand apart from the others of their verdict.
Compared with_verdict(const Diff& diff, Verdict verdict) {
  return in_state(diff, name_of(verdict));
}

std::string titled(std::string_view title, const Compared& cases) {
  return fmt::format("{} ({})", title, cases.size());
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

std::vector<Line> details(const CaseDiff& compared, const std::vector<Line>& causes,
                          bool with_params) {
  std::vector<Line> lines = reason_lines(compared.reason);
  const auto add = [&](std::string text, Tone tone) {
    if (!text.empty()) lines.push_back({std::move(text), tone});
  };
  if (is_let_through(compared))
    add(state_of(compared) + ", but accepted, so it passes the gate", Tone::warning);
  if (compared.metric && !compared.is_asked_for)
    add("it has no time, so " + compared.metric->description() + " is gated", Tone::quiet);
  if (compared.verdict == Verdict::inconclusive && !compared.suspect)
    add(what_would_decide(compared), Tone::plain);
  if (compared.statistic == "mean") {
    add("the mean moved but the typical call did not, as with a slow tail", Tone::plain);
  }
  lines.insert(lines.end(), causes.begin(), causes.end());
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

// The largest groups of cases that owe most of their change to one thing, in the cases' order.
std::vector<Compared> groups_by_cause(const Compared& cases) {
  std::vector<Compared> groups;
  std::map<std::string, std::size_t> places;
  for (const CaseDiff* compared : cases) {
    if (compared->findings.empty()) continue;
    const Finding& first = compared->findings.front();
    if (first.kind == FindingKind::unexplained || first.share.value_or(1) < least_shared_share)
      continue;
    const auto [place, is_new] = places.try_emplace(identity_of(first), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(compared);
  }
  std::erase_if(groups, [](const Compared& group) { return group.size() < 2; });
  std::ranges::stable_sort(groups, std::greater{}, &Compared::size);
  groups.resize(std::min(groups.size(), most_shared_causes));
  return groups;
}

// The identities of the findings that all of them have.
std::set<std::string> shared_by(const Compared& cases) {
  std::map<std::string, std::set<const CaseDiff*>> holders;
  for (const CaseDiff* compared : cases) {
    for (const Finding& found : compared->findings) holders[identity_of(found)].insert(compared);
  }
  std::set<std::string> shared;
  for (const auto& [identity, those] : holders) {
    if (those.size() == cases.size()) shared.insert(identity);
  }
  return shared;
}

class CaseSections {
 public:
  explicit CaseSections(const Diff& diff)
      : diff_(diff), with_params_(common_params(diff).empty()) {}

  // A section for each cause that cases share, and one for the rest. The worst case comes first.
  std::vector<Section> changed(const std::string& state, Tone tone) const {
    const Compared cases = largest_first(in_state(diff_, state));
    const std::vector<Compared> groups = groups_by_cause(cases);
    std::map<const CaseDiff*, const Compared*> group_of;
    for (const Compared& group : groups) {
      for (const CaseDiff* compared : group) group_of[compared] = &group;
    }
    Compared rest = cases;
    std::erase_if(rest, [&](const CaseDiff* compared) { return group_of.contains(compared); });
    std::vector<Section> sections;
    for (const CaseDiff* compared : cases) {
      const Compared& group = group_of.contains(compared) ? *group_of[compared] : rest;
      if (group.front() != compared) continue;
      sections.push_back(&group == &rest ? listed(capitalised(state), rest, tone)
                                         : of_one_cause(capitalised(state), group, tone));
    }
    return sections;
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

  // Its rows leave out the findings that are `shared`.
  Section listed(std::string_view title, const Compared& cases, Tone tone,
                 const std::set<std::string>& shared = {}) const {
    Table table{{{"case"},
                 {"base", Align::unit},
                 {"head", Align::unit},
                 {"change", Align::right},
                 {"interval", Align::right},
                 {"threshold", Align::right}}};
    for (const CaseDiff* compared : cases) table.rows.push_back(row_of(*compared, shared));
    Section section{titled(title, cases), tone, {}, {std::move(table)}};
    say_once(section);
    return section;
  }

 private:
  Section of_one_cause(const std::string& title, const Compared& cases, Tone tone) const {
    const std::set<std::string> shared = shared_by(cases);
    Section section = listed(title + ", with one cause", cases, tone, shared);
    std::vector<ShownCause> causes = causes_of(*cases.front());
    std::erase_if(causes, [&](const ShownCause& cause) {
      return !cause.is_folded && !shared.contains(identity_of(*cause.finding));
    });
    std::vector<Line> lines = cause_lines(causes, diff_);
    lines.push_back({"The figures of the cause are those of the first case.", Tone::quiet});
    section.lines.insert(section.lines.begin(), lines.begin(), lines.end());
    return section;
  }

  Row row_of(const CaseDiff& compared, const std::set<std::string>& shared) const {
    std::vector<ShownCause> causes = causes_of(compared);
    std::erase_if(causes, [&](const ShownCause& cause) {
      return !shared.empty() && (cause.is_folded || shared.contains(identity_of(*cause.finding)));
    });
    const Metric& metric = compared.metric ? *compared.metric : diff_.metric;
    const bool has_own_threshold = compared.ratio && compared.threshold != diff_.threshold;
    return {{{compared.id, compared.verdict == Verdict::slower ? Tone::strong : Tone::plain},
             {format_metric(compared.base, metric)},
             {format_metric(compared.head, metric)},
             {describe_ratio(compared), tone_of(compared.verdict)},
             {describe_interval(compared), Tone::quiet},
             {has_own_threshold ? format_percent(compared.threshold) : ""}},
            details(compared, cause_lines(causes, diff_), with_params_)};
  }

  const Diff& diff_;
  bool with_params_;
};

}  // namespace

void add_cases(Outline& outline, const Diff& diff) {
  const CaseSections sections(diff);
  const auto add = [&](const std::string& state, Tone tone, bool is_minor = false) {
    for (Section& section : sections.changed(state, tone)) {
      section.minor = is_minor && diff.cases.size() > 1;
      outline.add(std::move(section));
    }
  };
  add("slower", Tone::bad);
  for (const std::string& state : other_words_for(diff, Verdict::slower)) add(state, Tone::bad);
  outline.add(sections.listed("Failed", with_verdict(diff, Verdict::failed), Tone::bad));
  outline.add(sections.listed("Lost: the base ran these, the head did not", in_state(diff, "lost"),
                              Tone::bad));
  outline.add(sections.listed("Suspect: probably not what was meant", in_state(diff, "suspect"),
                              Tone::bad));
  outline.add(sections.listed("Unresolved: undecided, and may be much worse",
                              largest_first(in_state(diff, "unresolved")), Tone::bad));
  outline.add(sections.listed("Removed: in the base alone, so not measured",
                              with_verdict(diff, Verdict::removed), Tone::bad));
  add("accepted", Tone::warning);
  add("inconclusive", Tone::warning, true);
  add("faster", Tone::good, true);
  for (const std::string& state : other_words_for(diff, Verdict::faster)) add(state, Tone::good);
  outline.add(sections.same_in_other_code());
  outline.add(environment_section(diff.environment));
  outline.add(sections.same());
  outline.add(sections.unchanged("Added", Verdict::added));
  outline.add(sections.skipped());
  outline.add(notes_section(diff.notes));
}

std::vector<Line> details_of(const CaseDiff& compared, const std::vector<Line>& causes) {
  return details(compared, causes, true);
}

Section environment_section(const std::vector<Change>& changes) {
  Section section{fmt::format("Environment changed ({})", changes.size())};
  section.minor = changes.size() > most_unfolded_changes;
  for (const Change& change : changes) {
    section.lines.push_back({change.key + ": " + describe_change(change), Tone::quiet, "-"});
  }
  return section;
}

Outline outline_of(const Diff& diff, std::size_t width) {
  Outline outline = opening_of(diff, width);
  add_cases(outline, diff);
  return outline;
}

}  // namespace slowdiff
