#include "probes/syscalls/call_watch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <future>
#include <tuple>
#include <utility>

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
    if (listener < 0) continue;
    // From Linux 6.6, the caller's CPU goes straight to us and back.
    constexpr unsigned long set_flags = _IOW('!', 4, std::uint64_t), wakes_at_once = 1;
    ioctl(listener, set_flags, wakes_at_once);
    return listener;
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

Descriptor memory_of(const PendingCall& call) {
  return Descriptor(open((call.folder() + "mem").c_str(), O_RDONLY | O_CLOEXEC));
}

std::optional<std::string> text_in(const Descriptor& memory, std::uint64_t address) {
  std::array<char, 256> piece;
  for (std::string text; text.size() <= PATH_MAX;) {
    const ssize_t size =
        pread(memory.get(), piece.data(), piece.size(), static_cast<off_t>(address + text.size()));
    if (size <= 0) break;
    const std::size_t length = strnlen(piece.data(), size);
    text.append(piece.data(), length);
    if (std::cmp_less(length, size)) return text;
  }
  return std::nullopt;
}

}  // namespace

std::string PendingCall::folder() const {
  return fmt::format("/proc/{}/", thread);
}

std::optional<std::string> PendingCall::text(int argument) const {
  return text_in(memory_of(*this), arguments.at(argument));
}

std::vector<std::string> PendingCall::words(int argument) const {
  const Descriptor memory = memory_of(*this);
  std::vector<std::string> texts;
  std::uint64_t address = 0;
  for (auto at = static_cast<off_t>(arguments.at(argument));
       pread(memory.get(), &address, sizeof address, at) == sizeof address && address != 0;
       at += sizeof address) {
    texts.push_back(text_in(memory, address).value_or(""));
  }
  return texts;
}

void PendingCall::copy(std::uint64_t address, std::span<std::byte> bytes) const {
  std::ignore =
      pread(memory_of(*this).get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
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
