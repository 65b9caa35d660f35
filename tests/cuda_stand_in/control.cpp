#include "tests/cuda_stand_in/control.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace stand_in {
namespace {

// NAME[@N][=STATUS]: calls of NAME fail from the Nth on.
struct Failure {
  char name[64] = "";
  unsigned first = 1;
  int status = 0;
};

Failure requested_failure() {
  const std::string text = setting("FAIL");
  Failure failure;
  std::sscanf(text.c_str(), "%63[^@=]", failure.name);
  if (const auto at = text.find('@'); at != std::string::npos) {
    failure.first = std::stoul(text.substr(at + 1));
  }
  if (const auto equals = text.find('='); equals != std::string::npos) {
    failure.status = std::stoi(text.substr(equals + 1));
  }
  return failure;
}

// Processes see each other's work by a lock on one byte of this library, which ends with them.
int lock_card(int command, short type) {
  static const int file = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&mark_busy), &self);
    return open(self.dli_fname, O_RDONLY | O_CLOEXEC);
  }();
  struct flock lock{.l_type = type,
                    .l_whence = SEEK_SET,
                    .l_start = static_cast<off_t>(number_setting("CARD", 0)),
                    .l_len = 1};
  return fcntl(file, command, &lock) == 0 ? lock.l_type : F_UNLCK;
}

std::atomic<bool> has_worked = false;

}  // namespace

void mark_busy() {
  if (!has_worked.exchange(true)) lock_card(F_OFD_SETLK, F_RDLCK);
}

Clock clock_now() {
  constexpr std::uint64_t idle = 0x1, slowdowns = 0xec;
  if (const auto locked = number_setting("LOCKED", 0)) return {static_cast<unsigned>(locked), 0};
  if (!has_worked && lock_card(F_OFD_GETLK, F_WRLCK) == F_UNLCK) {
    return {default_megahertz * 345 / 1980, number_setting("IDLE_REASONS", idle)};
  }
  const std::uint64_t reasons = number_setting("THROTTLE", 0);
  return {reasons & slowdowns ? default_megahertz / 2 : default_megahertz, reasons};
}

std::string setting(const char* name) {
  const char* value = std::getenv((std::string("CUDA_STAND_IN_") + name).c_str());
  return value ? value : "";
}

std::uint64_t number_setting(const char* name, std::uint64_t fallback) {
  const std::string text = setting(name);
  return text.empty() ? fallback : std::stoull(text, nullptr, 0);
}

void log(const std::string& line) {
  static const int file =
      open(setting("LOG").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file >= 0) dprintf(file, "%d %s\n", getpid(), line.c_str());
}

int begin_call(const char* name, int usual_error) {
  static const Failure failure = requested_failure();
  static std::atomic<unsigned> matches = 0;
  log(name);
  if (std::string_view(name) != failure.name || ++matches < failure.first) return 0;
  return failure.status ? failure.status : usual_error;
}

void complain(const std::string& message) {
  std::fprintf(stderr, "CUDA stand-in: %s\n", message.c_str());
  log("misuse: " + message);
}

}  // namespace stand_in
