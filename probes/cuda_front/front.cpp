// In the wheel, a copy of this stands in the place of each CUDA module. It loads NVIDIA's
// libraries, and then the module of its own name that was built for their version, from cuda12/ or
// cuda13/.
#include <dlfcn.h>

#include <string>
#include <vector>

#include "probes/cuda_front/libraries.hpp"
#include "probes/process/clock.hpp"
#include "probes/tracing/spool/spool.hpp"

namespace slowdiff::cuda_front {
namespace {

std::vector<Library> needs_of(const std::string& module) {
  if (module == "trace_cupti.so") return {{"cupti", "cuda_cupti"}};
  if (module != "solvers_cuda.so") return {runtime};
  return {runtime, {"cublas", "cublas"}, {"cusolver", "cusolver", 1}};
}

struct Opened {
  void* module = nullptr;
  std::string failure;
};

std::string prefix_of(const std::string& module_folder) {
  return module_folder + "/../..";
}

Opened open_for(int version, const std::string& folder, const std::string& module) {
  for (const Library& library : needs_of(module)) {
    std::string failure = load(library, version, prefix_of(folder));
    if (!failure.empty()) return {.failure = std::move(failure)};
  }
  const std::string path = folder + "/cuda" + std::to_string(version) + "/" + module;
  void* opened = dlopen(path.c_str(), RTLD_NOW);
  return {opened, opened == nullptr ? dlerror() : ""};
}

Opened open_real_module() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&open_real_module), &self);
  const std::string path = self.dli_fname;
  const std::size_t slash = path.rfind('/');
  const std::string folder = path.substr(0, slash);
  const auto versions = [&] { return versions_to_try(prefix_of(folder)); };
  std::string failures;
  for (const int version : versions()) {
    Opened opened = open_for(version, folder, path.substr(slash + 1));
    if (opened.module != nullptr) return opened;
    failures += opened.failure + "; ";
    // Its runtime is loaded for good, and would serve the other version's module too.
    if (versions().size() == 1) break;
  }
  return {.failure = failures + "install slowdiff's extra [cu" +
                     std::to_string(versions().front()) + "] with pip, or set CUDA_HOME"};
}

const Opened& real_module() {
  static const Opened opened = open_real_module();
  return opened;
}

}  // namespace
}  // namespace slowdiff::cuda_front

extern "C" [[gnu::visibility("default")]] void* slowdiff_real_module(const char** failure) {
  const auto& opened = slowdiff::cuda_front::real_module();
  *failure = opened.failure.c_str();
  return opened.module;
}

extern "C" [[gnu::visibility("default")]] int InitializeInjection() noexcept {
  using namespace slowdiff;
  const auto& opened = cuda_front::real_module();
  if (opened.module != nullptr) {
    return reinterpret_cast<int (*)()>(dlsym(opened.module, "InitializeInjection"))();
  }
  [[maybe_unused]] static const bool is_reported = [&] {
    if (!spool::open(RecordKind::cupti_opened)) return false;
    spool::append({.kind = RecordKind::problem}, opened.failure);
    spool::append({.kind = RecordKind::finished, .start_ns = monotonic_ns()});
    return true;
  }();
  return 1;
}
