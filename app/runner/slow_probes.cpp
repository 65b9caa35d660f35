#include "app/runner/slow_probes.hpp"

#include <algorithm>

#include "reports/compare/policy.hpp"
#include "reports/findings/causes/thresholds.hpp"

namespace slowdiff {

std::optional<ProbeLead> lead_of(const Trial& trial, const CaseDiff& verdict,
                                 const Metric& metric) {
  const auto &base = trial.sides[0], &head = trial.sides[1];
  // A server is started anew for each probe of a side.
  if (!metric.is(Metric::Kind::wall) || !base.plan->before.empty() || !head.plan->before.empty() ||
      trial.evidence.seconds_per_pair() < 2 * policy::slow_command_seconds) {
    return std::nullopt;
  }
  const auto user = [](const TrialSide& side) {
    return side.total.user / static_cast<double>(std::max<std::size_t>(side.sample_count, 1));
  };
  return ProbeLead{
      .python = base.python.empty() ? "" : head.python,
      .is_user_time = (user(head) - user(base)) / (*verdict.head - *verdict.base) >= majority};
}

bool needs_no_more_probes(const Trial& trial, const CaseDiff& verdict) {
  if (!is_change(verdict.verdict)) return true;
  const Case &base = trial.sides[0].measured, &head = trial.sides[1].measured;
  const Diff diff = compare_paired({.cases = {base}}, {.cases = {head}}, {{head.id, verdict}},
                                   {.others = {}, .threshold = verdict.threshold});
  // A function of Python's may be slower for a change in the native code under it, and any function
  // for a change of environment.
  const bool has_stacks = head.profile && head.profile->sample_seconds;
  double share = 0;
  for (const Finding& found : diff.cases[0].findings) {
    const FindingKind kind = found.kind;
    if (kind == FindingKind::changed_code || kind == FindingKind::changed_build ||
        kind == FindingKind::environment)
      return true;
    const bool is_final =
        kind == FindingKind::host_operator || !found.op.empty() ||
        (has_stacks && (kind == FindingKind::hot_function || kind == FindingKind::syscalls));
    if (is_final) share += found.share.value_or(0);
  }
  return share >= majority && (has_stacks || diff.environment.empty());
}

}  // namespace slowdiff
