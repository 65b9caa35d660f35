#include "probes/counts/instruments.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "probes/heap/heap_probe.hpp"
#include "support/find_program.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr double most_slowdown = 100;  // under Valgrind, where it is usually 5 to 40

// Libraries choose their code by these.
std::string cpu_features(std::initializer_list<std::string_view> telling) {
  const std::string cpuinfo = read_file("/proc/cpuinfo").value_or("");
  const std::vector<std::string_view> words = split(cpuinfo, ' ');
  std::vector<std::string> features;
  for (const std::string_view word : telling) {
    if (std::ranges::count(words, word) > 0) features.emplace_back(word);
  }
  return join(features, " ");
}

void check(ProbedProcess& process) {
  const ProbeOutcome outcome = process.finish();
  if (outcome.failure.empty()) return;
  const std::string said(trim(process.child().output_tail()));
  throw CountFailed("the counted run failed: " +
                    join({outcome.failure, said.substr(said.rfind('\n') + 1)}, ": "));
}

void run_to_end(const ProbeTarget& target, const ProbeLimits& limits) {
  ProbedProcess process(target, limits);
  process.child().release();
  check(process);
}

Descriptor open_counter(pid_t process) {
  perf_event_attr wanted{
      .type = PERF_TYPE_HARDWARE,
      .size = sizeof wanted,
      .config = PERF_COUNT_HW_INSTRUCTIONS,
      .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING};
  wanted.inherit = wanted.exclude_kernel = wanted.exclude_hv = 1;
  return Descriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &wanted, process, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

// Absent unless it counted all along.
std::optional<double> read_counter(const Descriptor& counter) {
  struct {
    std::uint64_t count, enabled_ns, running_ns;
  } reading{};
  if (read(counter.get(), &reading, sizeof reading) != sizeof reading || reading.count == 0 ||
      reading.running_ns < reading.enabled_ns) {
    return std::nullopt;
  }
  return static_cast<double>(reading.count);
}

LineCounts count_by_hardware(ProbeTarget target, const ProbeLimits& limits) {
  ProbedProcess process(target, limits);
  const Descriptor counter = open_counter(process.child().pid());
  process.child().release();
  check(process);
  if (const std::optional<double> count = read_counter(counter)) return {.total = *count};
  throw CountFailed("another profiler took the CPU's counters; stop it");
}

std::optional<std::string> valgrind() {
  return find_program("valgrind", std::filesystem::current_path(), std::getenv("PATH"));
}

// Leaves PID.out in `folder` for each process.
void run_valgrind(ProbeTarget target, const ProbeLimits& limits, const std::string& folder,
                  const std::string& tool, const std::vector<std::string>& flags) {
  const std::string stem = replaced(folder, "%", "%%") + "/%p";
  std::vector<std::string> words{valgrind().value_or("valgrind"),
                                 "--tool=" + tool,
                                 "--cache-sim=no",
                                 "--branch-sim=no",
                                 "--trace-children=yes",
                                 "--vgdb=no",
                                 "--fair-sched=try",
                                 "--command-line-only=yes",
                                 "--log-file=" + stem + ".log",
                                 "--" + tool + "-out-file=" + stem + ".out"};
  words.insert(words.end(), flags.begin(), flags.end());
  target.wrap(words);
  target.timeout_seconds += most_slowdown * (1 + target.seconds_per_call);
  std::optional<std::string> failure;
  try {
    run_to_end(target, limits);
  } catch (const CountFailed& error) {
    failure = error.what();
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::filesystem::path path = entry.path();
    if (path.extension() != ".log") continue;
    if (contains(read_file(path).value_or(""), "Unrecognised instruction")) {
      throw CountFailed(
          "it uses an instruction that Valgrind does not know, such as one of AVX-512; build it "
          "without, as by -march=x86-64-v3");
    }
    if (!failure && !exists(path.replace_extension(".out"))) {
      failure = "a process that it started was killed, or outlived it, and so was not counted";
    }
  }
  if (failure) throw CountFailed(*failure);
}

LineCounts sum_of_files(const std::string& folder) {
  LineCounts all;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".out")
      all.add(read_line_counts(read_file(entry.path()).value_or("")), 1);
  }
  return all;
}

LineCounts count_by_cachegrind(ProbeTarget target, const ProbeLimits& limits) {
  const TemporaryFolder folder("count instructions");
  run_valgrind(std::move(target), limits, folder.path(), "cachegrind", {});
  LineCounts counts = sum_of_files(folder.path());
  if (counts.total == 0) throw CountFailed("Valgrind counted nothing");
  return counts;
}

LineCounts count_allocations(ProbeTarget target, const ProbeLimits& limits) {
  const HeapProbe probe(target, HeapProbe::Samples::nothing);
  run_to_end(target, limits);
  if (probe.saw_the_workload()) return {.total = probe.allocation_count()};
  throw CountFailed(
      "it is linked statically, so its allocations cannot be seen; for Go, use a benchmark's "
      "allocs/op");
}

LineCounts count_python_lines(ProbeTarget target, const ProbeLimits& limits) {
  const TemporaryFolder folder("count lines");
  target.hook_python();
  target.set_variable("SLOWDIFF_LINES", folder.path());
  target.timeout_seconds += most_slowdown * target.seconds_per_call;
  run_to_end(target, limits);
  return sum_of_files(folder.path());
}

}  // namespace

std::optional<Instrument> hardware_counter() {
  // One counter follows a process on only one kind of core.
  if (std::filesystem::exists("/sys/devices/cpu_atom") || !read_counter(open_counter(0))) return {};
  return Instrument{"the CPU's counter, with " + cpu_features({"sse4_2", "avx2", "fma", "avx512f",
                                                               "erms", "fsrm", "asimd", "sve"}),
                    count_by_hardware, true};
}

std::optional<Instrument> cachegrind() {
  const std::optional<std::string> program = valgrind();
  if (!program) return std::nullopt;
  Child asked({.argv = {*program, "--version"}, .streams = Streams::keep_both});
  asked.wait(30);
  asked.kill_tree();
  // It hides newer features from a program.
  return Instrument{fmt::format("{}, with {}", trim(asked.output_tail()),
                                cpu_features({"sse4_2", "avx2", "fma", "asimd"})),
                    count_by_cachegrind};
}

Instrument allocation_counter() {
  return {"malloc", count_allocations};
}

Instrument python_line_counter() {
  return {"sys.settrace", count_python_lines};
}

LineCounts count_between(ProbeTarget target, std::string_view from, std::string_view to) {
  const TemporaryFolder folder("count instructions");
  run_valgrind(std::move(target), {.seconds = 0}, folder.path(), "callgrind",
               {"--compress-strings=no", "--compress-pos=no", fmt::format("--zero-before={}", from),
                fmt::format("--dump-before={}", to)});
  // They are named PID.out.1 and so on.
  std::map<int, std::string> dumps;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    if (entry.path().stem().extension() == ".out")
      dumps[std::atoi(entry.path().extension().c_str() + 1)] = entry.path();
  }
  if (dumps.empty()) throw CountFailed("its timed loop was not found; do not strip the program");
  return read_line_counts(read_file(dumps.rbegin()->second).value_or(""));
}

}  // namespace slowdiff
