#include "probes/syscalls/syscall_kinds.hpp"

#include <asm/unistd.h>

#include <string_view>

namespace slowdiff {
namespace {

constexpr std::pair<std::uint64_t, const char*> known[] = {
#include "syscall_names.inc"
};

// Each list starts and ends with a space.
constexpr std::string_view for_data =
    " read readv recvfrom recvmsg recvmmsg poll ppoll select pselect6 epoll_wait epoll_pwait"
    " epoll_pwait2 accept accept4 flock semop semtimedop msgrcv mq_timedreceive pause"
    " rt_sigsuspend rt_sigtimedwait io_uring_enter ";
constexpr std::string_view for_room =
    " write writev sendto sendmsg sendmmsg sendfile splice connect msgsnd mq_timedsend fcntl ";
constexpr std::string_view for_thread = " futex futex_waitv futex_wait vfork clone clone3 ";
constexpr std::string_view for_process = " wait4 waitid ";
constexpr std::string_view waking =
    " futex futex_wake read readv recvfrom recvmsg accept accept4 close shutdown flock semop"
    " semtimedop kill tkill tgkill execve exit exit_group ";

}  // namespace

SyscallKind syscall_kind(std::uint64_t number) {
  SyscallKind kind{.name = "syscall_" + std::to_string(number)};
  for (const auto& [its_number, name] : known) {
    if (its_number == number) kind.name = name;
  }
  const std::string word = " " + kind.name + " ";
  const auto in = [&](std::string_view list) { return list.find(word) != std::string_view::npos; };
  if (in(for_data)) kind.waits = Waits::for_data;
  if (in(for_room)) kind.waits = Waits::for_room;
  if (in(for_thread)) kind.waits = Waits::for_thread;
  if (in(for_process)) kind.waits = Waits::for_process;
  kind.wakes = in(waking) || in(for_room);
  return kind;
}

}  // namespace slowdiff
