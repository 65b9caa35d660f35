// A shell's exit status is that of its last part, so `./crashes | wc -l` succeeds. This library is
// preloaded into a command's shells, and logs each child of theirs that a signal ended. It takes
// itself out of the environment, so no other program loads it, or sees that it was there.

#undef _FORTIFY_SOURCE  // its wrappers would hide the functions that are defined here

#include <alloca.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <climits>
#include <csignal>

#include "app/workers/shell_watch/watched_programs.hpp"

namespace slowdiff {
namespace {

constexpr char preload_variable[] = "LD_PRELOAD=";

// Both are short paths under /proc.
char own_path[64], log_entry[96];

// bash has a getenv of its own, which does not work before its main.
char** find_entry(char* const* entries, const char* prefix) {
  for (; entries != nullptr && *entries != nullptr; ++entries) {
    if (std::strncmp(*entries, prefix, std::strlen(prefix)) == 0)
      return const_cast<char**>(entries);
  }
  return nullptr;
}

void remove_entry(char** entry) {
  while ((entry[0] = entry[1]) != nullptr) ++entry;
}

[[gnu::constructor]] void leave_environment() {
  char** log = find_entry(environ, shell_log_variable);
  if (log == nullptr) return;
  std::strncpy(log_entry, *log, sizeof log_entry - 1);
  remove_entry(log);
  char** preload = find_entry(environ, preload_variable);
  if (preload == nullptr) return;
  char* colon = std::strrchr(*preload, ':');
  std::strncpy(own_path, colon != nullptr ? colon + 1 : *preload + std::strlen(preload_variable),
               sizeof own_path - 1);
  if (colon == nullptr) return remove_entry(preload);
  *colon = '\0';
}

void log_signal(int signal) {
  if (log_entry[0] == '\0') return;
  const int saved_errno = errno;
  const int log = open(log_entry + std::strlen(shell_log_variable), O_WRONLY | O_APPEND);
  const auto byte = static_cast<unsigned char>(signal);
  if (log >= 0) {
    [[maybe_unused]] const ssize_t written = write(log, &byte, 1);
    close(log);
  }
  errno = saved_errno;
}

pid_t wait_and_log(pid_t pid, int* status, int options, rusage* usage) {
  int seen = 0;
  const pid_t ended = wait4(pid, &seen, options, usage);
  if (ended <= 0) return ended;
  if (WIFSIGNALED(seen) && WTERMSIG(seen) != SIGPIPE) log_signal(WTERMSIG(seen));
  if (status != nullptr) *status = seen;
  return ended;
}

// Calls `exec` with the environment that `path` is to have.
template <typename Exec>
int exec_watched(const char* path, char* const* entries, Exec exec) {
  if (own_path[0] == '\0' || entries == nullptr || !is_watched(path)) return exec(entries);
  char* const* users = find_entry(entries, preload_variable);
  const char* start = users != nullptr ? *users : preload_variable;
  auto* preload = static_cast<char*>(alloca(std::strlen(start) + 1 + sizeof own_path));
  stpcpy(stpcpy(stpcpy(preload, start), users != nullptr ? ":" : ""), own_path);

  std::size_t count = 0;
  while (entries[count] != nullptr) ++count;
  auto** extended = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  std::memcpy(extended, entries, count * sizeof(char*));
  extended[users != nullptr ? static_cast<std::size_t>(users - entries) : count++] = preload;
  extended[count++] = log_entry;
  extended[count] = nullptr;
  return exec(extended);
}

// The file that execvp will run.
const char* found_on_path(const char* name, char (&found)[PATH_MAX]) {
  if (std::strchr(name, '/') != nullptr) return name;
  char* const* entry = find_entry(environ, "PATH=");
  for (const char* folder = entry != nullptr ? *entry + 5 : "/bin:/usr/bin";; ++folder) {
    const std::size_t length = std::strcspn(folder, ":");
    if (length + std::strlen(name) + 2 <= sizeof found) {
      char* end = static_cast<char*>(mempcpy(found, folder, length));
      stpcpy(stpcpy(end, length > 0 ? "/" : ""), name);
      if (access(found, X_OK) == 0) return found;
    }
    if (*(folder += length) == '\0') return "";
  }
}

}  // namespace
}  // namespace slowdiff

#pragma GCC visibility push(default)
extern "C" {

pid_t wait(int* status) {
  return slowdiff::wait_and_log(-1, status, 0, nullptr);
}

pid_t waitpid(pid_t pid, int* status, int options) {
  return slowdiff::wait_and_log(pid, status, options, nullptr);
}

pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return slowdiff::wait_and_log(-1, status, options, usage);
}

int kill(pid_t pid, int signal) noexcept {
  const bool stops = signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGKILL;
  // What timeout stops has not finished its work.
  if (stops && pid != getpid() && pid != getppid() &&
      std::strcmp(program_invocation_short_name, "timeout") != 0) {
    slowdiff::log_signal(slowdiff::sent_on_purpose + signal);
  }
  return static_cast<int>(syscall(SYS_kill, pid, signal));
}

int execve(const char* path, char* const* argv, char* const* environment) noexcept {
  return slowdiff::exec_watched(path, environment, [&](char* const* entries) {
    return static_cast<int>(syscall(SYS_execve, path, argv, entries));
  });
}

int execvp(const char* name, char* const* argv) noexcept {
  char found[PATH_MAX];
  return slowdiff::exec_watched(slowdiff::found_on_path(name, found), environ,
                                [&](char* const* entries) { return execvpe(name, argv, entries); });
}

}  // extern "C"
#pragma GCC visibility pop
