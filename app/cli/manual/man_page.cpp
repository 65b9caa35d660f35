#include <fmt/core.h>

#include <set>

#include "app/cli/help.hpp"
#include "app/cli/manual/manual.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

// Keeps dashes and quotes as they are typed, so that examples can be pasted.
std::string roff(std::string_view text) {
  return "\\&" + replaced(replaced(replaced(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string command_section(const Command& command) {
  std::string text = fmt::format(".SS {}\n{}\n.PP\n", command.name, roff(command.summary));
  for (const std::string_view form : command.forms) {
    text += fmt::format("\\fBslowdiff {}\\fR {}\n.br\n", command.name, roff(form));
  }
  if (!command.options.empty()) {
    const std::vector<std::string> names(command.options.begin(), command.options.end());
    text += fmt::format("Options: {}\n", roff(join(names, ", ")));
  }
  for (const Example& example : command.examples) {
    text += fmt::format(".TP\n{}\n{}\n", roff(example.purpose), roff(example.command_line));
  }
  return text;
}

std::string option_entries() {
  std::set<std::string_view> seen;
  std::string text;
  for (const Command& command : commands()) {
    for (const std::string_view name : command.options) {
      if (!seen.insert(name).second) continue;
      const OptionSpec& option = option_named(name);
      text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.name),
                          roff(option.value_name), roff(option.help));
    }
  }
  return text;
}

}  // namespace

std::string man_page() {
  std::string text = R"(.TH SLOWDIFF 1 "" slowdiff "User Commands"
.nh
.ad l
.SH NAME
slowdiff \- did it get slower, and why?
.SH SYNOPSIS
\fBslowdiff\fR \fICOMMAND\fR [\fIOPTION\fR...]
.SH DESCRIPTION
Measures commands, Python code and C or CUDA kernels, compares two measurements, and ranks the
causes of a difference. Results go to standard output, progress and warnings to standard error.
.SH COMMANDS
)";
  for (const Command& command : commands()) text += command_section(command);
  return text + ".SH OPTIONS\n" + option_entries() + ".SH EXIT STATUS\n" + roff(exit_codes_help) +
         R"(
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B SLOWDIFF_MODULE_DIR
The folder of the workers and modules, in place of the installed one.
.SH SEE ALSO
The full manual is installed in share/doc/slowdiff/docs.
)";
}

}  // namespace slowdiff
