// The plugin interface in C++: a workload is a class, and an exception fails or skips its case.
#pragma once

#include <slowdiff/plugin.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace slowdiff::kernels {

// Skips the case. Any other exception fails it.
struct Skip : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What slowdiff offers a workload. Calls that can refuse do so by throwing.
class Host {
 public:
  explicit Host(const slowdiff_host* host) : host_(host) {}

  // The parameter's value, which must be one of `names`. The first is the default.
  std::string_view choice(const char* name, std::initializer_list<const char*> names) const;
  // The same for an enum whose values are in the order of `names`.
  template <class Enum>
  Enum choice(const char* name, std::initializer_list<const char*> names) const {
    return static_cast<Enum>(index_of_choice(name, names));
  }
  // A whole number of at least `least`.
  std::uint64_t count(const char* name, std::uint64_t fallback, std::uint64_t least = 1) const;
  double fraction(const char* name) const;
  // Skips a CPU case that asks for pinned memory.
  void refuse_pinned_memory() const;

  // A double, so that a product of sizes cannot wrap.
  void need_memory(double bytes) const;
  // The cudaStream_t to launch on. Skips the case where no GPU works.
  void* cuda_stream() const;

  // For calls that cannot refuse: `host->set_work("bytes", 100)`.
  const slowdiff_host* operator->() const { return host_; }

 private:
  std::size_t index_of_choice(const char* name, std::initializer_list<const char*> names) const;

  const slowdiff_host* host_;
};

// Set-up is the constructor. The steps are those of slowdiff_workload.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  virtual void reset(std::uint64_t /*calls*/) {}
  virtual void run(std::uint64_t calls) = 0;
  virtual void wait() {}
  virtual void verify() = 0;
};

// The loop for Workload::run. It inlines, and the compiler may neither merge nor drop calls.
template <class Call>
inline void repeat(std::uint64_t calls, Call call) {
  for (; calls != 0; --calls) {
    call();
    asm volatile("" ::: "memory");
  }
}

using MakeWorkload = std::unique_ptr<Workload> (*)(Host);

// Whether slowdiff is to call Workload::reset.
enum class Resets : bool { no, yes };

namespace detail {
using Setup = int (*)(const slowdiff_host*, void**);
int set_up(MakeWorkload make, const slowdiff_host* host, void** state);
slowdiff_workload steps(Setup setup, Resets resets);
}  // namespace detail

// What slowdiff_plugin returns for the workloads that `make` creates.
template <MakeWorkload make, Resets resets = Resets::no>
const slowdiff_workload* plugin_for() {
  static const slowdiff_workload table = detail::steps(
      [](const slowdiff_host* host, void** state) { return detail::set_up(make, host, state); },
      resets);
  return &table;
}

}  // namespace slowdiff::kernels
