// Most times here are made up, so that verdicts do not depend on the machine. Each side's
// variables say what has changed.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>

namespace {

double setting(const char* name, double otherwise = 0) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atof(text) : otherwise;
}

auto* add(const std::string& name, double seconds, double first_seconds = 0) {
  return benchmark::RegisterBenchmark(name.c_str(),
                                      [=](benchmark::State& state) {
                                        double once = first_seconds;
                                        while (state.KeepRunning()) {
                                          state.SetIterationTime(seconds + once);
                                          once = 0;
                                        }
                                      })
      ->UseManualTime();
}

[[gnu::noinline]] void spin(double steps) {
  for (long step = 0; step < static_cast<long>(steps); ++step) asm volatile("");
}

[[gnu::noinline]] void fill_table(double steps) {
  for (long step = 1; step <= static_cast<long>(steps); ++step) asm volatile("nop");
}

void real_work(benchmark::State& state) {
  fill_table(setting("SETUP_STEPS"));
  const double steps = setting("STEPS", 1000), calls = setting("CALLS");
  while (state.KeepRunning()) {
    spin(steps);
    for (int call = 0; call < calls; ++call) benchmark::DoNotOptimize(getppid());
  }
}

void unreliable(benchmark::State& state) {
  const std::string fate = std::getenv("FATE") != nullptr ? std::getenv("FATE") : "";
  if (fate == "crash") std::abort();
  if (fate == "hang") pause();
  if (fate == "error") state.SkipWithError("no disk");
  while (state.KeepRunning()) state.SetIterationTime(1e-4);
}

void fills_a_cache(benchmark::State& state) {
  static bool is_filled = false;
  while (state.KeepRunning()) {
    state.SetIterationTime(is_filled ? 1e-7 : setting("COLD"));
    is_filled = true;
  }
}

void add_awkward_ones() {
  add("-dash first", 1e-4);
  add("ends in...", 2e-4);
  add("sort_mean", 3e-4);
  add("caf\xc3\xa9 \"quoted\"", 4e-4);
  add("DISABLED_off", 1e-4);
  add("ranged", 5e-4)->ArgName("n")->Range(8, 64);
  add("repeated", 6e-4)->Repetitions(2)->ReportAggregatesOnly();
  add("once", 1e-4, 1e-3)->Iterations(1);
  add("threaded", 8e-4)->Threads(2);
}

// Before and after the list, as a program's log would.
void chatter(const char* end) {
  const long lines = static_cast<long>(setting("CHATTER"));
  for (long line = 0; line < lines; ++line)
    std::cout << "pid " << getpid() << " row " << line << '\n';
  if (lines > 0) std::cout << "steady/manual_time\n" << end;
}

}  // namespace

int main(int argc, char** argv) {
  std::cout << "loading the data" << std::endl;
  usleep(static_cast<useconds_t>(setting("START_MS") * 1000));
  add("steady", 1e-4);
  add("steady<a|b>[1.5] (x+y)* $HOME 'q' \\d{2}", 1e-4 * setting("FACTOR", 1));
  add("twin", 1e-4);
  add("twin", 2e-4 * setting("TWIN", 1));
  add("lazy", 1e-4 * setting("LAZY", 1), setting("FIRST"));
  if (const char* name = std::getenv("EXTRA")) add(name, 1e-4);
  benchmark::RegisterBenchmark("unreliable", unreliable)->UseManualTime();
  benchmark::RegisterBenchmark("real_work", real_work)->Arg(8);
  if (setting("ODD_ONES") != 0) {
    benchmark::RegisterBenchmark("counted", real_work)->Iterations(50);
    add("emptied", 1e-13)->Iterations(10);
  }
  if (setting("AWKWARD") != 0) add_awkward_ones();
  if (setting("COLD") != 0) benchmark::RegisterBenchmark("cold", fills_a_cache)->UseManualTime();
  if (const char* path = std::getenv("DATA")) {
    double seconds = 0;
    if (!(std::ifstream(path) >> seconds)) return 1;
    add("data", seconds);
  }

  const std::string kind = std::getenv("MAIN") != nullptr ? std::getenv("MAIN") : "";
  if (kind == "no_flags" && argc > 1) return 2;
  benchmark::Initialize(&argc, argv);
  if (kind != "lenient" && benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  chatter("starting... ");
  benchmark::ConsoleReporter screen, file;
  const std::size_t count = kind == "own_reporter"
                                ? benchmark::RunSpecifiedBenchmarks(&screen, &file)
                            : kind == "own_filter" ? benchmark::RunSpecifiedBenchmarks("twin")
                                                   : benchmark::RunSpecifiedBenchmarks();
  chatter(count > 0 ? "all done\n" : "");
}
