#include "app/cli/options.hpp"

#include <stdexcept>

#include "app/suites/harness.hpp"
#include "support/strings.hpp"

namespace slowdiff {

const OptionSpec& option_named(std::string_view name) {
  static const std::string suites = join(suite_choices(), " ");
  static const std::string suite_help =
      "measure each benchmark of a command: " + join(suite_choices(), ", ") + " (default: auto)";
  static const std::vector<OptionSpec> all{
      {"--format", "FORMAT", "what goes to stdout: table (default), json, markdown, junit or html",
       &Options::format, "table json markdown junit html"},
      {"-o", "FILE", "also write a .json, .md, .xml or .html file; repeatable", &Options::outputs},
      {"--set", "K=V[,V...]",
       "override a parameter, or a variable as env.NAME; one value pins it; repeatable",
       &Options::settings},
      {"--filter", "GLOB", "only the cases whose id matches; repeatable", &Options::filters},
      {"--shard", "I/N", "only the I-th of N parts of the suite, from 1", &Options::shard},
      {"--device", "DEVICE", "cpu, gpu or all (default: GPU cases are skipped where none works)",
       &Options::device, "cpu gpu all"},
      {"--full", "", "use the scenario's full sizes", &Options::full},
      {"--budget", "TIME",
       "most measuring time per case (default: the scenario's, else 3s for run, 10s for pairs, "
       "and 5s for pairs of a suite's benchmark)",
       &Options::budget},
      {"--timeout", "TIME", "limit for one process's set-up, or one call (default 60s)",
       &Options::timeout},
      {"--warmup", "auto|N|TIME", "warm up until times settle (default), for N calls or for a time",
       &Options::warmup, "auto"},
      {"--steps", "KIND",
       "time a command's steps, which end with PyTorch's optimizer, at a printed line:REGEX, or "
       "with the range nvtx:NAME",
       &Options::steps, "optimizer line: nvtx:"},
      {"--trace-dir", "DIR", "save each case's CUPTI and NVTX timeline", &Options::trace_dir},
      {"--threshold", "[METRIC=]PERCENT",
       "the smallest change that matters (default: the scenario's, else 5%; for memory 10% and 8 "
       "MiB); repeatable",
       &Options::thresholds},
      {"--metric", "LIST",
       "what is gated: wall,memory (default), cpu, gpu, kernel, instructions, allocations, setup, "
       "first_call or a counter; of machine code, local_bytes (default), registers, shared_bytes "
       "or code_bytes; "
       "run measures kernel and the two counts only if they are named",
       &Options::metric,
       "wall memory cpu gpu kernel instructions allocations setup first_call local_bytes registers "
       "shared_bytes code_bytes"},
      {"--better", "higher|lower",
       "which way a counter is better (default: by its unit, if that is known)", &Options::better,
       "higher lower"},
      {"--fail-on", "LIST",
       "what else fails the gate: lost, suspect, removed and unresolved (default), inconclusive, "
       "none",
       &Options::fail_on, "lost suspect removed unresolved inconclusive none"},
      {"--order", "given|date",
       "how runs are ordered (default: as given, if their numbers and dates agree)",
       &Options::order, "given date"},
      {"--no-explain", "", "skip the probe pass that finds causes", &Options::no_explain},
      {"--no-source", "", "name a changed line without quoting any source", &Options::no_source},
      {"--name", "NAME", "the id of a command or statement (default: its text)", &Options::name},
      {"--stmt", "CODE", "a Python statement to time, in place of a scenario", &Options::stmt},
      {"--setup", "CODE", "Python that runs once before it, untimed; repeatable", &Options::setup},
      {"--python", "PROGRAM", "the interpreter for it (default: python3)", &Options::python},
      {"--suite", "HARNESS", suite_help, &Options::suite, suites},
      {"--base", "K=V", "a parameter, or env.NAME, for the base side; repeatable", &Options::base},
      {"--head", "K=V[,V...]",
       "a parameter, or env.NAME, for the head side; each value is a head; repeatable",
       &Options::head},
      {"--git", "A[..B]",
       "the commits; A alone is compared with the working tree; a branch A that has moved on "
       "stands for the merge base",
       &Options::git},
      {"--build", "COMMAND", "builds each checkout", &Options::build},
      {"--plain-build", "",
       "run the build as it is: no line tables, no other layouts, and not kept",
       &Options::plain_build},
      {"--no-project", "", "ignore slowdiff.json", &Options::no_project},
      {"--rebuild", "", "reuse no kept build, and no saved step", &Options::rebuild},
      {"--accept", "GLOB",
       "let the cases whose id matches pass, though they are slower; repeatable",
       &Options::accepted},
  };
  for (const OptionSpec& option : all) {
    if (option.name == name) return option;
  }
  throw std::logic_error("no option " + std::string(name));
}

std::vector<std::string> words_for(const Options& options,
                                   const std::vector<std::string_view>& names) {
  std::vector<std::string> words;
  for (const std::string_view name : names) {
    const auto& field = option_named(name).field;
    std::vector<std::string> values;
    if (const auto* flag = std::get_if<bool Options::*>(&field)) {
      if (options.**flag) words.emplace_back(name);
    } else if (const auto* list = std::get_if<std::vector<std::string> Options::*>(&field)) {
      values = options.**list;
    } else if (const auto& value =
                   options.*std::get<std::optional<std::string> Options::*>(field)) {
      values = {*value};
    }
    for (const std::string& value : values) words.insert(words.end(), {std::string(name), value});
  }
  words.insert(words.end(), options.operands.begin(), options.operands.end());
  if (options.command) {
    words.emplace_back("--");
    words.insert(words.end(), options.command->begin(), options.command->end());
  }
  return words;
}

}  // namespace slowdiff
