#include "tests/cuda_stand_in/control.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>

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

}  // namespace

unsigned megahertz() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::uint64_t millisecond = time.tv_nsec / 1'000'000 % 100;
  return millisecond < number_setting("SLOW_CLOCK", 0) ? default_megahertz / 2 : default_megahertz;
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
