#include "app/workers/native/round.hpp"

#include <doctest/doctest.h>

#include <string>

namespace slowdiff {
namespace {

// Both the workload and the device, so that their steps land in one log. Each step moves the clock
// by a power of ten of its own, so that a time shows which steps it covers.
struct Recorder final : Device {
  std::string log;
  std::uint64_t clock_ns = 0;

  const char* step(const char* name, std::uint64_t ns) {
    log += std::string(name) + " ";
    clock_ns += ns;
    return nullptr;
  }

  void reset(std::uint64_t) { step("reset", 1000); }
  void run(std::uint64_t) { step("run", 1); }
  void wait() { step("wait", 10); }
  void begin() { step("begin", 1000); }
  void end(std::uint64_t) { step("end", 1000); }
  std::uint64_t now() const { return clock_ns; }
  static void check(const char*) {}

  DeviceState open(const char**) override { return DeviceState::ready; }
  void describe(Describe) override {}
  void* stream() override { return nullptr; }
  const char* flush_l2() override { return step("flush", 1000); }
  const char* record_start() override { return step("start", 0); }
  const char* record_stop() override { return step("stop", 0); }
  const char* synchronize() override { return step("sync", 100); }
  const char* elapsed(double* seconds) override {
    *seconds = 7;
    return nullptr;
  }
  const char* throttling() override { return nullptr; }
};

TEST_CASE("a GPU round restores, flushes and synchronises before the clock starts") {
  Recorder recorder;
  const Sample sample = time_round(recorder, &recorder, true, 1);
  CHECK(recorder.log == "reset flush sync begin start run stop wait sync end ");
  CHECK(sample.launch * 1e9 == doctest::Approx(1));
  CHECK(sample.wall * 1e9 == doctest::Approx(111));
  CHECK(sample.gpu == 7);
}

TEST_CASE("a CPU round times run and wait alone") {
  Recorder recorder;
  const Sample sample = time_round(recorder, nullptr, true, 1);
  CHECK(recorder.log == "reset begin run wait end ");
  CHECK(sample.wall * 1e9 == doctest::Approx(11));
  CHECK(sample.launch == 0);
}

}  // namespace
}  // namespace slowdiff
