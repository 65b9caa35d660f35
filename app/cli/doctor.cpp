#include "app/doctor/doctor.hpp"

#include "app/cli/command.hpp"
#include "app/cli/output.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

ExitCode doctor(const Options& options) {
  if (!options.operands.empty()) {
    throw InputError("doctor takes only options; leave out \"" + options.operands.front() + "\"");
  }
  const bool needs_json = wants_json(options, "doctor") || !options.outputs.empty();
  const Examination found = examine();
  emit_plain(options, doctor_table(found, standard_output_terminal()),
             needs_json ? doctor_json(found) : "");
  return ExitCode::fine;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "what works on this machine, what adds noise, and the remedy",
          .forms = {"[--format json]"},
          .options = {"--format", "-o"},
          .examples = {{"Before trusting a new CI machine", "slowdiff doctor"}},
          .run = doctor};
}

}  // namespace slowdiff
