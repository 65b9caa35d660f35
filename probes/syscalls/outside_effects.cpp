#include "probes/syscalls/outside_effects.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include "probes/syscalls/call_watch.hpp"

namespace slowdiff {
namespace {

// clang-format off
const std::vector<int> calls_with_effects{
#ifdef SYS_open
    SYS_open, SYS_creat, SYS_rename, SYS_unlink, SYS_mkdir, SYS_rmdir, SYS_link, SYS_symlink,
    SYS_chmod, SYS_alarm,
#endif
    SYS_openat, SYS_openat2, SYS_renameat, SYS_renameat2, SYS_unlinkat, SYS_mkdirat, SYS_linkat,
    SYS_symlinkat, SYS_mknodat, SYS_fchmodat, SYS_truncate, SYS_utimensat, SYS_flock, SYS_socket,
    SYS_shmget, SYS_semget, SYS_msgget, SYS_kill, SYS_nanosleep, SYS_clock_nanosleep, SYS_setitimer,
    SYS_timer_create, SYS_io_uring_setup, SYS_sched_setaffinity};
// clang-format on

bool has_effect(const PendingCall& call) {
  int path = call.number == SYS_openat ? 1 : -1;
#ifdef SYS_open
  if (call.number == SYS_open) path = 0;
#endif
  if (path < 0) return true;
  return (call.arguments[path + 1] & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0 &&
         call.text(path) != "/dev/null";
}

}  // namespace

bool only_computes(const ProbeTarget& target) {
  bool is_harmless = true, has_run = false;
  const auto note = [&](const PendingCall& call) {
    is_harmless = is_harmless && (!has_effect(call) || call.is_ours());
  };
  watch_calls(calls_with_effects, note, [&] {
    ProbedProcess process(target, {.seconds = 0});
    process.child().release();
    has_run = process.finish().failure.empty();
  });
  return has_run && is_harmless;
}

}  // namespace slowdiff
