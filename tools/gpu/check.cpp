// Runs every GPU case through slowdiff, judges the reports, and prints one table.
// usage: gpu_check BUILD_FOLDER ROOT_FOLDER RESULTS_FOLDER [--small] [--resume] [PART...]

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "support/error.hpp"
#include "tools/gpu/session.hpp"

namespace slowdiff::gpu_check {
namespace {

constexpr int usage_or_no_gpu = 2;

struct Part {
  std::string name;
  void (*check)(Session& session);
};

const std::vector<Part>& parts() {
  static const std::vector<Part> all{
      {"main", check_main_job},
      {"built-ins", [](Session& session) { check_steps(session, "built-ins"); }},
      {"edges", [](Session& session) { check_steps(session, "edges"); }},
      {"pytorch", check_pytorch},
      {"faults", check_kernel_faults},
      {"pytorch-faults", check_pytorch_faults},
      {"solvers", check_solvers},
      {"sensitivity", [](Session& session) { check_trials(session, 1.02); }},
      {"false-alarms", [](Session& session) { check_trials(session, 1); }},
      {"nvbench", check_nvbench}};
  return all;
}

// Without persistence mode the driver starts afresh, for seconds, in every process that is alone.
void keep_driver_started() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (void* init = driver ? dlsym(driver, "cuInit") : nullptr) {
    reinterpret_cast<int (*)(unsigned)>(init)(0);
  }
}

int check(Settings settings, Arguments chosen) {
  settings.small = std::erase(chosen, "--small") > 0;
  settings.resumes = std::erase(chosen, "--resume") > 0;
  Arguments names;
  for (const Part& part : parts()) names.push_back(part.name);
  for (const std::string& name : chosen) {
    if (std::ranges::count(names, name) > 0) continue;
    throw std::invalid_argument(fmt::format("--part {}: {}", name, suggest(name, names)));
  }

  keep_driver_started();
  Session session(std::move(settings));
  if (!session.find_gpu()) {
    fmt::print(stderr, "gpu-check: nothing was checked, because no GPU works here:\n{}",
               session.output());
    return usage_or_no_gpu;
  }
  for (const Part& part : parts()) {
    if (!chosen.empty() && std::ranges::count(chosen, part.name) == 0) continue;
    session.begin_part(part.name);
    part.check(session);
  }
  session.print();
  return session.has_failed() ? 1 : 0;
}

}  // namespace
}  // namespace slowdiff::gpu_check

int main(int count, char** arguments) {
  using namespace slowdiff::gpu_check;
  using std::filesystem::absolute;
  try {
    if (count < 4) throw std::invalid_argument("run it as ./dev gpu-check");
    return check({absolute(arguments[1]), absolute(arguments[2]), absolute(arguments[3])},
                 {arguments + 4, arguments + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpu-check: {}\n", error.what());
    return usage_or_no_gpu;
  }
}
