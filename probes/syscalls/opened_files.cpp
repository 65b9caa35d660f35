#include "probes/syscalls/opened_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstddef>
#include <filesystem>
#include <future>
#include <unordered_set>

#include "probes/environment/libraries.hpp"
#include "support/descriptor.hpp"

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

// From now on each watched call of this thread, and of what it starts, waits for an answer on the
// descriptor that is returned. Other threads are not affected.
int start_notifications() {
  std::vector<sock_filter> steps{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const WatchedCall& call : watched_calls) {
    steps.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(call.number), 0, 1));
    steps.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
  }
  steps.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter{static_cast<unsigned short>(steps.size()), steps.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
}

class FileLog {
 public:
  // The caller is stopped meanwhile, so what /proc says of it holds.
  void note(const seccomp_notif& event) {
    const std::string process = fmt::format("/proc/{}/", event.pid);
    for (const WatchedCall& call : watched_calls) {
      if (call.number != event.data.nr) continue;
      const auto& arguments = event.data.args;
      if (call.flags >= 0 && (arguments[call.flags] & (O_WRONLY | O_TRUNC | O_DIRECTORY)) != 0)
        return;
      const auto path = call.path < 0 ? std::nullopt : text_at(process, arguments[call.path]);
      if (!path) return note_what_is_open(process, static_cast<pid_t>(event.pid));
      const int folder = call.folder < 0 ? AT_FDCWD : static_cast<int>(arguments[call.folder]);
      add(fs::path(process + (folder == AT_FDCWD ? "cwd" : fmt::format("fd/{}", folder))) / *path);
    }
  }

  std::vector<std::string> files;

 private:
  static std::optional<std::string> text_at(const std::string& process, std::uint64_t address) {
    const Descriptor memory(open((process + "mem").c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, PATH_MAX + 1> text{};
    if (pread(memory.get(), text.data(), PATH_MAX, static_cast<off_t>(address)) <= 0) return {};
    return text.data();
  }

  // This much can be seen even where Yama forbids reading a process's memory.
  void note_what_is_open(const std::string& process, pid_t pid) {
    std::error_code error;
    if (fs::equivalent(process + "exe", "/proc/self/exe", error)) return;
    add(process + "exe");
    for (const std::string& path : mapped_code_files(pid)) add(path);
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

// Lets each call go on once it is noted, until `finished` closes.
std::vector<std::string> answer_calls(Descriptor listener, int finished) {
  FileLog log;
  std::array<pollfd, 2> watched{{{listener.get(), POLLIN, 0}, {finished, POLLIN, 0}}};
  while (watched[1].revents == 0) {
    if (poll(watched.data(), watched.size(), -1) <= 0 || (watched[0].revents & POLLIN) == 0)
      continue;
    seccomp_notif event{};
    if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &event) != 0) continue;
    log.note(event);
    seccomp_notif_resp answer{.id = event.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    // A kernel that does not know this answer fails the call once the listener is closed.
    if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &answer) != 0 && errno == EINVAL) break;
  }
  return std::move(log.files);
}

}  // namespace

std::optional<std::vector<std::string>> files_opened_by(const std::function<void()>& work) {
  Pipe finished = make_pipe();
  std::promise<int> listener;
  std::future<int> listening = listener.get_future();
  std::future<bool> worked = std::async(std::launch::async, [&] {
    const Descriptor closed_at_the_end = std::move(finished.write);
    const int descriptor = start_notifications();
    listener.set_value(descriptor);
    const bool is_watched = descriptor >= 0 && Descriptor(open("/", O_RDONLY | O_CLOEXEC));
    if (is_watched) work();
    return is_watched;
  });
  std::vector<std::string> files = answer_calls(Descriptor(listening.get()), finished.read.get());
  return worked.get() ? std::optional(std::move(files)) : std::nullopt;
}

}  // namespace slowdiff
