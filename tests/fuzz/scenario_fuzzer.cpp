// Any text must be refused with an InputError, or else give a plan. Nothing is run.

#include <cstdint>

#include "scenarios/plan.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  try {
    const Value scenario = parse_json({reinterpret_cast<const char*>(data), size}, "fuzz.json");
    plan_json(scenario, "fuzz.json", {.full = size % 2 == 1});
  } catch (const InputError&) {
  }
  return 0;
}
