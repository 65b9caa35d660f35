#include "app/doctor/doctor.hpp"

#include <fmt/core.h>

#include <array>

#include "app/doctor/checks.hpp"
#include "reports/render/outline/table.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

struct Look {
  const char* status;
  const char* mark;
  Tone tone;
};

const Look& look_of(Health health) {
  static constexpr std::array looks{
      Look{"ok", "ok", Tone::good}, Look{"warning", "warn", Tone::warning},
      Look{"unavailable", "no", Tone::bad}, Look{"unknown", "?", Tone::quiet}};
  return looks[static_cast<std::size_t>(health)];
}

std::string section(const char* title, const std::vector<Check>& checks, const Terminal& terminal) {
  std::vector<Line> lines;
  for (const Check& check : checks) {
    const Look& look = look_of(check.health);
    lines.push_back({check.detail, look.tone, fmt::format("{:4} {:13}", look.mark, check.name)});
    if (!check.remedy.empty())
      lines.push_back({check.remedy, Tone::quiet, fmt::format("{:>18}", "fix:")});
  }
  return "\n" + paint(title, Tone::strong, terminal) + "\n" + format_lines(lines, terminal, 2);
}

std::string machine_line(Environment facts) {
  const std::string cpus = facts["cpu.count"].empty() ? "" : facts["cpu.count"] + " CPUs";
  return join({facts["cpu.model"], cpus, facts["cpu.simd"], facts["os.kernel"]}, ", ");
}

}  // namespace

std::string doctor_table(const Examination& found, const Terminal& terminal) {
  return format_lines({{machine_line(found.environment)}}, terminal) +
         section("What works", ability_checks(found), terminal) +
         section("What adds noise", noise_checks(found), terminal);
}

std::string doctor_json(const Examination& found) {
  Value checks = Value::array();
  for (const auto& group : {ability_checks(found), noise_checks(found)}) {
    for (const Check& check : group) {
      Value entry = Value::object();
      entry.set("name", check.name).set("status", look_of(check.health).status);
      entry.set("detail", check.detail);
      if (!check.remedy.empty()) entry.set("mend", check.remedy);
      checks.push(std::move(entry));
    }
  }
  Value environment = Value::object();
  for (const auto& [key, value] : found.environment) environment.set(key, value);
  Value document = Value::object();
  document.set("format", "slowdiff.doctor").set("version", 1).set("gpu", found.gpu.state);
  return write_json(document.set("checks", checks).set("environment", environment));
}

}  // namespace slowdiff
