// A program with NVTX ranges and no GPU work, for the end-to-end tests of tracing.
// usage: nvtx_program MODE [NUMBER]

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

double now_us() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

// Prints "NAME LEAST MOST": bounds on the range's microseconds that hold under any load.
template <class Body>
void range(const char* name, Body body) {
  const double before = now_us();
  nvtxRangePushA(name);
  const double begun = now_us();
  body();
  const double ending = now_us();
  nvtxRangePop();
  std::printf("%s %f %f\n", name, ending - begun, now_us() - before);
}

void sleeping_range(const char* name, int milliseconds) {
  range(name, [&] { usleep(milliseconds * 1000); });
}

void* second_thread(void* /*unused*/) {
  nvtxNameOsThreadA(gettid(), "loader thread");
  range("load", [] { sleeping_range("decode", 15); });
  return nullptr;
}

void nested() {
  pthread_t thread{};
  pthread_create(&thread, nullptr, second_thread, nullptr);
  range("step", [] {
    sleeping_range("forward", 10);
    range("backward", [] { sleeping_range("reduce", 20); });
  });
  pthread_join(thread, nullptr);
}

void numbered_frames() {
  for (char name[] = "frame 0"; name[6] <= '9'; ++name[6]) {
    range(name, [] {
      sleeping_range("frame", 10);
      sleeping_range("draw", 10);
    });
  }
}

// The exit status says whether push and pop returned the right depths.
int every_form() {
  const nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t registered{};
  registered.version = NVTX_VERSION;
  registered.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  registered.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  registered.message.registered = nvtxDomainRegisterStringA(domain, "registered");

  // Each domain has its own stack, so these two cross.
  bool right = nvtxRangePushW(L"wide é世\U0001F600") == 0;
  right &= nvtxDomainRangePushEx(domain, &registered) == 0;
  const nvtxRangeId_t crossing = nvtxRangeStartA("crossing");
  usleep(1000);
  right &= nvtxRangePop() == 0;
  usleep(1000);
  right &= nvtxDomainRangePop(nvtxDomainCreateW(L"library")) == 0;
  nvtxRangeEnd(crossing);

  right &= nvtxRangePushA("quote \" backslash \\ control \x01 invalid \xff") == 0;
  right &= nvtxRangePushA(nullptr) == 1;
  nvtxMarkA("instant");
  right &= nvtxRangePop() == 1;
  right &= nvtxRangePop() == 0;
  right &= nvtxRangePop() < 0;
  return right ? 0 : 1;
}

void family(char* self) {
  nvtxRangePushA("parent");
  if (fork() == 0) {
    sleeping_range("forked", 1);
    _exit(0);
  }
  if (fork() == 0) {
    sleeping_range("before exec", 1);
    execl(self, self, "sleep", "1", nullptr);
  }
  while (wait(nullptr) > 0) continue;
  nvtxRangePop();
}

void interrupted(int signal) {
  sleeping_range("finished", 1);
  nvtxRangePushA("interrupted");
  usleep(5000);
  std::puts("ready");
  std::fflush(stdout);
  if (signal != 0) std::raise(signal);
  pause();
}

void many(int count) {
  for (int index = 0; index < count; ++index) {
    nvtxRangePushA("one of many");
    nvtxRangePop();
  }
}

}  // namespace

int main(int argc, char** argv) {
  const auto mode = [&](const char* name) { return argc > 1 && std::strcmp(argv[1], name) == 0; };
  const int number = argc > 2 ? std::atoi(argv[2]) : 0;
  if (mode("forms")) return every_form();
  if (mode("nested")) nested();
  if (mode("frames")) numbered_frames();
  if (mode("family")) family(argv[0]);
  if (mode("interrupted")) interrupted(number);
  if (mode("sleep")) sleeping_range("sleep", number);
  if (mode("many")) many(number);
  return 0;
}
