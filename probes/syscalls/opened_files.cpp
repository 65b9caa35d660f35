#include "probes/syscalls/opened_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/syscall.h>

#include <filesystem>
#include <unordered_set>

#include "probes/environment/libraries.hpp"
#include "probes/syscalls/call_watch.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

// Bounds the memory that a walk over a whole disk would take. Code is loaded long before.
constexpr std::size_t most_files = 200'000;

// Which argument holds what; -1 for none.
struct WatchedCall {
  int number, folder, path, flags;
};

constexpr WatchedCall watched_calls[] = {
#ifdef SYS_open
    {SYS_open, -1, 0, 1},
#endif
    {SYS_openat, 0, 1, 2},    {SYS_openat2, 0, 1, -1},     {SYS_execve, -1, 0, -1},
    {SYS_execveat, 0, 1, -1}, {SYS_exit_group, -1, -1, -1}};

class FileLog {
 public:
  void note(const PendingCall& event) {
    const std::string process = event.folder();
    for (const WatchedCall& call : watched_calls) {
      if (call.number != event.number) continue;
      const auto& arguments = event.arguments;
      if (call.flags >= 0 && (arguments[call.flags] & (O_WRONLY | O_TRUNC | O_DIRECTORY)) != 0)
        return;
      const auto path = call.path < 0 ? std::nullopt : event.text(call.path);
      if (!path) return note_what_is_open(event);
      const int folder = call.folder < 0 ? AT_FDCWD : static_cast<int>(arguments[call.folder]);
      add(fs::path(process + (folder == AT_FDCWD ? "cwd" : fmt::format("fd/{}", folder))) / *path);
    }
  }

  std::vector<std::string> files;

 private:
  // This much can be seen even where Yama forbids reading a process's memory.
  void note_what_is_open(const PendingCall& event) {
    if (event.is_ours()) return;
    const std::string process = event.folder();
    std::error_code error;
    add(process + "exe");
    for (const std::string& path : mapped_code_files(event.thread)) add(path);
    for (fs::directory_iterator entry(process + "fd", error), end; entry != end;
         entry.increment(error)) {
      const fs::perms mode = entry->symlink_status(error).permissions();
      if ((mode & fs::perms::owner_write) == fs::perms::none) add(entry->path());
    }
  }

  void add(const fs::path& path) {
    std::error_code error;
    if (files.size() == most_files || !fs::is_regular_file(path, error)) return;
    const std::string real = fs::canonical(path, error);
    if (!error && seen_.insert(real).second) files.push_back(real);
  }

  std::unordered_set<std::string> seen_;
};

}  // namespace

std::optional<std::vector<std::string>> files_opened_by(const std::function<void()>& work) {
  std::vector<int> numbers;
  for (const WatchedCall& call : watched_calls) numbers.push_back(call.number);
  FileLog log;
  if (!watch_calls(numbers, [&](const PendingCall& call) { log.note(call); }, work)) return {};
  return std::move(log.files);
}

}  // namespace slowdiff
