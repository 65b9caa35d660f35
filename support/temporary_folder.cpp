#include "support/temporary_folder.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "support/error.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

// Go's module cache and Bazel's output are folders that even their owner may not write.
void unlock_folders(const fs::path& folder) {
  std::error_code error;
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, error);
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(error))) unlock_folders(entry->path());
  }
}

// The life of a sweeper, freshly forked. `link` closes when we die, however that happens.
[[noreturn]] void sweep_after(int link, const std::string& path) {
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  prctl(PR_SET_NAME, "sweeper");
  dup2(link, STDIN_FILENO);
  if (syscall(SYS_close_range, 1, INT32_MAX, 0) != 0) {
    for (int number = 1; number < 4096; ++number) close(number);
  }
  char nothing = 0;
  TEMP_FAILURE_RETRY(read(STDIN_FILENO, &nothing, 1));
  // A build may write there for a moment longer, until its keeper has killed it.
  for (useconds_t pause = 10'000; pause < 3'000'000; pause *= 2) {
    std::error_code error;
    if (!fs::exists(path, error)) break;
    remove_folder(path);
    usleep(pause);
  }
  _exit(0);
}

}  // namespace

std::error_code remove_folder(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return error;
  unlock_folders(path);
  fs::remove_all(path, error);
  return error;
}

TemporaryFolder::TemporaryFolder(std::string_view purpose, std::string_view prefix,
                                 std::string parent) {
  const char* chosen = std::getenv("TMPDIR");
  if (parent.empty()) parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  Pipe link = make_pipe();
  path_ = fmt::format("{}/{}XXXXXX", parent, prefix);
  if (mkdtemp(path_.data()) == nullptr) {
    throw InputError(fmt::format("cannot {} in {}: {}; set TMPDIR to a writable folder", purpose,
                                 parent, std::strerror(errno)));
  }
  path_ = fs::canonical(path_);

  sweeper_ = fork();
  if (sweeper_ == 0) sweep_after(link.read.get(), path_);
  // It must outlive a SIGKILL that is sent to our whole group.
  if (sweeper_ > 0) setpgid(sweeper_, sweeper_);
  sweeper_link_ = std::move(link.write);
}

TemporaryFolder::~TemporaryFolder() {
  if (is_kept_) return;
  if (const std::error_code error = remove_folder(path_)) {
    write_all(STDERR_FILENO, fmt::format("slowdiff: cannot remove {}: {}; remove it yourself\n",
                                         path_, error.message()));
  }
  keep();
}

void TemporaryFolder::keep() {
  if (std::exchange(is_kept_, true) || sweeper_ <= 0) return;
  kill(sweeper_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(sweeper_, nullptr, 0));
}

}  // namespace slowdiff
