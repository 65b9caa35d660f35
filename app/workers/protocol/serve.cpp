#include "app/workers/protocol/serve.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "probes/process/clock.hpp"
#include "probes/process/probed_process.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

// Held back so that the runner sleeps, and disturbs nothing, until a request is done.
std::string queued_replies;

void send_replies() {
  if (!write_all(reply_descriptor, queued_replies)) _exit(1);
  queued_replies.clear();
}

Message next_request(std::string& buffer) {
  for (;;) {
    if (Message request = take_message(buffer); !request.empty()) return request;
    std::array<char, 4096> block;
    const ssize_t count = TEMP_FAILURE_RETRY(read(request_descriptor, block.data(), block.size()));
    if (count <= 0) return {};
    buffer.append(block.data(), static_cast<std::size_t>(count));
  }
}

std::uint64_t count_at(const Message& request, std::size_t index) {
  return std::strtoull(request.at(index).c_str(), nullptr, 10);
}

void repeat(const std::function<bool()>& measure_and_go_on) {
  try {
    while (measure_and_go_on()) {
    }
  } catch (const NoMoreCalls&) {
    return;
  }
}

void reply_samples(const std::vector<Sample>& samples) {
  for (const Sample& sample : samples) {
    Message words{"sample"};
    for (const auto& [name, member] : sample_fields) {
      words.insert(words.end(), {std::string(name), number_word(sample.*member)});
    }
    reply(words);
  }
}

// sample CALLS COUNT SECONDS
void take_samples(RequestHandler& handler, const Message& request) {
  const double deadline = monotonic_seconds() + number_at(request, 3);
  std::vector<Sample> samples;
  repeat([&] {
    samples.push_back(handler.measure(count_at(request, 1), {}));
    return samples.size() < count_at(request, 2) && monotonic_seconds() < deadline;
  });
  handler.after_samples();
  reply_samples(samples);
}

RegionMarks region_marks(const std::function<void(std::uint64_t calls)>& after_region) {
  return {.begin =
              [] { write_all(reply_descriptor, "begin " + std::to_string(monotonic_ns()) + "\n"); },
          .end =
              [=](std::uint64_t calls) {
                const std::uint64_t end_ns = monotonic_ns();
                write_all(reply_descriptor,
                          "end " + std::to_string(end_ns) + " " + std::to_string(calls) + "\n");
                after_region(calls);
              }};
}

// probe CALLS SECONDS MOST_CALLS
void run_regions(RequestHandler& handler, const Message& request) {
  std::uint64_t done = 0;
  const RegionMarks marks = region_marks([&](std::uint64_t calls) { done += calls; });
  raise(SIGURG);
  const double deadline = monotonic_seconds() + number_at(request, 2);
  repeat([&] {
    handler.measure(count_at(request, 1), marks);
    return monotonic_seconds() < deadline && done + count_at(request, 1) <= count_at(request, 3);
  });
}

// count CALLS MAKES_THEM
void run_exactly(RequestHandler& handler, const Message& request) {
  const std::uint64_t calls = count_at(request, 1);
  if (handler.needs_warm_up()) handler.measure(1, {});
  const RegionMarks marks = region_marks([](std::uint64_t) {});
  if (count_at(request, 2) == 0) return handler.rehearse(calls, marks);
  handler.measure(calls, marks);
}

// Returns whether the request is one that is answered.
bool handle(RequestHandler& handler, const Message& request) {
  const std::string& verb = request[0];
  if (verb == "start") {
    handler.start();
    reply({"pid", std::to_string(getpid())});
  } else if (verb == "sample") {
    take_samples(handler, request);
  } else if (verb == "probe") {
    run_regions(handler, request);
  } else if (verb == "count") {
    run_exactly(handler, request);
  } else if (verb == "turns") {
    reply_samples(handler.measure_in_turns());
  } else if (verb == "operators") {
    handler.record_operators(number_at(request, 1));
  } else if (verb == "finish") {
    handler.finish();
  } else if (verb == "move") {
    move_to(static_cast<int>(count_at(request, 1)));
    return false;
  } else {
    handler.configure(request);
    return false;
  }
  return true;
}

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

}  // namespace

int serve(RequestHandler& handler) {
  fcntl(request_descriptor, F_SETFD, FD_CLOEXEC);
  if (fcntl(reply_descriptor, F_SETFD, FD_CLOEXEC) != 0) {
    write_all(STDERR_FILENO, "This is a part of slowdiff, and is not meant to be run by hand.\n");
    return 2;
  }
  std::string buffer;
  try {
    for (Message request; !(request = next_request(buffer)).empty();) {
      if (!handle(handler, request)) continue;
      reply({"ok"});
      send_replies();
    }
    return 0;
  } catch (const Refusal& refusal) {
    reply({refusal.verb, refusal.reason});
  } catch (const std::exception& error) {
    reply({"fail", std::string("threw an exception: ") + error.what()});
  }
  send_replies();
  return 1;
}

void move_to(int cpu) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || !CPU_ISSET(cpu, &allowed)) return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  sched_setaffinity(0, sizeof one, &one);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

void reply(const Message& message) {
  queued_replies += encode_message(message);
}

void check_ending(int wait_status, int signal_of_part, const std::string& what) {
  if (wait_status == 0 && signal_of_part == 0) return;
  if (wait_status == 0) {
    reply({"exit", "0", std::to_string(signal_of_part)});
    throw Refusal{"fail", "a part of " + what};
  }
  const bool killed = WIFSIGNALED(wait_status);
  reply({"exit", std::to_string(killed ? 0 : WEXITSTATUS(wait_status)),
         std::to_string(killed ? WTERMSIG(wait_status) : 0)});
  throw Refusal{"fail", what};
}

Sample sample_of(const rusage& usage) {
  return {.user = seconds_of(usage.ru_utime),
          .system = seconds_of(usage.ru_stime),
          .page_faults = static_cast<double>(usage.ru_minflt + usage.ru_majflt),
          .major_page_faults = static_cast<double>(usage.ru_majflt),
          .context_switches = static_cast<double>(usage.ru_nvcsw + usage.ru_nivcsw),
          .voluntary_context_switches = static_cast<double>(usage.ru_nvcsw)};
}

}  // namespace slowdiff
