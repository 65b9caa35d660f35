#include "app/suites/listing.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "app/suites/printed_lines.hpp"
#include "probes/process/clock.hpp"
#include "probes/process/standard_input.hpp"
#include "reports/import/read_document.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_kept_bytes = 16 << 20;
constexpr off_t results_tail_bytes = 1 << 20;

// `printed_tail` gives the end of standard output, for a failure that left nothing on stderr.
Said run_to_end(ProcessSpec process, double timeout_seconds,
                const std::function<std::string()>& printed_tail) {
  const double start = monotonic_seconds();
  process.is_workload = true;
  Child child(std::move(process));
  const auto status = child.wait(timeout_seconds);
  Said said{.exited = status && status->signal == 0, .seconds = monotonic_seconds() - start};
  child.kill_tree();
  const std::string printed = printed_tail();
  check_piped_input(timeout_seconds);
  said.error_tail = child.output_tail();
  said.failure =
      failure_of(status, timeout_seconds, said.error_tail.empty() ? printed : said.error_tail);
  return said;
}

}  // namespace

std::optional<CaseEnded> failure_of(const std::optional<ExitStatus>& status, double timeout_seconds,
                                    const std::string& output_tail) {
  if (!status) return timed_out_after(timeout_seconds);
  if (status->ok()) return std::nullopt;
  if (status->code == 127 && output_tail.starts_with("cannot ")) return {{.reason = output_tail}};
  return {{.reason = "the command " + status->describe(), .stderr_tail = output_tail}};
}

Said ask(ProcessSpec process, double timeout_seconds, const LineFilter& keeps) {
  std::string kept;
  PrintedLines printed([&](std::string_view line) {
    if ((!keeps || keeps(line)) && kept.size() <= most_kept_bytes) (kept += line) += '\n';
  });
  printed.take_output_of(process);
  Said said = run_to_end(std::move(process), timeout_seconds, [&] { return printed.finish(); });
  if (kept.size() > most_kept_bytes && !said.failure) {
    said.failure = {.reason = "it printed over 16 MiB while it was listed; have it log to stderr"};
  }
  said.output = std::move(kept);
  return said;
}

Said ask(const SuiteProcess& run, double timeout_seconds) {
  if (!run.prints_results) {
    return ask(run.process, timeout_seconds, [](std::string_view) { return false; });
  }
  const Descriptor results = run.open_results();
  const off_t start = lseek(results.get(), 0, SEEK_END);
  ProcessSpec process = run.process;
  process.descriptors[STDOUT_FILENO] = results.get();
  std::string output;
  Said said = run_to_end(std::move(process), timeout_seconds, [&] {
    const Descriptor file(open(run.results.c_str(), O_RDONLY | O_CLOEXEC));
    const off_t end = lseek(file.get(), 0, SEEK_END);
    lseek(file.get(), std::max(start, end - results_tail_bytes), SEEK_SET);
    output = read_to_end(file.get());
    return last_lines(output);
  });
  said.output = std::move(output);
  return said;
}

std::optional<Report> read_results(const std::string& path, std::string* error) {
  try {
    return read_unmasked_report(path);
  } catch (const InputError& refusal) {
    if (error == nullptr) return std::nullopt;
    *error = access(path.c_str(), F_OK) == 0 ? replaced(refusal.what(), path, "its results")
                                             : "it wrote no results";
    return std::nullopt;
  }
}

bool explains_failure(const Report& results) {
  return std::ranges::count(results.cases, Status::failed, &Case::status) > 0;
}

ListedBenchmark listed_from(const Case& result, std::shared_ptr<const Suite> suite, Argv selector) {
  ListedBenchmark listed{
      {std::move(suite), result.id, std::move(selector)}, result.scenario, result.params};
  if (result.status != Status::ok) listed.workload.ending = {result.status, result.reason};
  return listed;
}

ListedBenchmark unlisted(std::string id, std::string hidden, CaseEnded failure) {
  return {{.name = std::move(id), .ending = std::move(failure), .hides = std::move(hidden)}};
}

std::string regex_for(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    // POSIX allows no backslash before a closing bracket, and none of the three needs one.
    if (contains(".[\\()*+?{|^$", {&letter, 1})) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::string regex_for(std::span<const Argv> selectors) {
  std::vector<std::string> names;
  for (const Argv& selector : selectors) names.push_back(regex_for(selector[0]));
  return "^(" + join(names, "|") + ")$";
}

}  // namespace slowdiff
