#pragma once

#include <functional>
#include <string>
#include <vector>

namespace slowdiff {

enum class FileUse { looked_at, read, listed, appended_to, written, removed };

inline bool is_a_change(FileUse use) {
  return use >= FileUse::appended_to;
}

struct StartedCommand {
  std::string program, cwd;  // absolute
  std::vector<std::string> argv, variables;
};

// Is told of each use before it happens, whether or not it will succeed.
class FileUseObserver {
 public:
  virtual ~FileUseObserver() = default;

  // `path` is absolute, and otherwise as the program spelled it.
  virtual void on_file(const std::string& path, FileUse use) = 0;
  virtual bool wants_command(const std::string& program) = 0;
  virtual void on_command(const StartedCommand& command) = 0;
  // What files do not show, as in "it used the network".
  virtual void on_blind_spot(const std::string& why) = 0;
};

// Calls `work` on a thread of its own, and reports what the processes that it starts ask of the
// file system. False, with `work` not called, where watch_calls cannot work.
bool watch_file_uses(FileUseObserver& observer, const std::function<void()>& work);

}  // namespace slowdiff
