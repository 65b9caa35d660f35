#include "app/workers/launcher/shell_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "app/workers/protocol/serve.hpp"
#include "app/workers/shell_watch/watched_programs.hpp"

namespace slowdiff {
namespace {

Descriptor open_library() {
  std::array<char, PATH_MAX> launcher{};
  if (readlink("/proc/self/exe", launcher.data(), launcher.size() - 1) < 0) return {};
  const std::string path = launcher.data();
  const std::string library = path.substr(0, path.rfind('/')) + "/shell_watch.so";
  return Descriptor(open(library.c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

ShellLog::ShellLog(Variables& environment) : library_(open_library()) {
  if (!library_) {
    throw Refusal{"fail",
                  "slowdiff's own shell_watch.so is missing; build or install slowdiff again"};
  }
  const bool has_others = environment.find("LD_PRELOAD") != nullptr;
  environment.append("LD_PRELOAD", (has_others ? ":" : "") + path_for_children(library_));
  environment.entries.push_back(shell_log_variable + path_for_children(log_));
}

int ShellLog::take_fatal_signal() {
  const std::string signals = read_to_end(log_.get());
  for (const char byte : signals) {
    const int signal = static_cast<unsigned char>(byte);
    if (signal >= sent_on_purpose) continue;
    if (signals.find(static_cast<char>(sent_on_purpose + signal)) == std::string::npos)
      return signal;
  }
  return 0;
}

}  // namespace slowdiff
