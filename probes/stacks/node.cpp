#include "probes/stacks/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "probes/process/message.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

bool is_node(const std::string& path) {
  const std::string name = file_name(path);
  return name == "node" || name == "nodejs" || name.starts_with("libnode.so");
}

}  // namespace

bool runs_node(const std::set<std::string>& code_files) {
  return std::ranges::any_of(code_files, is_node);
}

void ask_node_for_names(ProbeTarget& target) {
  target.worker.requests += encode_message(
      {"append", "NODE_OPTIONS", " --perf-basic-prof --interpreted-frames-native-stack"});
}

void remove_node_files(const ProbeTarget& target, const Recording& recording) {
  std::set<std::string> log_endings;
  std::error_code ignored;
  for (const AddressChange& change : recording.changes) {
    if (!is_node(change.path) || change.time_ns == 0) continue;  // a server's files are its own
    std::filesystem::remove(fmt::format("/tmp/perf-{}.map", change.process), ignored);
    log_endings.insert(fmt::format("-{}-v8.log", change.process));
  }
  for (const auto& entry : std::filesystem::directory_iterator(target.folder, ignored)) {
    const std::string name = entry.path().filename();
    const auto ends_it = [&](const std::string& ending) { return name.ends_with(ending); };
    if (name.starts_with("isolate-") && std::ranges::any_of(log_endings, ends_it)) {
      std::filesystem::remove(entry.path(), ignored);
    }
  }
}

}  // namespace slowdiff
