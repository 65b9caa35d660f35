#include "kernels/common/workload.hpp"

#include <algorithm>
#include <cmath>

namespace slowdiff::kernels {
namespace {

// The host has refused something, and knows the reason already.
struct Refused {
  int status;
};

struct State {
  const slowdiff_host* host;
  std::unique_ptr<Workload> workload;
};

template <class Step>
int guarded(const slowdiff_host* host, Step step) {
  try {
    step();
    return SLOWDIFF_OK;
  } catch (const Refused& refused) {
    return refused.status;
  } catch (const Skip& skip) {
    return host->skip(skip.what());
  } catch (const std::bad_alloc&) {
    return host->fail("out of memory");
  } catch (const std::exception& error) {
    return host->fail(error.what());
  }
}

template <auto step, class... Arguments>
int call(void* opaque, Arguments... arguments) {
  const State& state = *static_cast<State*>(opaque);
  return guarded(state.host, [&] { (*state.workload.*step)(arguments...); });
}

}  // namespace

std::size_t Host::index_of_choice(const char* name,
                                  std::initializer_list<const char*> names) const {
  const char* value = host_->text(name);
  if (value == nullptr) return 0;
  const auto* found = std::find(names.begin(), names.end(), std::string_view(value));
  if (found != names.end()) return found - names.begin();

  std::string known;
  for (const char* each : names) known.append(known.empty() ? "" : ", ").append(each);
  throw Skip(std::string(name) + "=" + value + " does not run on this device; use " + known);
}

std::string_view Host::choice(const char* name, std::initializer_list<const char*> names) const {
  return names.begin()[index_of_choice(name, names)];
}

std::uint64_t Host::count(const char* name, std::uint64_t fallback, std::uint64_t least) const {
  const double value = host_->number(name, static_cast<double>(fallback));
  if (value < static_cast<double>(least) || value > 0x1p53 || value != std::floor(value)) {
    throw std::invalid_argument(std::string(name) + " must be a whole number from " +
                                std::to_string(least) + " to 2^53");
  }
  return static_cast<std::uint64_t>(value);
}

double Host::fraction(const char* name) const {
  const double value = host_->number(name, 0);
  if (value >= 0 && value <= 1) return value;
  throw std::invalid_argument(std::string(name) + " must be between 0 and 1");
}

void Host::refuse_pinned_memory() const {
  choice("host_memory", {"pageable"});
}

void Host::need_memory(double bytes) const {
  const int status = host_->need_memory(static_cast<std::uint64_t>(std::min(bytes, 0x1p63)));
  if (status != SLOWDIFF_OK) throw Refused{status};
}

void* Host::cuda_stream() const {
  void* stream = host_->cuda_stream();
  if (stream == nullptr) throw Refused{SLOWDIFF_SKIPPED};
  return stream;
}

int detail::set_up(MakeWorkload make, const slowdiff_host* host, void** state) {
  return guarded(host, [&] { *state = new State{host, make(Host(host))}; });
}

slowdiff_workload detail::steps(Setup setup, Resets resets) {
  return {
      .version = SLOWDIFF_PLUGIN_VERSION,
      .setup = setup,
      .reset = resets == Resets::yes ? &call<&Workload::reset, std::uint64_t> : nullptr,
      .run = call<&Workload::run, std::uint64_t>,
      .wait = call<&Workload::wait>,
      .verify = call<&Workload::verify>,
      .teardown = [](void* state) { delete static_cast<State*>(state); },
  };
}

}  // namespace slowdiff::kernels
