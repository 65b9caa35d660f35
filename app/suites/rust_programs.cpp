#include "app/suites/rust_programs.hpp"

#include <fmt/core.h>

#include "app/suites/program_words.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

bool names_benchmark(std::string_view line) {
  return line.ends_with(": bench") || line.ends_with(": benchmark");
}

class WholeProgram final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit WholeProgram(const RustProgram& program)
      : Suite(program.command, {.driven = SuiteTraits::Driven::as_a_whole}),
        program_(program),
        prints_results_(!is_criterion(program.command)) {
    command_.env["CRITERION_HOME"] = results_path();
  }

  void add_benchmarks(Listing& listing) {
    const Said said = ask(process({}, {}), command_.timeout_seconds);
    start_seconds_ = said.seconds;
    const std::string name = program_.name();
    if (const auto report = read_results(results_path())) {
      for (const Case& result : report->cases)
        listing.benchmarks.push_back(listed_from(result, shared_from_this(), {}));
    } else if (said.failure) {
      listing.benchmarks.push_back(unlisted(name, "", *said.failure));
    } else if (!contains(said.output, " 0 measured")) {
      const std::string reason = fmt::format(
          "this bench gives no times that slowdiff can read, as criterion and libtest do; choose "
          "the others with --bench NAME, or time it as a process with --suite off -- cargo bench "
          "--bench {}",
          name);
      listing.benchmarks.push_back({{.name = name, .ending = CaseEnded{.reason = reason}}});
    }
  }

 private:
  SuiteProcess invoke(std::span<const Argv> /*selectors*/,
                      const Effort& /*effort*/) const override {
    return {command_.running(command_.words), results_path(), prints_results_};
  }

  RustProgram program_;
  bool prints_results_;
};

}  // namespace

std::string RustProgram::name() const {
  constexpr std::size_t hash_length = 16;
  const std::string file = command.program_name();
  const std::size_t dash = file.rfind('-');
  return dash != std::string::npos && file.size() - dash == hash_length + 1 ? file.substr(0, dash)
                                                                            : file;
}

Said RustProgram::list(Argv arguments) const {
  arguments.insert(arguments.begin(), {"--bench", "--list"});
  return ask(command.running(ProgramWords(command).program, arguments), command.timeout_seconds,
             [](std::string_view line) {
               return names_benchmark(line) || contains(line, criterion_time);
             });
}

Argv RustProgram::benchmarks_in(std::string_view output) {
  Argv names;
  for (const std::string_view line : split(output, '\n')) {
    if (names_benchmark(line)) names.emplace_back(line.substr(0, line.rfind(':')));
  }
  return names;
}

void add_whole_program(const RustProgram& program, Listing& listing) {
  std::make_shared<WholeProgram>(program)->add_benchmarks(listing);
}

}  // namespace slowdiff
