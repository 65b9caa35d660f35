// Runs one built-in kernel or plugin, loaded as a module.

#include <dlfcn.h>
#include <fcntl.h>

#include <algorithm>
#include <limits>

#include "app/workers/native/host.hpp"
#include "app/workers/native/module.hpp"
#include "app/workers/native/round.hpp"
#include "app/workers/protocol/compute_reference.hpp"
#include "app/workers/protocol/serve.hpp"
#include "probes/process/clock.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

// Running totals of this process and of the children that it has reaped.
class Meter {
 public:
  void start() {
    add_scaled(total_, slow_counts(), -1);
    total_.own_cpu -= clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    total_.cpu -= clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
  }

  void stop() {
    total_.cpu += clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    total_.own_cpu += clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    add_scaled(total_, slow_counts(), 1);
  }

  Sample take() { return std::exchange(total_, {}); }

 private:
  Sample slow_counts() const {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    Sample counts = sample_of(usage);
    counts.cpu = counts.user + counts.system;
    getrusage(RUSAGE_SELF, &usage);
    add_scaled(counts, sample_of(usage), 1);
    counts.run_queue = read_schedstat(schedstat_.get()).ready_seconds();
    return counts;
  }

  Descriptor schedstat_{open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)};
  Sample total_;
};

const slowdiff_workload& load_workload(const std::string& module, const std::string& name) {
  const auto [library, failure] = open_module(module);
  if (library == nullptr) throw Refusal{"fail", "cannot load " + failure};
  void* entry = dlsym(library, "slowdiff_plugin");
  if (entry == nullptr) {
    throw Refusal{"fail", module + " does not export slowdiff_plugin; see <slowdiff/plugin.h>"};
  }
  const auto* workload = reinterpret_cast<decltype(&slowdiff_plugin)>(entry)(name.c_str());
  if (workload == nullptr) throw Refusal{"fail", module + " has no workload named " + name};
  if (workload->version < 1 || workload->version > SLOWDIFF_PLUGIN_VERSION) {
    throw Refusal{"fail", module + " is for plugin version " + std::to_string(workload->version) +
                              ", and this slowdiff knows up to " +
                              std::to_string(SLOWDIFF_PLUGIN_VERSION) +
                              "; set .version = SLOWDIFF_PLUGIN_VERSION, or upgrade slowdiff"};
  }
  if (workload->run == nullptr) throw Refusal{"fail", module + " has no run function"};
  return *workload;
}

class NativeWorker final : public RequestHandler {
 public:
  void configure(const Message& request) override {
    const std::string& verb = request[0];
    if (verb == "param") {
      host_.params[request.at(1)] = {
          request.at(2), request.size() > 3 ? std::optional(number_at(request, 3)) : std::nullopt};
    }
    if (verb == "module") module_ = request;
    if (verb == "device_module") host_.device_module = request.at(1);
    if (verb == "free_memory") host_.free_memory_bytes = std::stoull(request.at(1));
    if (verb == "flush_l2") flush_l2_ = true;
  }

  void start() override {
    // With no workload, the question is only whether a GPU works.
    if (module_.empty()) {
      open_device(host_.device_module);
      return;
    }
    const double started = monotonic_seconds();
    workload_ = &load_workload(module_.at(1), module_.at(2));
    const slowdiff_host* functions = bind_host(host_);
    if (workload_->setup != nullptr) expect(workload_->setup(functions, &state_), "setup");
    reply({"setup", number_word(monotonic_seconds() - started)});
    if (host_.device != nullptr && flush_l2_) {
      host_.calls_per_reset = 1;
    } else if (workload_->reset == nullptr) {
      host_.calls_per_reset = std::numeric_limits<std::uint64_t>::max();
    }
  }

  Sample measure(std::uint64_t calls, const RegionMarks& marks) override {
    marks_ = &marks;
    Sample sample{.reference = time_compute_reference() / 2};
    while (calls > 0) {
      const std::uint64_t now = std::min(calls, host_.calls_per_reset);
      add_scaled(sample, time_round(*this, host_.device, flush_l2_, now), 1);
      calls -= now;
    }
    add_scaled(sample, meter_.take(), 1);
    sample.reference += time_compute_reference() / 2;
    return sample;
  }

  void rehearse(std::uint64_t calls, const RegionMarks& marks) override {
    is_rehearsing_ = true;
    measure(calls, marks);
  }

  void after_samples() override {
    const char* reason = host_.device != nullptr ? host_.device->throttling() : nullptr;
    if (reason != nullptr) reply({"note", std::string("the GPU was throttled: ") + reason});
  }

  void finish() override {
    if (workload_->verify != nullptr) expect(workload_->verify(state_), "verify");
    for (const auto& [name, value] : host_.counters) reply({"counter", name, number_word(value)});
    tear_down();
  }

  void tear_down() {
    const slowdiff_workload* workload = std::exchange(workload_, nullptr);
    if (workload != nullptr && workload->teardown != nullptr) workload->teardown(state_);
  }

  // The steps of time_round.
  void reset(std::uint64_t calls) {
    if (workload_->reset != nullptr) expect(workload_->reset(state_, calls), "reset");
  }
  void run(std::uint64_t calls) {
    if (!is_rehearsing_) expect(workload_->run(state_, calls), "run");
  }
  void wait() {
    if (workload_->wait != nullptr) expect(workload_->wait(state_), "wait");
  }
  void begin() { marks_->begin ? marks_->begin() : meter_.start(); }
  void end(std::uint64_t calls) { marks_->end ? marks_->end(calls) : meter_.stop(); }
  static std::uint64_t now() { return monotonic_ns(); }
  static void check(const char* error) {
    if (error != nullptr) throw Refusal{"fail", error};
  }

 private:
  void expect(int status, const char* step) const {
    if (host_.refusal) throw Refusal(*host_.refusal);
    if (status == SLOWDIFF_OK) return;
    throw Refusal{status == SLOWDIFF_SKIPPED ? "skip" : "fail",
                  std::string(step) + " returned " + std::to_string(status)};
  }

  HostState host_;
  Message module_;
  bool flush_l2_ = false, is_rehearsing_ = false;
  const slowdiff_workload* workload_ = nullptr;
  void* state_ = nullptr;
  const RegionMarks* marks_ = nullptr;
  Meter meter_;
};

}  // namespace
}  // namespace slowdiff

int main() {
  slowdiff::NativeWorker worker;
  const int status = slowdiff::serve(worker);
  if (status == 0) worker.tear_down();
  return status;
}
