#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace slowdiff {

class Checkout;
struct ProjectFile;

// A command line as it was typed. Each command reads the options that it lists.
struct Options {
  std::vector<std::string> operands;
  std::optional<std::vector<std::string>> command;  // what follows "--"

  std::optional<std::string> format, shard, device, budget, timeout, warmup, trace_dir, metric,
      better, name, git, build, suite, steps, stmt, python, order;
  std::vector<std::string> outputs, settings, filters, fail_on, base, head, setup, thresholds,
      accepted;
  bool full = false;
  bool no_explain = false;
  bool no_source = false;
  bool plain_build = false;
  bool no_project = false;
  bool rebuild = false;

  std::shared_ptr<const ProjectFile> project;  // see with_project
  std::shared_ptr<const Checkout> copy;        // in which its cases run; see with_built_project
};

struct OptionSpec {
  std::string_view name;        // "--budget"
  std::string_view value_name;  // empty for a flag
  std::string_view help;
  std::variant<std::optional<std::string> Options::*, std::vector<std::string> Options::*,
               bool Options::*>
      field;
  std::string_view choices;  // what shells offer, between spaces
};

const OptionSpec& option_named(std::string_view name);

// Those of `names` that were given, and the operands and the command, as they could be typed.
std::vector<std::string> words_for(const Options& options,
                                   const std::vector<std::string_view>& names);

}  // namespace slowdiff
