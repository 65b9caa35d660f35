#include "app/git/bisect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "app/git/missing_files.hpp"
#include "app/runner/bisect_steps.hpp"
#include "probes/process/interrupt.hpp"
#include "reports/compare/policy.hpp"
#include "reports/model/names.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

class Bisector {
 public:
  Bisector(const Repository& repository, const CommitRange& range, const GitJob& job,
           const SavedSearch& saved, GpuStatus& gpu)
      : repository_(repository),
        range_(range),
        job_(job),
        step_job_(job),
        saved_(saved),
        gpu_(gpu),
        good_end_(repository, range.base, job.build(range.base)),
        good_{range.base},
        bad_(range.head) {
    step_job_.passes = job.passes.without_causes();
  }

  Bisection run() {
    try {
      if (ends_differ() && narrow()) confirm();
      if (interrupting_signal() == 0) saved_.forget();
    } catch (const Interrupted&) {
      result_.reason = "interrupted";
      result_.diff.partial = true;
    }
    if (!range_.note.empty()) result_.reason = join({result_.reason, range_.note}, ". ");
    return result_;
  }

 private:
  PairedResult compare(const Checkout& base, const Checkout& head, const GitJob& job) {
    PairedResult measured = compare_checkouts(repository_, base, head, job, gpu_, progress_);
    throw_if_interrupted();
    return measured;
  }

  // For a diff that is the result's, even if a signal cuts it short.
  PairedResult compare_and_keep(const Checkout& base, const Checkout& head, const GitJob& job) {
    PairedResult measured = compare_checkouts(repository_, base, head, job, gpu_, progress_);
    if (!measured.diff.partial || result_.diff.cases.empty() || slowest_case(measured)) {
      result_.diff = measured.diff;
    }
    return measured;
  }

  std::string subject_of(const std::string& commit) const {
    const UninterruptedScope keeping_the_result;
    return repository_.subject(commit);
  }

  bool builds(Checkout& checkout, const CommitRange& range) {
    const auto failure = build_with_progress(checkout, progress_);
    if (!failure) return true;
    result_.diff = unbuilt_diff(repository_, range, checkout, *failure, job_);
    result_.reason = opening_line(result_.diff.cases.front().reason);
    return false;
  }

  // Null if it does not build. The ends stay, and so are built once.
  const Checkout* built(const std::string& commit, const CommitRange& range) {
    if (commit == range_.base) return &good_end_;
    const auto [known, is_new] =
        built_.try_emplace(commit, repository_, commit, job_.build(commit));
    return !is_new || builds(known->second, range) ? &known->second : nullptr;
  }

  std::optional<PairedResult> compare_ends() {
    if (std::optional<Bisection> earlier = saved_.load()) {
      progress_.say("going on from the saved steps; --rebuild starts again");
      earlier_steps_ = std::move(earlier->steps);
      result_.diff = std::move(earlier->diff);
      return PairedResult{result_.diff, {earlier->candidates.begin(), earlier->candidates.end()}};
    }
    const Checkout* bad_end = built(range_.head, range_);
    if (bad_end == nullptr) return std::nullopt;
    PairedResult ends = compare_and_keep(good_end_, *bad_end, step_job_);
    throw_if_interrupted();
    return ends;
  }

  bool ends_differ() {
    job_.plan(good_end_, false);
    if (!builds(good_end_, range_)) return false;
    const std::optional<PairedResult> measured = compare_ends();
    if (!measured) return false;
    const PairedResult& ends = *measured;
    timed_out_ = ends.timed_out;
    const std::optional<CaseDiff> slowest = slowest_case(ends);
    if (!slowest) {
      result_.reason = why_ends_do_not_differ(ends.diff);
      return false;
    }
    record({.commit = range_.head, .outcome = "slow", .ratio = slowest->ratio});

    follow(step_job_, {slowest->id});
    ends_worsening_ = worsening(*slowest, ends);
    for (const CaseDiff& compared : ends.diff.cases) {
      if (compared.verdict == Verdict::slower) slowed_.insert(compared.id);
    }
    slowed_.insert(slowest->id);
    step_job_.checks_files = false;  // the ends have shown that it measures the checkouts
    threshold_ = slowest->threshold;
    step_job_.compare = options_to_follow(*slowest, ends, job_.compare);
    return true;
  }

  void follow(GitJob& job, std::set<std::string> ids) const {
    job.choose = [this, ids = std::move(ids)](PairedPlans planned) {
      PairedPlans chosen = job_.choose(std::move(planned));
      for (auto* side : {&chosen.base, &chosen.head}) {
        std::erase_if(*side, [&](const CasePlan& plan) { return !ids.contains(plan.id); });
      }
      return chosen;
    };
  }

  // Returns whether one suspect is left.
  bool narrow() {
    for (std::size_t skips_in_a_row = 0;;) {
      const auto suspects = repository_.suspects(bad_, good_);
      auto untested = suspects;
      std::erase_if(untested, [&](const auto& c) { return c == bad_ || skipped_.contains(c); });
      if (untested.empty()) {
        if (suspects.size() == 1) return true;
        result_.candidates = suspects;
        result_.reason = fmt::format(
            "the culprit is one of {} commits, which cannot be told apart because all but the "
            "last do not build or run",
            suspects.size());
        return false;
      }
      // Broken commits come in runs, so each skip doubles the distance from the middle.
      const std::size_t away = (std::size_t{1} << std::min<std::size_t>(skips_in_a_row, 20)) - 1;
      const BisectStep step = test(untested[std::min(away, (untested.size() - 1) / 2)]);
      record(step);
      if (step.outcome == "slow") bad_ = step.commit;
      if (step.outcome == "good") good_.push_back(step.commit);
      if (step.outcome == "skipped") skipped_.insert(step.commit);
      skips_in_a_row = step.outcome == "skipped" ? skips_in_a_row + 1 : 0;
    }
  }

  BisectStep test(const std::string& commit) {
    // What kept a commit from building may have been mended since.
    const auto earlier = std::ranges::find(earlier_steps_, commit, &BisectStep::commit);
    if (earlier != earlier_steps_.end() && earlier->outcome != "skipped") return *earlier;
    Checkout candidate(repository_, commit, job_.build(commit));
    if (const auto failure = build_with_progress(candidate, progress_)) {
      return {.commit = commit, .outcome = "skipped", .reason = opening_line(*failure)};
    }
    if (const auto lack = lacking_submodule(good_end_, candidate)) {
      return {.commit = commit, .outcome = "skipped", .reason = *lack};
    }
    const PairedResult measured = compare(good_end_, candidate, step_job_);
    BisectStep step = step_from(measured, *step_job_.compare.threshold);
    step.commit = commit;
    return step;
  }

  void record(BisectStep step) {
    step.subject = subject_of(step.commit);
    progress_.say(fmt::format("{:7} {:>7}  {} {}", step.outcome,
                              step.ratio ? format_change(*step.ratio) : "",
                              step.commit.substr(0, 8), step.subject));
    result_.steps.push_back(std::move(step));
    if (result_.steps.size() < earlier_steps_.size()) return;
    saved_.save({.candidates = {timed_out_.begin(), timed_out_.end()},
                 .steps = result_.steps,
                 .diff = result_.diff});
  }

  void confirm() {
    const CommitRange last_step = repository_.resolve_range(bad_ + "^.." + bad_);
    result_.candidates = {bad_};
    const Checkout* older = built(last_step.base, last_step);
    const Checkout* newer = older != nullptr ? built(last_step.head, last_step) : nullptr;
    if (newer == nullptr) return;
    const Checkout &parent = *older, &culprit = *newer;
    if (const auto lack = lacking_submodule(parent, culprit)) {
      result_.reason = *lack;
      return;
    }

    GitJob job = step_job_;
    job.passes = job_.passes;
    job.compare.threshold = threshold_;
    const PairedResult measured = compare_and_keep(parent, culprit, job);
    if (!slowest_case(measured)) {
      throw_if_interrupted();
      result_.reason = fmt::format(
          "the search ended at {}, but against its parent that is {}: the slowdown may have crept "
          "in over several commits, which a lower --threshold can find",
          bad_.substr(0, 8), name_of(measured.diff.verdict));
      return;
    }
    result_.candidates.clear();
    result_.commit = bad_;
    result_.subject = subject_of(bad_);
    if (!measured.timed_out.empty()) {
      result_.reason = "it times out, and its parent does not";
      return;
    }
    if (slowed_.size() > 1 || !explains_the_ends(*slowest_case(measured), measured)) {
      const Checkout* bad_end = built(range_.head, range_);
      if (bad_end == nullptr) return;
      result_.reason = join({slowdown_between(culprit, *bad_end, "remains after"),
                             slowdown_between(good_end_, parent, "came before")},
                            "; ");
    }
  }

  bool explains_the_ends(const CaseDiff& own, const PairedResult& measured) const {
    const double found = worsening(own, measured);
    const double most = own.interval ? std::max(own.interval->high, 1 / own.interval->low) : found;
    return ends_worsening_ <= std::max(most, found * (1 + threshold_ / 2));
  }

  // Of the cases that slowed between the ends; empty if none did between these two.
  std::string slowdown_between(const Checkout& base, const Checkout& head, const char* where) {
    constexpr std::size_t most_named = 3;
    if (base.commit() == head.commit() || slowed_.empty()) return "";
    GitJob job = step_job_;
    job.compare.threshold =
        job.compare.metric.name == job_.compare.metric.name ? job_.compare.threshold : std::nullopt;
    follow(job, slowed_);
    std::vector<std::string> slower;
    const PairedResult measured = compare(base, head, job);
    for (const CaseDiff& compared : measured.diff.cases) {
      if (compared.verdict == Verdict::slower && compared.ratio)
        slower.push_back(compared.id + " " + format_change(*compared.ratio));
    }
    if (slower.empty()) return "";
    if (const std::size_t count = slower.size(); count > most_named) {
      slower.resize(most_named);
      slower.push_back(fmt::format("and {} more", count - most_named));
    }
    return fmt::format("more slowdown {} this commit ({}), which --git {:.8}..{:.8} finds", where,
                       join(slower, ", "), base.commit(), head.commit());
  }

  const Repository& repository_;
  const CommitRange& range_;
  const GitJob& job_;
  GitJob step_job_;
  const SavedSearch& saved_;
  GpuStatus& gpu_;
  Progress progress_;
  Checkout good_end_;
  std::map<std::string, Checkout> built_;
  std::vector<BisectStep> earlier_steps_;
  std::vector<std::string> good_;
  std::string bad_;
  std::set<std::string> skipped_;
  double threshold_ = policy::threshold;
  double ends_worsening_ = 1;
  std::set<std::string> slowed_, timed_out_;  // between the ends
  Bisection result_;
};

}  // namespace

Bisection bisect(const Repository& repository, const CommitRange& range, const GitJob& job,
                 const SavedSearch& saved, GpuStatus& gpu) {
  if (range.base == range.head) {
    throw InputError("--git: both ends are the same commit; give GOOD..BAD, the older first");
  }
  if (!repository.is_ancestor(range.base, range.head)) {
    if (repository.is_shallow() && !repository.is_ancestor(range.head, range.base)) {
      throw InputError(std::string("--git: no history joins the two ends: ") + shallow_remedy);
    }
    throw InputError(
        "--git: the good end is not an ancestor of the bad end; give the older first, or write "
        "GOOD...BAD to start from their merge base");
  }
  return Bisector(repository, range, job, saved, gpu).run();
}

}  // namespace slowdiff
