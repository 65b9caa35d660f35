#include "kernels/common/workload.hpp"

#include <algorithm>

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
  const std::string value(text(name));
  const auto* found = std::find(names.begin(), names.end(), value);
  if (found != names.end()) return found - names.begin();

  std::string known;
  for (const char* each : names) known.append(known.empty() ? "" : ", ").append(each);
  throw Skip(std::string(name) + "=" + value + " does not run on this device; use " + known);
}

const char* Host::declared(const char* name) const {
  if (host_->text(name) != nullptr) return name;
  throw std::invalid_argument(std::string(name) + " has no default in parameters.json");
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

int detail::set_up(MakeWorkload* make, const slowdiff_host* host, void** state) {
  return guarded(host, [&] { *state = new State{host, make(Host(host))}; });
}

slowdiff_workload detail::steps(Setup setup, bool resets) {
  return {
      .version = SLOWDIFF_PLUGIN_VERSION,
      .setup = setup,
      .reset = resets ? &call<&Workload::reset, std::uint64_t> : nullptr,
      .run = call<&Workload::run, std::uint64_t>,
      .wait = call<&Workload::wait>,
      .verify = call<&Workload::verify>,
      .teardown = [](void* state) { delete static_cast<State*>(state); },
  };
}

}  // namespace slowdiff::kernels
