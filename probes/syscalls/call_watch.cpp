#include "probes/syscalls/call_watch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <future>

#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

// From now on each such call of this thread, and of what it starts, waits for an answer on the
// descriptor that is returned. Other threads are not affected.
int start_notifications(const std::vector<int>& numbers) {
  std::vector<sock_filter> steps{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const int number : numbers) {
    steps.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(number), 0, 1));
    steps.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
  }
  steps.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter{static_cast<unsigned short>(steps.size()), steps.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  // From Linux 5.19, a signal does not fail a call that we are looking at.
  constexpr unsigned long waits_out_signals = 1U << 5;
  for (const unsigned long flag : {waits_out_signals, 0UL}) {
    const auto listener = static_cast<int>(syscall(
        SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER | flag, &filter));
    if (listener >= 0) return listener;
  }
  return -1;
}

// Lets each call go on once it is noted, until `finished` closes.
void answer_calls(Descriptor listener, int finished,
                  const std::function<void(const PendingCall&)>& note) {
  std::array<pollfd, 2> watched{{{listener.get(), POLLIN, 0}, {finished, POLLIN, 0}}};
  while (watched[1].revents == 0) {
    if (poll(watched.data(), watched.size(), -1) <= 0 || (watched[0].revents & POLLIN) == 0)
      continue;
    seccomp_notif event{};
    if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &event) != 0) continue;
    PendingCall call{static_cast<pid_t>(event.pid), event.data.nr};
    std::ranges::copy(event.data.args, call.arguments.begin());
    note(call);
    seccomp_notif_resp answer{.id = event.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    // A kernel that does not know this answer fails the call once the listener is closed.
    if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &answer) != 0 && errno == EINVAL) break;
  }
}

// Returns how many bytes it could read, which end where a page does not follow.
std::size_t read_memory(const PendingCall& call, std::uint64_t address, void* bytes,
                        std::size_t size) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process
  const iovec ours{bytes, size}, theirs{reinterpret_cast<void*>(address), size};
  ssize_t count = process_vm_readv(call.thread, &ours, 1, &theirs, 1, 0);
  // This way takes ten times as long, but some containers allow no other.
  if (count < 0) {
    const Descriptor memory(open((call.folder() + "mem").c_str(), O_RDONLY | O_CLOEXEC));
    count = pread(memory.get(), bytes, size, static_cast<off_t>(address));
  }
  return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
}

std::optional<std::string> text_at(const PendingCall& call, std::uint64_t address) {
  std::array<char, 256> piece;
  for (std::string text; text.size() <= PATH_MAX;) {
    const std::size_t size = read_memory(call, address + text.size(), piece.data(), piece.size());
    if (size == 0) break;
    const std::size_t length = strnlen(piece.data(), size);
    text.append(piece.data(), length);
    if (length < size) return text;
  }
  return std::nullopt;
}

}  // namespace

std::string PendingCall::folder() const {
  return fmt::format("/proc/{}/", thread);
}

std::optional<std::string> PendingCall::text(int argument) const {
  return text_at(*this, arguments.at(argument));
}

std::vector<std::string> PendingCall::words(int argument) const {
  std::vector<std::string> texts;
  std::uint64_t address = 0;
  for (std::uint64_t at = arguments.at(argument);
       read_memory(*this, at, &address, sizeof address) == sizeof address && address != 0;
       at += sizeof address) {
    texts.push_back(text_at(*this, address).value_or(""));
  }
  return texts;
}

void PendingCall::copy(std::uint64_t address, std::span<std::byte> bytes) const {
  read_memory(*this, address, bytes.data(), bytes.size());
}

bool PendingCall::is_ours() const {
  std::error_code error;
  return std::filesystem::equivalent(folder() + "exe", "/proc/self/exe", error);
}

bool watch_calls(const std::vector<int>& numbers,
                 const std::function<void(const PendingCall&)>& note,
                 const std::function<void()>& work) {
  Pipe finished = make_pipe();
  std::promise<int> listener;
  std::future<int> listening = listener.get_future();
  std::future<bool> worked = std::async(std::launch::async, [&] {
    const Descriptor closed_at_the_end = std::move(finished.write);
    const int descriptor = start_notifications(numbers);
    listener.set_value(descriptor);
    const bool is_watched = descriptor >= 0 && Descriptor(open("/", O_RDONLY | O_CLOEXEC));
    if (is_watched) work();
    return is_watched;
  });
  answer_calls(Descriptor(listening.get()), finished.read.get(), note);
  return worked.get();
}

}  // namespace slowdiff
