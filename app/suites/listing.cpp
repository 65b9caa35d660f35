#include "app/suites/listing.hpp"

#include <unistd.h>

#include "probes/process/clock.hpp"
#include "reports/import/read_document.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {

Said ask(ProcessSpec process, double timeout_seconds) {
  const Descriptor output = make_memory_file();
  process.descriptors[STDOUT_FILENO] = output.get();
  const double start = monotonic_seconds();
  Child child(process);
  const auto status = child.wait(timeout_seconds);
  Said said{.exited = status && status->signal == 0, .seconds = monotonic_seconds() - start};
  child.kill_tree();
  lseek(output.get(), 0, SEEK_SET);
  said.output = read_to_end(output.get());
  said.error_tail = child.output_tail();
  if (!status) {
    said.failure = timed_out_after(timeout_seconds);
  } else if (status->code == 127 && said.error_tail.starts_with("cannot ")) {
    said.failure = {.reason = said.error_tail};
  } else if (!status->ok()) {
    constexpr std::size_t tail_bytes = 1500;
    const std::string_view printed = trim(said.output);
    const std::string_view tail =
        printed.substr(printed.size() - std::min(printed.size(), tail_bytes));
    said.failure = {.reason = "the command " + status->describe(),
                    .stderr_tail = said.error_tail.empty() ? std::string(tail) : said.error_tail};
  }
  return said;
}

Said ask(const SuiteProcess& run, double timeout_seconds) {
  Said said = ask(run.process, timeout_seconds);
  if (run.prints_results) write_all(run.open_results().get(), said.output);
  return said;
}

std::optional<Report> read_results(const std::string& path, std::string* error) {
  try {
    return read_report(path);
  } catch (const InputError& refusal) {
    if (error == nullptr) return std::nullopt;
    *error = access(path.c_str(), F_OK) == 0 ? replaced(refusal.what(), path, "its results")
                                             : "it wrote no results";
    return std::nullopt;
  }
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
