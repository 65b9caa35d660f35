#include "reports/findings/causes/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "reports/findings/causes/amount_causes.hpp"
#include "reports/findings/causes/causes.hpp"
#include "reports/findings/causes/changed_code.hpp"
#include "reports/findings/causes/counter_causes.hpp"
#include "reports/findings/causes/gpu_findings.hpp"
#include "reports/findings/causes/moved_code.hpp"
#include "reports/findings/causes/timed_work.hpp"
#include "reports/model/frames.hpp"
#include "reports/model/gpu_counters.hpp"
#include "reports/model/overlaps.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_drawn_stacks = 120;
constexpr double whole_share = 0.9;  // leaves less than is worth a line
// Time explains a counter if it moved half as far, or by more than a quiet machine drifts.
constexpr double time_to_counter = 0.5, telling_time_change = 0.1;

void append(std::vector<Finding>& findings, std::vector<Finding> more) {
  std::ranges::move(more, std::back_inserter(findings));
}

// An environment finding accounts for the same time as the finding that it explains, and so leads.
// Whoever compares two cards knows that they differ, though, and asks which operators grew.
void rank(std::vector<Finding>& findings) {
  const bool names_operators = std::ranges::any_of(findings, [](const Finding& found) {
    return found.kind == FindingKind::gpu_kernel && !found.op.empty();
  });
  std::ranges::stable_sort(findings, std::greater{}, [&](const Finding& found) {
    const bool is_environment = found.kind == FindingKind::environment;
    return std::tuple(!(is_environment && names_operators), found.share.value_or(0),
                      is_environment);
  });
}

std::string missing_evidence(const Case& base, const Case& head) {
  if (head.counters.contains(gpu_counter::launches)) {
    return head.counters.contains(gpu_counter::bank_conflicts) &&
                   base.counters.contains(gpu_counter::bank_conflicts)
               ? "no counter moved enough to account for it"
               : "few counters were collected; profile with --set full";
  }
  if (base.own_clock || head.own_clock) return "the benchmark has a clock of its own";
  if (head.unavailable.contains("timer")) return head.unavailable.at("timer");
  if (base.profile && head.profile) {
    const bool lacking = !base.profile->sample_seconds || !head.profile->sample_seconds ||
                         base.profile->syscalls_counted != "all" ||
                         head.profile->syscalls_counted != "all";
    return lacking ? "the probes saw only part of the work"
                   : "no function, system call or wait changed enough";
  }
  if (base.profile || head.profile) {
    return fmt::format("the {} has no profile", base.profile ? "head" : "base");
  }
  const bool probe_failed = head.unavailable.contains("stacks");
  return probe_failed ? "the probes could not run"
                      : "neither side has a profile (imported, or run with --no-explain)";
}

std::string what_differs(const ComparedCase& compared, const CaseDiff& diff) {
  std::vector<Change> changes = diff.params;
  changes.insert(changes.end(), compared.environment.begin(), compared.environment.end());
  std::string text;
  for (std::size_t i = 0; i < std::min<std::size_t>(changes.size(), 2); ++i) {
    text += (i ? ", " : "; what differs: ") + change_in_words(changes[i]);
  }
  return changes.size() > 2 ? fmt::format("{} and {} more", text, changes.size() - 2) : text;
}

Finding unexplained(const ComparedCase& compared, const CaseDiff& diff, const std::string& what,
                    double share) {
  const std::string reason = compared.metric.is_once_a_process()
                                 ? "the probes leave it out"
                                 : missing_evidence(compared.base, compared.head);
  const std::string message = fmt::format("{}: {}{}", what, reason, what_differs(compared, diff));
  return Finding{FindingKind::unexplained, message, share}.with("reason", reason);
}

void add_remainder(const ComparedCase& compared, const TimeChange& change, CaseDiff& diff) {
  double explained = 0;
  for (const ListedFinding& found : listed(diff.findings)) {
    if (found.percent) explained += *found.finding->share;
  }
  for (const Finding& found : diff.findings)
    explained = std::max(explained, found.share.value_or(0));
  if (explained >= enough_share) return;
  const double rest = (1 - explained) * change.seconds;
  const std::string part = explained > 0 ? fmt::format("about {} of ", format_seconds(rest)) : "";
  Finding found = unexplained(compared, diff,
                              fmt::format("no cause found for {}the {} {}", part,
                                          format_seconds(change.seconds), change.verb()),
                              1 - explained);
  found.with("added_seconds", change.sign * rest);
  const auto lesser = std::ranges::find_if(diff.findings, [&](const Finding& other) {
    return !other.source && other.share < found.share;
  });
  diff.findings.insert(lesser, std::move(found));
}

void add_split(const TimeChange& change, CaseDiff& diff) {
  if (!change.has_cpu()) return;
  Value split =
      Value::object().set("waiting_seconds", change.sign * (change.waiting + change.queued));
  const double running = change.sign * change.running_share();
  split.set(change.has_kernel() ? "user_seconds" : "cpu_seconds", running * change.user);
  if (change.has_kernel()) split.set("kernel_seconds", running * change.kernel);
  for (Finding& found : diff.findings) found.with("split", split);
  diff.notes.push_back(fmt::format("{} {}: {}", format_seconds(change.seconds), change.verb(),
                                   describe_split(change)));
}

// The host then waits or spins for just as long, which is no second cause.
bool lies_on_the_gpu(const std::vector<Finding>& findings) {
  double share = 0;
  for (const Finding& found : findings) {
    if (found.kind == FindingKind::gpu_kernel || found.kind == FindingKind::gpu_transfer ||
        found.kind == FindingKind::gpu_collective) {
      share += *found.share;
    }
  }
  return share >= dominant_share;
}

// The host spends its time in CUDA's driver on launches and waits, which a trace tells apart.
void put_driver_after_trace(std::vector<Finding>& findings) {
  std::ranges::stable_partition(findings, [](const Finding& found) {
    const Value* library = found.evidence.find("library");
    return library == nullptr || library->text() != "libcuda";
  });
}

double share_of_operators(const std::vector<Finding>& findings) {
  double share = 0;
  for (const Finding& found : findings) {
    if (found.kind == FindingKind::host_operator) share += *found.share;
  }
  return share;
}

// Calls that were charged with the code around them leave nothing for "many functions" to add.
void drop_vague_findings(std::vector<Finding>& findings) {
  const bool calls_explain_it = std::ranges::any_of(findings, [](const Finding& found) {
    return found.kind == FindingKind::syscalls && found.share >= whole_share;
  });
  if (!calls_explain_it) return;
  std::erase_if(findings,
                [](const Finding& found) { return found.kind == FindingKind::many_functions; });
}

// Any other change of the environment that the evidence points to is a cause by itself.
bool is_new_version(const Finding& found) {
  const std::string& key = found.environment_key;
  return key.starts_with("package.") || key.starts_with("library.");
}

bool can_be_mixed(const Change& change) {
  return change.key.starts_with("package.") || change.key.starts_with("env.");
}

// The line that began to spend the time comes before the places where it is spent.
void add_changed_code(const ProbedChange& change, const std::vector<Change>& environment,
                      CaseDiff& diff) {
  std::vector<Finding>& findings = diff.findings;
  const bool has_other_cause = std::ranges::any_of(findings, [](const Finding& found) {
    return found.kind == FindingKind::environment && found.share >= majority &&
           !is_new_version(found);
  });
  if (has_other_cause) return;
  double rival_share = 0;
  for (const Finding& found : findings) {
    if (found.kind != FindingKind::environment && found.kind != FindingKind::many_functions)
      rival_share = std::max(rival_share, found.share.value_or(0));
  }
  const bool is_run_alike = diff.params.empty() && std::ranges::none_of(environment, can_be_mixed);
  ChangedCode code = changed_code(change, rival_share,
                                  share_of_operators(findings) >= telling_share, is_run_alike);
  if (!code.finding && rival_share < majority && (code.finding = new_path_cause(change))) {
    std::erase_if(findings,
                  [](const Finding& found) { return found.kind == FindingKind::many_functions; });
  }
  if (code.finding) {
    const bool follows_tail = !findings.empty() && findings[0].kind == FindingKind::tail;
    findings.insert(findings.begin() + (follows_tail ? 1 : 0), std::move(*code.finding));
  }
  append(findings, std::move(code.edits));
  if (auto note = moved_code_note(change)) diff.notes.push_back(*note);
  std::vector<std::string> names;
  for (const Place& place : code.sampled) names.push_back(place.in_words());
  if (!names.empty()) diff.notes.push_back("changed, and ran: " + join(names, ", "));
}

// A package slows down too when another is missing, or patches it, or a variable steers it. So
// among several differences, its new version is blamed only if its changed code holds the time.
void spare_bystanders(const std::vector<Change>& environment, std::vector<Finding>& findings) {
  if (std::ranges::count_if(environment, can_be_mixed) < 2) return;
  std::string changed;
  for (const Finding& found : findings) {
    if (found.kind != FindingKind::changed_code || !changed.empty()) continue;
    changed = package_key(found.source->file.substr(0, found.source->file.find_first_of("/.")));
  }
  std::erase_if(findings, [&](const Finding& found) {
    const auto change = std::ranges::find(environment, found.environment_key, &Change::key);
    return change != environment.end() && change->key.starts_with("package.") && change->base &&
           change->head && change->key != changed;
  });
}

// What it leaves behind, such as a tensor of another type, may cost later operators more still.
void lead_with_changed_operator(const TimeChange& change, std::vector<Finding>& findings) {
  const auto found = std::ranges::find_if(findings, [&](const Finding& one) {
    return !one.op.empty() && one.source && is_changed_line(change, *one.source);
  });
  if (found == findings.end()) return;
  const std::string place = found->source->in_words();
  found->message = replaced(found->message, place, "a changed line of " + place);
  std::rotate(findings.begin(), found, found + 1);
}

// What changed in a kernel's code follows the finding that gives its time.
void add_kernel_code(const Case& head, std::vector<Finding>& findings) {
  for (auto found = findings.begin(); found != findings.end(); ++found) {
    const auto changes = head.code_changes.find(found->subject);
    if (!found->is_of_one_kernel || changes == head.code_changes.end()) continue;
    found->with("code", changes->second.empty() ? "same" : "changed");
    if (changes->second.empty()) {
      found->message += "; its code is the same";
    } else if (const std::optional<Place>& line = changes->second.front().source) {
      found->source = line;
      found->message += "; its code changed at " + line->where();
    }
    found = findings.insert(found + 1, changes->second.begin(), changes->second.end()) - 1;
  }
}

void explain_time(const ComparedCase& compared, const ProbedChange& change, CaseDiff& diff) {
  std::vector<Finding>& findings = diff.findings;
  findings = gpu_findings(change, compared.metric);
  const bool is_own_clock = (compared.base.own_clock || compared.head.own_clock) &&
                            !compared.metric.is(Metric::Kind::cpu);
  const bool has_traced_causes = !findings.empty();
  const bool is_on_gpu = lies_on_the_gpu(findings);
  const bool on_host = !compared.metric.is_gpus_clock() && !is_own_clock && !is_on_gpu;
  // Samples would only name the framework's functions under those operators.
  if (on_host && share_of_operators(findings) < majority) {
    append(findings, os_causes(change));
    append(findings, waiting_causes(change));
    append(findings, function_causes(change));
    drop_vague_findings(findings);
  }
  const std::optional<Finding> package = package_cause(change, compared.environment);
  if (auto found =
          package ? std::nullopt : environment_cause(change, compared.environment, findings))
    findings.push_back(*found);
  if (std::optional<Finding> tail = tail_cause(change, compared.metric, diff.statistic == "mean")) {
    // The probes' few calls hold more or fewer of the slow ones, by chance.
    for (Finding& found : findings) {
      if (tail->share && found.share > tail->share) found.share = tail->share;
    }
    findings.insert(findings.begin(), std::move(*tail));
  }
  if (auto found = memory_cause(change)) findings.push_back(*found);
  rank(findings);
  if (has_traced_causes) put_driver_after_trace(findings);
  lead_with_changed_operator(change, findings);
  if (package) {
    findings.insert(findings.begin(), *package);
  } else if (on_host) {
    add_changed_code(change, compared.environment, diff);
    spare_bystanders(compared.environment, findings);
  }
  diff.stacks = change.python.heaviest(most_drawn_stacks);
  if (diff.stacks.empty()) diff.stacks = change.native.heaviest(most_drawn_stacks);
  diff.library_frames =
      library_frames(diff.stacks, profile_of(change.base), profile_of(change.head));
  if (!change.decided) return;
  add_remainder(compared, change, diff);
  if (!compared.metric.is_gpus_clock() && !is_on_gpu) add_split(change, diff);
}

// A gated count or size is its own finding, with all that is known of where it arose.
std::optional<Finding> counted_cause(const ComparedCase& compared, double sign) {
  const auto& [base, head, environment, metric] = compared;
  if (metric.is(Metric::Kind::syscalls)) return describe_syscalls(base, head, sign);
  if (metric.is(Metric::Kind::memory)) return describe_memory(base, head, sign);
  if (metric.is(Metric::Kind::page_faults)) return describe_page_faults(base, head, sign);
  if (metric.is(Metric::Kind::switches)) return describe_blocking(base, head, sign);
  return std::nullopt;
}

void explain_count(const ComparedCase& compared, Finding found, double sign, CaseDiff& diff) {
  found.share = 1;
  const std::string function = faulting_function(compared.base, compared.head, sign);
  if (found.kind == FindingKind::memory && !function.empty()) {
    found.with("function", function).message +=
        ", most of it first touched in " + placed_name(function, found.source);
  }
  diff.findings.push_back(std::move(found));
}

// A rate or a workload's own counter is explained by time, where time moved the same way.
void explain_by_time(const ComparedCase& compared, bool worse, CaseDiff& diff) {
  const Metric metric = compared.metric.traits.unit == Unit::seconds ? "cpu" : "wall";
  const std::optional<Estimate> base = estimate(compared.base, metric);
  const std::optional<Estimate> head = estimate(compared.head, metric);
  if (!base || !head || base->median <= 0 || head->median <= 0) return;
  const double moved = std::log(head->median / base->median) * (worse ? 1 : -1);
  const double counter_moved = std::abs(std::log(diff.ratio.value_or(2)));
  if (moved <= 0 || moved < std::min(time_to_counter * counter_moved, telling_time_change)) return;
  const ComparedCase by_time{compared.base, compared.head, compared.environment, metric};
  explain_time(by_time, {split_time(by_time, diff, base->median, head->median)}, diff);
}

void note_missing_probes(const ComparedCase& compared, CaseDiff& diff) {
  std::set<std::string> notes;
  for (const Case* side : {&compared.base, &compared.head}) {
    for (const auto& [what, why] : side->unavailable) {
      if (what == "syscalls" || what == "stacks" || what == "python_stacks" || what == "source" ||
          what == "operators" || what == "heap" || what == "lines" || what == "code")
        notes.insert(fmt::format("{}: {}", what, why));
    }
  }
  diff.notes.insert(diff.notes.end(), notes.begin(), notes.end());
}

void find_causes(const ComparedCase& compared, CaseDiff& diff) {
  const bool decided = is_change(diff.verdict);
  if (!decided && diff.verdict != Verdict::inconclusive) return;
  const Metric& metric = compared.metric;
  if (diff.base && diff.head && *diff.base != *diff.head) {
    const double sign = *diff.head > *diff.base ? 1 : -1;
    if (metric.is_clock() && compared.head.counters.contains(gpu_counter::launches)) {
      if (decided || diff.unresolved)
        diff.findings = counter_causes(compared.base, compared.head, *diff.base, *diff.head);
    } else if (metric.is_clock()) {
      explain_time(compared, {split_time(compared, diff, *diff.base, *diff.head)}, diff);
    } else if (std::vector<Finding> lines = amount_causes(compared, diff); !lines.empty()) {
      if (decided) diff.findings = std::move(lines);
    } else if (std::optional<Finding> found = counted_cause(compared, sign)) {
      if (decided) explain_count(compared, std::move(*found), sign, diff);
    } else if (!metric.is_once_a_process() && !metric.is_memory()) {
      explain_by_time(compared, (sign > 0) == metric.lower_is_better, diff);
    }
  }
  add_kernel_code(compared.head, diff.findings);
  if (!compared.head.steps.empty()) {
    for (Finding& found : diff.findings)
      found.message = replaced(found.message, " per call", " per step");
  }
  if (!decided) return;
  if (diff.findings.empty()) {
    diff.findings.push_back(
        unexplained(compared, diff, "no cause found for the change in " + metric.words(), 1));
  }
  note_missing_probes(compared, diff);
}

}  // namespace

void explain_code(const Case& head, CaseDiff& diff) {
  const auto changes = head.code_changes.find(head.id);
  if (changes != head.code_changes.end()) diff.findings = changes->second;
  if (head.unavailable.contains("code")) diff.notes.push_back(head.unavailable.at("code"));
}

void explain_change(const ComparedCase& compared, CaseDiff& diff) {
  if (!diff.findings.empty() && diff.findings[0].kind == FindingKind::leak) {
    place_leak(compared, diff.findings[0]);
    if (!diff.findings[0].source) note_missing_probes(compared, diff);
    return;
  }
  const std::vector<Finding> onset = std::exchange(diff.findings, {});
  const auto timed = compared.metric.depends_on_speed()
                         ? without_untimed_work(compared.base, compared.head)
                         : std::nullopt;
  find_causes(timed ? ComparedCase{(*timed)[0], (*timed)[1], compared.environment, compared.metric}
                    : compared,
              diff);
  diff.findings.insert(diff.findings.begin(), onset.begin(), onset.end());
}

}  // namespace slowdiff
