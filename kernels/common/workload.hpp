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

  // Parameters come checked and with their defaults, as the built-in's parameters.json declares.
  std::string_view text(const char* name) const { return host_->text(declared(name)); }
  double number(const char* name) const { return host_->number(declared(name), 0); }
  std::uint64_t count(const char* name) const { return static_cast<std::uint64_t>(number(name)); }
  // Skips the case unless the value is one of `names`, and gives the enum's value at that position.
  template <class Enum = std::size_t>
  Enum choice(const char* name, std::initializer_list<const char*> names) const {
    return static_cast<Enum>(index_of_choice(name, names));
  }

  // A double, so that a product of sizes cannot wrap.
  void need_memory(double bytes) const;
  // The cudaStream_t to launch on. Skips the case where no GPU works.
  void* cuda_stream() const;

  // For calls that cannot refuse: `host->set_work("bytes", 100)`.
  const slowdiff_host* operator->() const { return host_; }

 private:
  const char* declared(const char* name) const;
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

// Each built-in defines FOLDER::make_cpu and FOLDER::make_cuda, which kernels/builtins.hpp
// declares.
using MakeWorkload = std::unique_ptr<Workload>(Host);

namespace detail {
using Setup = int (*)(const slowdiff_host*, void**);
int set_up(MakeWorkload* make, const slowdiff_host* host, void** state);
slowdiff_workload steps(Setup setup, bool resets);
}  // namespace detail

// What slowdiff_plugin returns for the workloads that `make` creates.
template <MakeWorkload* make, bool resets>
const slowdiff_workload* plugin_for() {
  static const slowdiff_workload table = detail::steps(
      [](const slowdiff_host* host, void** state) { return detail::set_up(make, host, state); },
      resets);
  return &table;
}

}  // namespace slowdiff::kernels
