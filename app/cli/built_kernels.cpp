#include "app/cli/built_kernels.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "app/cli/planning.hpp"
#include "app/cli/stored_pair.hpp"
#include "app/device_code/tool_formats.hpp"
#include "reports/import/read_document.hpp"
#include "reports/model/tools.hpp"
#include "scenarios/command_text.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// The checkout's own, by the rules for a command's program.
std::filesystem::path built_file(const Checkout& checkout, const std::string& given) {
  CasePlan plan{.workload = CommandWorkload{{given}}};
  const std::string file =
      std::get<CommandWorkload>(checkout.with_own_build_folders({plan})[0].workload).argv[0];
  const std::string root = checkout.users_root() + "/";
  if (file.starts_with(root)) return checkout.root() + "/" + file.substr(root.size());
  return std::filesystem::path(checkout.folder()) / file;
}

Report kernels_of(const std::string& path, const std::string& given, const std::string& commit) {
  const std::string name = fmt::format("{} of {}", given, commit);
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
    throw InputError(name +
                     ": no such file; name one that --build writes, from the current folder");
  }
  try {
    Report report = read_report(path, all_import_formats());
    if (tool_of(report).reads_device_code) return report;
  } catch (const InputError& error) {
    throw InputError(replaced(error.what(), path, name));
  }
  throw InputError(name + ": holds no CUDA device code; name a program, library, object or cubin");
}

}  // namespace

GitJob built_kernels_job(const CommitPlanner& planner, const Repository& repository) {
  const Options& options = planner.options();
  if (!options.command || options.command->size() != 1 || !options.operands.empty() ||
      options.stmt) {
    throw InputError(
        "--suite cubin takes one file, as in: --build make --suite cubin -- libkernels.so");
  }
  if (!options.base.empty() || !options.head.empty() || !options.settings.empty() ||
      options.shard || options.steps) {
    throw InputError(
        "--suite cubin runs nothing; leave out --base, --head, --set, --shard and --steps");
  }
  const auto compare = [&options, &repository](const Checkout& base, const Checkout& head) {
    const std::string& given = options.command->front();
    const std::string before = built_file(base, given), after = built_file(head, given);
    if (std::error_code ignored; std::filesystem::equivalent(before, after, ignored)) {
      throw InputError(
          given + ": both commits have this very file; have --build write it inside its checkout");
    }
    CompareOptions named = compare_options(options);
    named.base_name = repository.describe(base.commit());
    named.head_name = repository.describe(head.commit());
    Report old_kernels = kernels_of(before, given, named.base_name);
    return compare_stored(std::move(old_kernels), kernels_of(after, given, named.head_name),
                          options, named);
  };
  return {.build = [&planner](const std::string& commit) { return planner.recipe(commit); },
          .plan = [](const Checkout&, bool) { return std::vector<CasePlan>(); },
          .compare = compare_options(options),
          .compare_files = compare};
}

}  // namespace slowdiff
