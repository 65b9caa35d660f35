#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/model/names.hpp"
#include "reports/render/formats.hpp"
#include "reports/render/outline/case_states.hpp"
#include "reports/render/outline/causes.hpp"
#include "reports/render/outline/variants.hpp"
#include "reports/render/outline/wording.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

enum class Outcome { passed, failure, error, skipped };

struct Test {
  std::string name;
  Outcome outcome = Outcome::passed;
  std::string type, message;
  std::vector<Line> details;
  std::optional<double> seconds;
  std::optional<Place> source;
};

struct Suite {
  std::string name;
  Outline outline;  // what is not about any one test
  std::vector<Test> tests;
};

Test partial_test() {
  return {"whole run", Outcome::error, "partial", "interrupted, so the results are partial"};
}

Suite suite_of(const Report& report) {
  Suite suite{"slowdiff.report", opening_of(report)};
  suite.outline.add(findings_section(report));
  suite.outline.add(notes_section(report.notes));
  for (const Case& measured : report.cases) {
    Test test{measured.id, Outcome::passed, name_of(measured.status), measured.reason,
              details_of(measured)};
    if (measured.status != Status::ok) {
      test.outcome = measured.status == Status::failed ? Outcome::error : Outcome::skipped;
    } else if (const std::optional<Estimate> time = wall_time(measured)) {
      test.message = join({format_seconds(time->median), format_margin(time)}, " ");
      test.seconds = time->median;
    }
    suite.tests.push_back(std::move(test));
  }
  if (report.partial) suite.tests.push_back(partial_test());
  return suite;
}

Outcome outcome_of(const CaseDiff& compared) {
  if (is_let_through(compared)) return Outcome::passed;
  if (compared.lost || compared.verdict == Verdict::slower) return Outcome::failure;
  if (compared.verdict == Verdict::failed) return Outcome::error;
  if (is_unmeasured(compared)) return Outcome::failure;
  const bool passed = compared.verdict == Verdict::same || compared.verdict == Verdict::faster ||
                      compared.verdict == Verdict::added;
  return passed ? Outcome::passed : Outcome::skipped;
}

Suite suite_of(const Diff& diff) {
  Suite suite{"slowdiff.diff", opening_of(diff)};
  suite.outline.add(environment_section(diff.environment));
  suite.outline.add(notes_section(diff.notes));
  for (const CaseDiff& compared : diff.cases) {
    const std::string type = state_of(compared);
    const Metric& metric = compared.metric ? *compared.metric : diff.metric;
    const std::string why = join({describe_figures(compared, metric), compared.reason}, "; ");
    std::vector<ShownCause> causes = causes_of(compared);
    // Whoever opens a test wants all of it.
    for (ShownCause& cause : causes) cause.is_folded = false;
    Test test{compared.id, outcome_of(compared), type, join({type, why}, ": "),
              details_of(compared, cause_lines(causes, diff))};
    if (metric.traits.unit == Unit::seconds) test.seconds = compared.head;
    for (const Finding& found : compared.findings) {
      if (!test.source && found.source && found.source->line > 0) test.source = found.source;
    }
    suite.tests.push_back(std::move(test));
  }
  if (diff.partial) suite.tests.push_back(partial_test());
  return suite;
}

Suite suite_of(const Bisection& bisection) {
  Suite suite = suite_of(bisection.diff);
  const Outline opening = opening_of(bisection);
  suite.name = "slowdiff.bisect";
  suite.outline.headline = opening.headline;
  suite.outline.summary = opening.summary;
  suite.tests.insert(suite.tests.begin(),
                     {bisection.of_environments ? "guilty difference" : "first slow commit",
                      bisection.names_a_cause() ? Outcome::failure : Outcome::skipped,
                      bisection.of_environments ? "environment" : "commit",
                      join({opening.headline.text, bisection.reason}, "; "), opening.summary});
  return suite;
}

Suite suite_of(const History& history) {
  Suite suite{"slowdiff.history", opening_of(history)};
  suite.outline.add(notes_section(history.notes));
  for (const CaseHistory& series : history.cases) {
    Test test{.name = series.id, .details = details_of(series, history)};
    if (series.recent_slowdown) {
      test = {series.id, Outcome::failure, series.metric.value_or(history.metric).worse(),
              trend_of(series), test.details};
    } else if (series.failure) {
      test = {series.id, Outcome::error, "failed", series.failure->reason, test.details};
    } else if (series.lost || series.removed || series.unresolved) {
      test = {series.id, Outcome::failure, trend_of(series), trend_of(series), test.details};
    }
    suite.tests.push_back(std::move(test));
  }
  return suite;
}

std::string attribute(std::string_view text) {
  return markup_escaped(printable(text));
}

std::string place_of(const Test& test) {
  if (!test.source) return "";
  return fmt::format(R"( file="{}" line="{}")", attribute(test.source->file), test.source->line);
}

std::string body_of(const std::vector<Line>& lines) {
  std::string text;
  for (const Line& line : lines) {
    if (line.text.empty()) continue;
    text +=
        line.verbatim ? printable_lines(line.text) : printable(join({line.lead, line.text}, " "));
    text += '\n';
  }
  return markup_escaped(text);
}

std::string output_of(const std::vector<Line>& lines) {
  const std::string body = body_of(lines);
  return body.empty() ? "" : "<system-out>" + body + "</system-out>";
}

std::string result_of(const Test& test) {
  if (test.outcome == Outcome::passed) {
    std::vector<Line> lines{{test.message}};
    lines.insert(lines.end(), test.details.begin(), test.details.end());
    return output_of(lines);
  }
  if (test.outcome == Outcome::skipped) {
    return fmt::format("<skipped message=\"{}\"/>{}", attribute(test.message),
                       output_of(test.details));
  }
  // Some viewers show the body alone.
  return fmt::format("<{0} type=\"{1}\" message=\"{2}\">{2}\n{3}</{0}>",
                     test.outcome == Outcome::error ? "error" : "failure", test.type,
                     attribute(test.message), body_of(test.details));
}

std::string totals_of(const Suite& suite) {
  const auto count = [&](Outcome one) {
    return std::ranges::count(suite.tests, one, &Test::outcome);
  };
  return fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" skipped="{}")", suite.name,
                     suite.tests.size(), count(Outcome::failure), count(Outcome::error),
                     count(Outcome::skipped));
}

std::vector<Line> lines_of(const Outline& outline) {
  std::vector<Line> lines{outline.headline};
  lines.insert(lines.end(), outline.summary.begin(), outline.summary.end());
  for (const Section& section : outline.sections) {
    lines.push_back({section.title});
    lines.insert(lines.end(), section.lines.begin(), section.lines.end());
  }
  return lines;
}

}  // namespace

std::string to_junit(const Document& document) {
  const Suite suite = std::visit([](const auto& each) { return suite_of(each); }, document);
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n",
      totals_of(suite));
  for (const Test& test : suite.tests) {
    const bool is_timed = test.seconds && std::isfinite(*test.seconds);
    xml += fmt::format("    <testcase classname=\"{}\" name=\"{}\"{}{}>{}</testcase>\n", suite.name,
                       attribute(test.name), place_of(test),
                       is_timed ? fmt::format(" time=\"{:.9f}\"", *test.seconds) : "",
                       result_of(test));
  }
  return xml + "    " + output_of(lines_of(suite.outline)) + "\n  </testsuite>\n</testsuites>\n";
}

}  // namespace slowdiff
