#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "app/workers/protocol/sample.hpp"
#include "probes/process/message.hpp"

namespace slowdiff {

// Ends the worker with the reply "fail" or "skip".
struct Refusal {
  const char* verb;
  std::string reason;
};

// Ends a request early, with the samples or regions so far.
struct NoMoreCalls {};

// Told just before and just after each timed region; empty in a timed pass.
struct RegionMarks {
  std::function<void()> begin;
  std::function<void(std::uint64_t calls)> end;
};

// What a worker written in C++ does for each request that `serve` reads. Methods throw Refusal.
class RequestHandler {
 public:
  virtual ~RequestHandler() = default;

  // A request that describes the workload. These come before `start` and get no reply.
  virtual void configure(const Message& request) = 0;
  virtual void start() = 0;
  virtual Sample measure(std::uint64_t calls, const RegionMarks& marks) = 0;
  // Replies with what the last samples showed besides their times.
  virtual void after_samples() {}
  // Does all that measure does, but for the calls themselves.
  virtual void rehearse(std::uint64_t /*calls*/, const RegionMarks& /*marks*/) {}
  // Whether its first calls differ from the later ones.
  virtual bool needs_warm_up() const { return true; }
  // Runs the command of the chosen slot and that of the other at once. Empty if one failed.
  virtual std::vector<Sample> measure_in_turns() { return {}; }
  // Has PyTorch record the operators of some calls, where the workload has loaded it.
  virtual void record_operators(double /*seconds*/) {}
  virtual void finish() {}
};

// Answers requests until there are no more, and returns the exit status.
int serve(RequestHandler& handler);

// Goes to a CPU without being bound to it.
void move_to(int cpu);

// Queues a reply; it is sent with the answer to the current request.
void reply(const Message& message);

// Throws Refusal unless a program has ended well, and so has each part of a shell command.
void check_ending(int wait_status, int signal_of_part, const std::string& what);

// The fields of a Sample that rusage holds.
Sample sample_of(const rusage& usage);

}  // namespace slowdiff
