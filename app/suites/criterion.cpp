// criterion refuses an option that is given twice, and all of its options are about measuring or
// reporting. So the user's choose the benchmarks once, and only ours are passed after that.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "app/suites/program_words.hpp"
#include "app/suites/rust_programs.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr int samples_per_process = 10;  // the fewest that it allows
// It keeps 100 bytes of an id, or up to three fewer if that would split a character.
constexpr std::size_t shortest_cut_id = 97;
constexpr std::string_view ellipsis = "...";

const SuiteTraits criterion_traits{.shortest_sample_seconds = 0.004,
                                   .own_sample_seconds = 1,
                                   .own_frames = {"criterion::", "<criterion::"},
                                   .loop_frames = {"Bencher", "black_box", "routine::"}};

// --list prints titles. One is its id, cut short if that is long, with " #2" if it repeats.
std::string unnumbered(const std::string& title) {
  const std::size_t mark = title.rfind(" #");
  const bool is_numbered = mark != std::string::npos && mark + 2 < title.size() &&
                           title.find_first_not_of("0123456789", mark + 2) == std::string::npos;
  return is_numbered ? title.substr(0, mark) : title;
}

bool is_cut(const std::string& title) {
  return title.ends_with(ellipsis) && title.size() >= shortest_cut_id + ellipsis.size();
}

// Each criterion_group! numbers only its own repeats.
const CaseEnded overwritten{
    .reason =
        "criterion writes its results over those of a namesake in another "
        "criterion_group!; give them ids that differ in their first 64 characters"};

class CriterionSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit CriterionSuite(const RustProgram& program)
      : Suite(program.command, criterion_traits), program_(program), words_(program.command) {
    command_.env["CRITERION_HOME"] = program_.command.env["CRITERION_HOME"] = results_path();
  }

  void add_benchmarks(Listing& listing) {
    const Said said = program_.list(
        without_options(without_switches(words_.arguments, {"--bench"}), {"--profile-time"}));
    // A main of the user's own, which does not call configure_from_args, has run them all.
    const Argv titles = RustProgram::benchmarks_in(said.output);
    if (titles.empty() && contains(said.output, criterion_time))
      return add_whole_program(program_, listing);
    start_seconds_ = said.seconds;
    // Before 0.4, times are whole seconds.
    takes_fractions_ =
        !titles.empty() &&
        !RustProgram::benchmarks_in(program_.list({"--warm-up-time", "0.5"}).output).empty();
    if (!takes_fractions_) traits_.own_sample_seconds.reset();

    std::set<std::string> cut_titles;
    for (const std::string& title : titles) {
      const std::string stem = unnumbered(title);
      if (is_cut(stem)) {
        if (cut_titles.insert(stem).second) add_long_ids(stem, titles, listing);
        continue;
      }
      listing.benchmarks.push_back(listed(title, titles));
      if (std::ranges::count(titles, title) > 1)
        listing.benchmarks.back().workload.ending = overwritten;
    }
    if (said.failure) listing.benchmarks.push_back(unlisted(program_.name(), "", *said.failure));
  }

 private:
  // Repeats of an id can only be run together, and the importer numbers them as criterion does.
  ListedBenchmark listed(const std::string& id, const Argv& ids) {
    const bool repeats = std::ranges::count(ids, unnumbered(id)) > 0;
    return {{shared_from_this(), id, {repeats ? unnumbered(id) : id}}, id};
  }

  // An id may also end in such a number by itself.
  static std::string filter_for(std::span<const Argv> selectors) {
    std::string filter = regex_for(selectors);
    return filter.insert(filter.size() - 1, "( #[0-9]+)?");
  }

  // Only its results hold the whole of a long id, so those that start alike are run once.
  void add_long_ids(const std::string& cut, Argv titles, Listing& listing) {
    std::erase_if(titles, [&](const std::string& title) { return unnumbered(title) != cut; });
    remove_results();
    const std::string start = cut.substr(0, cut.size() - ellipsis.size());
    const Said said = ask(measuring("^" + regex_for(start) + ".", 0), command_.timeout_seconds);
    const Report report = read_results(results_path()).value_or(Report());
    Argv ids;
    for (const Case& result : report.cases) ids.push_back(result.id);
    for (const std::string& id : ids) {
      // The user's filter may tell apart what the titles do not.
      const ListedBenchmark one = listed(id, ids);
      const Argv own = RustProgram::benchmarks_in(
          program_.list({filter_for({&one.workload.selector, 1})}).output);
      const auto title = std::ranges::find_first_of(titles, own);
      if (title == titles.end()) continue;
      titles.erase(title);
      listing.benchmarks.push_back(one);
    }
    for (const std::string& title : titles)
      listing.benchmarks.push_back(unlisted(title, start, said.failure.value_or(overwritten)));
  }

  SuiteProcess measuring(const std::string& filter, double seconds,
                         double warm_up_share = 0.25) const {
    const auto allowed = [&](double wanted) {
      return takes_fractions_ ? std::max(wanted, 1e-6) : std::ceil(std::max(wanted, 1e-6));
    };
    const double warm_up = allowed(warm_up_share * seconds), length = allowed(seconds);
    const auto time = [&](double given) {
      return fmt::format("{:.{}f}", given, takes_fractions_ ? 6 : 0);
    };
    return {.process = command_.running(
                words_.program, {"--bench", "--noplot", "--nresamples", "1001", "--sample-size",
                                 std::to_string(samples_per_process), "--warm-up-time",
                                 time(warm_up), "--measurement-time", time(length), filter}),
            .results = results_path(),
            .most_unreported = 2 * warm_up / length};  // it doubles its warm-up until that is over
  }

  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const override {
    const std::string filter = filter_for(selectors);
    if (!effort.iterations) return measuring(filter, effort.samples * effort.sample_seconds);
    // To a probe, a long warm-up would look like work with the timer stopped.
    return measuring(filter, static_cast<double>(*effort.iterations) * effort.iteration_seconds,
                     0.06);
  }

  RustProgram program_;
  ProgramWords words_;
  bool takes_fractions_ = false;
};

}  // namespace

bool is_criterion(const SuiteCommand& command) {
  return command.holds({"CRITERION_HOME", "Criterion.rs ERROR"});
}

void add_criterion_benchmarks(const RustProgram& program, Listing& listing) {
  std::make_shared<CriterionSuite>(program)->add_benchmarks(listing);
}

}  // namespace slowdiff
