// The shipped modules, driven through the plugin interface.
#include <dlfcn.h>
#include <doctest/doctest.h>
#include <sched.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "tests/kernels/fake_host.hpp"

using slowdiff::kernels::FakeHost;

namespace {

// One workload's life. Each step gives "ok", "failed: REASON" or "skipped: REASON".
class Life {
 public:
  Life(const std::string& kernel, FakeHost::Params params) : host(kernel, std::move(params)) {
    sched_getaffinity(0, sizeof affinity_, &affinity_);
    void* module = dlopen(
        (MODULE_DIR "/" + slowdiff::kernel_catalogue().at(kernel).module + "_cpu.so").c_str(),
        RTLD_NOW);
    REQUIRE(module != nullptr);
    steps_ = reinterpret_cast<decltype(&slowdiff_plugin)>(dlsym(module, "slowdiff_plugin"))(
        kernel.c_str());
    status_ = steps_->setup(host.table(), &state_);
  }

  ~Life() {
    if (state_ != nullptr) steps_->teardown(state_);
    sched_setaffinity(0, sizeof affinity_, &affinity_);
  }

  std::string run(std::uint64_t calls) {
    if (steps_->reset != nullptr) {
      calls = std::min(calls, host.calls_per_reset);
      step(steps_->reset, calls);
    }
    step(steps_->run, calls);
    return step(steps_->wait);
  }

  std::string verify() { return step(steps_->verify); }

  std::string outcome() {
    run(1);
    run(3);
    return verify();
  }

  FakeHost host;

 private:
  template <class... Arguments>
  std::string step(int (*function)(void*, Arguments...), Arguments... arguments) {
    if (status_ == SLOWDIFF_OK) status_ = function(state_, arguments...);
    if (status_ == SLOWDIFF_OK) return "ok";
    return (status_ == SLOWDIFF_FAILED ? "failed: " : "skipped: ") + host.reason;
  }

  const slowdiff_workload* steps_;
  void* state_ = nullptr;
  int status_;
  cpu_set_t affinity_;
};

std::string outcome(const std::string& kernel, FakeHost::Params params) {
  return Life(kernel, std::move(params)).outcome();
}

// A window of 16 KiB that begins `before` elements ahead of `element`.
FakeHost::Params window_at(std::uint64_t element, std::uint64_t before, FakeHost::Params params) {
  params.insert({{"start", std::to_string(element - before)}, {"window", "16384"}});
  return params;
}

}  // namespace

TEST_CASE("serialize returns the object by every method") {
  for (const char* method : {"per_element", "bulk", "zero_copy"}) {
    for (const char* object : {"string", "nested"}) {
      for (const char* bytes : {"1", "20011"}) {
        CHECK(outcome("serialize", {{"method", method}, {"object", object}, {"bytes", bytes}}) ==
              "ok");
      }
    }
  }
}

TEST_CASE("huge-tensor is right across every boundary") {
  for (const char* op : {"gather", "shuffle", "embedding"}) {
    for (const char* layout : {"single", "chunked", "concatenated"}) {
      for (const char* dtype : {"f32", "i64"}) {
        for (int power = 28; power <= 32; ++power) {
          const FakeHost::Params params{{"op", op}, {"layout", layout}, {"dtype", dtype}};
          CHECK(outcome("huge-tensor", window_at(1ULL << power, 1000, params)) == "ok");
        }
      }
    }
    CHECK(outcome("huge-tensor", window_at(0, 0, {{"op", op}, {"duplicates", "0.5"}})) == "ok");
    CHECK(outcome("huge-tensor", window_at(0, 0, {{"op", op}, {"width", "1"}})) == "ok");
  }
}

TEST_CASE("32-bit offsets go wrong from byte 2^32 on, except in chunks") {
  for (const char* op : {"gather", "shuffle", "embedding"}) {
    for (const auto& [dtype, first_wrong] : {std::pair{"f32", 1ULL << 30}, {"i64", 1ULL << 29}}) {
      FakeHost::Params params{{"op", op}, {"dtype", dtype}, {"offsets", "32"}};
      for (const char* layout : {"single", "concatenated"}) {
        params["layout"] = layout;
        CHECK(outcome("huge-tensor", window_at(first_wrong, 4096, params)) == "ok");
        CHECK(outcome("huge-tensor", window_at(first_wrong, 1000, params))
                  .starts_with("failed: wrong result: the first wrong element is " +
                               std::to_string(first_wrong) + ", at byte 4294967296: 0 instead"));
      }
      params["layout"] = "chunked";
      CHECK(outcome("huge-tensor", window_at(first_wrong, 1000, params)) == "ok");
    }
  }
}

TEST_CASE("dataloader delivers each batch by every transport, and leaves no child") {
  for (const char* transport : {"inline", "pipe", "fd_per_tensor", "shared_ring"}) {
    for (const char* workers : {"1", "3", "9"}) {
      CHECK(outcome("dataloader", {{"transport", transport},
                                   {"workers", workers},
                                   {"tensors", "7"},
                                   {"tensor_bytes", "70001"}}) == "ok");
    }
  }
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

TEST_CASE("dataloader fails, and does not hang, when its worker dies") {
  for (const char* transport : {"pipe", "fd_per_tensor", "shared_ring"}) {
    Life life("dataloader", {{"transport", transport}, {"tensors", "2"}});
    pid_t worker = 0;
    if (!(std::ifstream("/proc/thread-self/children") >> worker)) {
      MESSAGE("skipped: this kernel does not list a process's children");
      return;
    }
    kill(worker, SIGKILL);
    CHECK(life.run(1) == "failed: a dataloader worker died");
  }
}

TEST_CASE("tcpstore keeps what is set, however it is sent") {
  for (const char* op : {"set", "get", "multi_set"}) {
    CHECK(outcome("tcpstore", {{"op", op}, {"send", "per_field"}}) == "ok");
    for (const char* buffer : {"1", "100", "1440"}) {
      CHECK(outcome("tcpstore", {{"op", op}, {"send", "buffered"}, {"buffer", buffer}}) == "ok");
    }
  }
}

TEST_CASE("the two ends are placed within the allowed CPUs") {
  const Life together("tcpstore", {});
  CHECK(together.host.environment.at("placement") == "both ends on one CPU");
  // This thread is now held to one CPU.
  CHECK(outcome("tcpstore", {{"placement", "apart"}}) ==
        "skipped: placement=apart needs two CPUs, and only one is allowed");
}

TEST_CASE("gesv solves by both methods, on any number of threads") {
  for (const char* method : {"lapack", "batched"}) {
    for (const char* dtype : {"f32", "f64"}) {
      for (const char* threads : {"1", "3"}) {
        FakeHost::Params params{{"method", method},
                                {"dtype", dtype},
                                {"threads", threads},
                                {"n", "9"},
                                {"batch", "37"}};
        CHECK(outcome("gesv", params) == "ok");
        params["matrix"] = "singular";
        CHECK(outcome("gesv", params) == "failed: matrix 36 is singular: pivot 9 is zero");
      }
    }
  }
}

TEST_CASE("gesv names its BLAS and its work") {
  const Life life("gesv", {{"n", "3"}, {"batch", "2"}});
  CHECK(life.host.environment.at("blas.library").starts_with("OpenBLAS 0."));
  CHECK_FALSE(life.host.environment.at("blas.kernel").empty());
  CHECK(life.host.environment.at("blas.threads") == "1");
  CHECK(life.host.work.at("flop") == 72);
}

TEST_CASE("overhead runs") {
  CHECK(outcome("overhead", {{"op", "empty"}}) == "ok");
  CHECK(outcome("overhead", {{"op", "add"}, {"elements", "1003"}}) == "ok");
}

TEST_CASE("verification fails where the work was not done") {
  const std::pair<const char*, FakeHost::Params> cases[] = {
      {"serialize", {{"bytes", "100"}}},
      {"huge-tensor", window_at(0, 0, {{"op", "gather"}})},
      {"huge-tensor", window_at(0, 0, {{"op", "shuffle"}})},
      {"dataloader", {}},
      {"tcpstore", {}},
      {"gesv", {{"method", "lapack"}}},
      {"gesv", {{"method", "batched"}}},
      {"overhead", {{"op", "add"}}}};
  for (const auto& [kernel, params] : cases) {
    CHECK(Life(kernel, params).verify().starts_with("failed: wrong result"));
  }
}

TEST_CASE("what cannot run is skipped with the reason") {
  CHECK(outcome("serialize", {{"bytes", "1e12"}}) == "skipped: too large");
  CHECK(outcome("huge-tensor", {{"resident", "all"}}) == "skipped: too large");
  CHECK(outcome("dataloader", {{"tensors", "4e15"}, {"tensor_bytes", "4e15"}}) ==
        "skipped: too large");
  CHECK(outcome("gesv", {{"n", "4294967296"}}) == "skipped: too large");
  CHECK(outcome("gesv", {{"n", "10000"}, {"method", "batched"}}) == "skipped: too large");
  CHECK(outcome("overhead", {{"op", "add"}, {"elements", "1e9"}}) == "skipped: too large");

  CHECK(outcome("gesv", {{"method", "warp"}}) ==
        "skipped: method=warp does not run on this device; use lapack, batched");
  CHECK(outcome("serialize", {{"host_memory", "pinned"}}).starts_with("skipped: host_memory"));
  CHECK(outcome("dataloader", {{"transport", "pipe"}, {"workers", "0"}}).starts_with("skipped"));
  CHECK(outcome("huge-tensor", {{"window", "179"}}).starts_with("skipped: the window is smaller"));
}
