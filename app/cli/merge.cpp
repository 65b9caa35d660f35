#include "reports/compare/merge.hpp"

#include "app/cli/command.hpp"
#include "app/cli/output.hpp"
#include "reports/import/read_document.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

ExitCode merge(const Options& options) {
  if (options.operands.empty()) {
    throw InputError("merge takes files, as in: slowdiff merge shard-*.json -o all.json");
  }
  const Output output(options);
  const FailOn fail_on = parse_fail_on(options.fail_on);
  std::vector<MergeInput> inputs;
  for (const std::string& file : options.operands) inputs.push_back({file, read_document(file)});
  Document merged = merge_documents(std::move(inputs));
  const auto* diff = std::get_if<Diff>(&merged);
  const GateResult verdict = diff ? gate(*diff, fail_on) : gate(std::get<Report>(merged), fail_on);
  return output.emit(std::move(merged), verdict);
}

}  // namespace

Command merge_command() {
  return {.name = "merge",
          .summary = "join the reports or diffs of a suite's shards",
          .forms = {"FILE... -o FILE"},
          .options = {"--format", "-o", "--fail-on"},
          .examples = {{"Join what each `run --shard I/N` wrote",
                        "slowdiff merge shard-*.json -o report.json"},
                       {"Join the shards of an `ab`; exits 1 if any case is slower",
                        "slowdiff merge shard-*.json -o diff.json -o comment.md"}},
          .run = merge};
}

}  // namespace slowdiff
