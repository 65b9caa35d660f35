#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace slowdiff {

// A command line as it was typed. Each command reads the options that it lists.
struct Options {
  std::vector<std::string> operands;
  std::optional<std::vector<std::string>> command;  // what follows "--"

  std::optional<std::string> format, shard, device, budget, timeout, warmup, trace_dir, metric,
      better, name, git, build, suite, steps, stmt, python, order;
  std::vector<std::string> outputs, settings, filters, fail_on, base, head, setup, thresholds;
  bool full = false;
  bool no_explain = false;
  bool no_source = false;
  bool plain_build = false;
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

}  // namespace slowdiff
