// Any text must be refused with an InputError, or else give a plan, as a scenario and as a
// slowdiff.json. Nothing is run.

#include <cstdint>

#include "scenarios/plan.hpp"
#include "scenarios/project_file.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  try {
    const Value scenario = parse_json({reinterpret_cast<const char*>(data), size}, "fuzz.json");
    plan_json(scenario, "fuzz.json", {.full = size % 2 == 1});
  } catch (const InputError&) {
  }
  try {
    const std::string text(reinterpret_cast<const char*>(data), size);
    const auto project = read_project("/slowdiff.json", [&](const std::string&) { return text; });
    if (project) plan_files(project->scenarios, {});
  } catch (const InputError&) {
  }
  return 0;
}
