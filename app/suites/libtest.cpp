// Rust's own #[bench]. No flag changes its length: a benchmark takes from 0.3 s to a few seconds.

#include <algorithm>

#include "app/suites/program_words.hpp"
#include "app/suites/rust_programs.hpp"

namespace slowdiff {
namespace {

const SuiteTraits libtest_traits{.own_frames = {"test::", "<test::"},
                                 .loop_frames = {"Bencher", "black_box", "ns_iter_inner"}};

class LibtestSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit LibtestSuite(const RustProgram& program)
      : Suite(program.command, libtest_traits), program_(program), words_(program.command) {}

  void add_benchmarks(Listing& listing) {
    // Cargo also runs every library and binary, whatever options were meant for another harness.
    const Said all = program_.list({});
    start_seconds_ = all.seconds;
    if (!all.failure && RustProgram::benchmarks_in(all.output).empty()) return;

    const Argv& given = words_.arguments;
    const Argv filters = without_options(without_switches(given, {"--bench"}), {"--format"});
    const Said chosen = program_.list(filters);
    if (chosen.failure)
      return listing.benchmarks.push_back(unlisted(program_.name(), "", *chosen.failure));
    const bool runs_ignored = without_switches(given, {"--ignored", "--include-ignored"}) != given;
    const Argv ignored =
        RustProgram::benchmarks_in(runs_ignored ? "" : program_.list({"--ignored"}).output);
    for (const std::string& name : RustProgram::benchmarks_in(chosen.output)) {
      listing.benchmarks.push_back({{shared_from_this(), name, {name}}, name});
      if (std::ranges::count(ignored, name) > 0)
        listing.benchmarks.back().workload.ending = {Status::skipped, "it is marked #[ignore]"};
    }
  }

 private:
  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& /*effort*/) const override {
    Argv arguments{"--bench", "--include-ignored", "--exact"};
    for (const Argv& selector : selectors) arguments.push_back(selector[0]);
    return {command_.running(words_.program, arguments), results_path(), true};
  }

  RustProgram program_;
  ProgramWords words_;
};

}  // namespace

bool is_libtest(const SuiteCommand& command) {
  return command.holds({"RUST_TEST_NOCAPTURE", "test_main_static"});
}

void add_libtest_benchmarks(const RustProgram& program, Listing& listing) {
  std::make_shared<LibtestSuite>(program)->add_benchmarks(listing);
}

}  // namespace slowdiff
