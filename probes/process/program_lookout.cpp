#include "probes/process/program_lookout.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "probes/process/tree.hpp"

namespace slowdiff {
namespace {

using namespace std::chrono_literals;

// The longer a command runs, the longer a program must last to matter.
constexpr std::chrono::microseconds first_pause = 10ms, longest_pause = 200ms;
constexpr std::size_t most_kept = 16;

std::vector<StartedProgram> look_out(const ProgramFilter& chooses, const std::vector<pid_t>& older,
                                     const std::future<void>& finished) {
  std::vector<StartedProgram> seen;
  for (auto pause = first_pause;
       seen.size() < most_kept && finished.wait_for(pause) == std::future_status::timeout;
       pause = std::min(pause + pause / 16, longest_pause)) {
    for (const pid_t pid : descendants_of(getpid())) {
      if (std::ranges::count(older, pid) > 0) continue;
      auto program = program_of(pid);
      if (program && std::ranges::count(seen, *program) == 0 && chooses(*program)) {
        seen.push_back(std::move(*program));
      }
    }
  }
  return seen;
}

}  // namespace

ProgramLookout::ProgramLookout(ProgramFilter chooses)
    : seen_(std::async(std::launch::async, look_out, std::move(chooses), descendants_of(getpid()),
                       finished_.get_future())) {}

ProgramLookout::~ProgramLookout() {
  if (seen_.valid()) finished_.set_value();
}

std::vector<StartedProgram> ProgramLookout::finish() {
  finished_.set_value();
  return seen_.get();
}

}  // namespace slowdiff
