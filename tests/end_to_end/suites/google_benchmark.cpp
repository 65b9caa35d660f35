// Most times here are made up, so that verdicts do not depend on the machine. Each side's
// variables say what has changed.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <cstdlib>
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
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
}
