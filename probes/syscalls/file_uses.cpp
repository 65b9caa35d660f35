#include "probes/syscalls/file_uses.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "probes/syscalls/call_watch.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// Which argument holds what; -1 for none. A call with two paths has two rows.
struct PathArgument {
  int number, folder, path;
  FileUse use;
  int open_flags = -1, argv = -1;
};

constexpr FileUse looks = FileUse::looked_at, reads = FileUse::read, writes = FileUse::written,
                  ends = FileUse::removed;

// clang-format off
constexpr PathArgument path_arguments[] = {
#ifdef SYS_open
    {SYS_open, -1, 0, reads, 1},        {SYS_creat, -1, 0, writes},
    {SYS_stat, -1, 0, looks},           {SYS_lstat, -1, 0, looks},
    {SYS_access, -1, 0, looks},         {SYS_readlink, -1, 0, looks},
    {SYS_mkdir, -1, 0, writes},         {SYS_rmdir, -1, 0, ends},  
    {SYS_unlink, -1, 0, ends},          {SYS_symlink, -1, 1, writes},
    {SYS_rename, -1, 0, ends},          {SYS_rename, -1, 1, writes},
    {SYS_link, -1, 0, reads},           {SYS_link, -1, 1, writes},
    {SYS_chmod, -1, 0, writes},
#endif
    {SYS_openat, 0, 1, reads, 2},       {SYS_openat2, 0, 1, reads, 2},
    {SYS_execve, -1, 0, reads, -1, 1},  {SYS_execveat, 0, 1, reads, -1, 2},
    {SYS_newfstatat, 0, 1, looks},      {SYS_statx, 0, 1, looks},
    {SYS_faccessat, 0, 1, looks},       {/* faccessat2 */ 439, 0, 1, looks},
    {SYS_readlinkat, 0, 1, looks},      {SYS_chdir, -1, 0, looks},
    {SYS_mkdirat, 0, 1, writes},        {SYS_mknodat, 0, 1, writes},
    {SYS_unlinkat, 0, 1, ends},         {SYS_symlinkat, 1, 2, writes},
    {SYS_renameat, 0, 1, ends},         {SYS_renameat, 2, 3, writes},
    {SYS_renameat2, 0, 1, ends},        {SYS_renameat2, 2, 3, writes},
    {SYS_linkat, 0, 1, reads},          {SYS_linkat, 2, 3, writes},
    {SYS_truncate, -1, 0, writes},      {SYS_fchmodat, 0, 1, writes}};
// clang-format on

// After these, a path means something else to the process than to us.
constexpr std::array sandbox_calls{SYS_chroot, SYS_pivot_root, SYS_mount, SYS_setns};

FileUse use_by_flags(std::uint64_t flags) {
  const bool may_write = (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0;
  if (!may_write) return (flags & O_PATH) != 0 ? looks : reads;
  if ((flags & O_TMPFILE) == O_TMPFILE) return looks;
  return (flags & (O_APPEND | O_TRUNC | O_RDWR)) == O_APPEND ? FileUse::appended_to : writes;
}

class UseDecoder {
 public:
  explicit UseDecoder(FileUseObserver& observer) : observer_(observer) {}

  void note(const PendingCall& call) {
    for (const PathArgument& argument : path_arguments) {
      if (argument.number == call.number) note_path(call, argument);
    }
    if (call.number == SYS_getdents64) {
      report(target_of(call, "fd/" + std::to_string(static_cast<int>(call.arguments[0]))),
             FileUse::listed);
    } else if (call.number == SYS_exit_group) {
      // The kernel opens a script's interpreter itself.
      if (!call.is_ours()) report(target_of(call, "exe"), reads);
    } else if (call.number == SYS_connect) {
      note_connection(call);
    } else if (call.number == SYS_io_uring_enter) {
      observer_.on_blind_spot("it used io_uring");
    } else if (std::ranges::count(sandbox_calls, call.number) > 0) {
      observer_.on_blind_spot("it ran in a sandbox");
    }
  }

 private:
  static std::string target_of(const PendingCall& call, const std::string& link) {
    std::error_code gone;
    return std::filesystem::read_symlink(call.folder() + link, gone);
  }

  void report(const std::string& path, FileUse use) {
    if (path.starts_with('/')) observer_.on_file(path, use);
  }

  void note_path(const PendingCall& call, const PathArgument& argument) {
    if (call.arguments[argument.path] == 0) return;
    std::optional<std::string> path = call.text(argument.path);
    if (!path) {
      // One that has just been killed will use nothing.
      if (!target_of(call, "exe").empty() || errno != ENOENT)
        observer_.on_blind_spot("the memory of one of its processes cannot be read");
      return;
    }
    if (path->empty()) return;
    if (!path->starts_with('/')) {
      const int folder =
          argument.folder < 0 ? AT_FDCWD : static_cast<int>(call.arguments[argument.folder]);
      path = target_of(call, folder == AT_FDCWD ? "cwd" : "fd/" + std::to_string(folder)) + "/" +
             *path;
    }
    if (argument.open_flags < 0) {
      report(*path, argument.use);
    } else {
      std::uint64_t flags = call.arguments[argument.open_flags];
      if (call.number == SYS_openat2)
        call.copy(flags, std::as_writable_bytes(std::span(&flags, 1)));
      if ((flags & (O_RDWR | O_TRUNC | O_EXCL)) == O_RDWR) report(*path, reads);
      report(*path, use_by_flags(flags));
    }
    if (argument.argv >= 0 && observer_.wants_command(*path) && access(path->c_str(), X_OK) == 0)
      observer_.on_command({*path, target_of(call, "cwd"), call.words(argument.argv),
                            call.words(argument.argv + 1)});
  }

  void note_connection(const PendingCall& call) {
    sockaddr_un address{};
    const std::size_t size = std::min<std::size_t>(call.arguments[2], sizeof address - 1);
    call.copy(call.arguments[1], std::as_writable_bytes(std::span(&address, 1)).first(size));
    if (address.sun_family == AF_INET || address.sun_family == AF_INET6)
      return observer_.on_blind_spot("it used the network, or a server");
    const std::string socket = address.sun_path;
    const bool serves_libc = socket == "/dev/log" || contains(socket, "/nscd/") ||
                             contains(socket, "/systemd/userdb/") || contains(socket, "/sss/");
    if (address.sun_family != AF_UNIX || serves_libc) return;
    if (!socket.starts_with('/') || access(socket.c_str(), F_OK) == 0)
      observer_.on_blind_spot("it used a server");
  }

  FileUseObserver& observer_;
};

}  // namespace

bool watch_file_uses(FileUseObserver& observer, const std::function<void()>& work) {
  std::vector<int> numbers{SYS_getdents64, SYS_exit_group, SYS_connect, SYS_io_uring_enter};
  numbers.insert(numbers.end(), sandbox_calls.begin(), sandbox_calls.end());
  for (const PathArgument& argument : path_arguments) numbers.push_back(argument.number);
  UseDecoder decoder(observer);
  return watch_calls(numbers, [&](const PendingCall& call) { decoder.note(call); }, work);
}

}  // namespace slowdiff
