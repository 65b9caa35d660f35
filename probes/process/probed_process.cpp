#include "probes/process/probed_process.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "probes/process/message.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

void read_marks(std::string_view replies, ProbeOutcome& outcome) {
  std::uint64_t begin_ns = 0;
  for (std::size_t end = 0; (end = replies.find('\n')) != std::string_view::npos;) {
    const Message reply = decode_message(replies.substr(0, end));
    replies.remove_prefix(end + 1);
    if (reply.size() < 2) continue;
    if (reply[0] == "begin") {
      begin_ns = std::stoull(reply[1]);
    } else if (reply[0] == "end") {
      outcome.regions.push_back(
          {begin_ns, std::stoull(reply[1]), static_cast<std::uint64_t>(number_at(reply, 2))});
    } else if (reply[0] == "stack" && reply.size() > 3) {
      outcome.python_stacks.push_back({.frames = {reply.begin() + 3, reply.end()},
                                       .library = reply[2],
                                       .seconds = number_at(reply, 1)});
    } else if (reply[0] == "fail" || reply[0] == "skip") {
      outcome.failure = reply[1];
    }
  }
}

}  // namespace

struct ProbedProcess::State {
  Descriptor replies = make_memory_file();
  std::optional<Child> child;
  double timeout_seconds = 0;
  std::string early_replies;
};

ProbedProcess::ProbedProcess(const ProbeTarget& target, const ProbeLimits& limits)
    : state_(std::make_unique<State>()) {
  const Descriptor requests = make_memory_file(
      (limits.python_stacks ? encode_message({"stacks"}) : "") + target.requests +
      encode_message({"probe", std::to_string(std::min(target.calls_per_region, limits.calls)),
                      number_word(limits.seconds), std::to_string(limits.calls)}));
  ProcessSpec spec = target.process;
  spec.descriptors[request_descriptor] = requests.get();
  spec.descriptors[reply_descriptor] = state_->replies.get();
  spec.held = true;
  state_->child.emplace(spec);
  state_->timeout_seconds = target.timeout_seconds + limits.seconds;
}

ProbedProcess::~ProbedProcess() = default;

Child& ProbedProcess::child() {
  return *state_->child;
}

bool ProbedProcess::has_begun() const {
  std::string& seen = state_->early_replies;
  std::array<char, 4096> block;
  // Every worker has answered "start" by then, so the mark is never the first line.
  while (seen.find("\nbegin ") == std::string::npos) {
    const ssize_t count =
        pread(state_->replies.get(), block.data(), block.size(), static_cast<off_t>(seen.size()));
    if (count <= 0) return false;
    seen.append(block.data(), static_cast<std::size_t>(count));
  }
  return true;
}

ProbeOutcome ProbedProcess::finish() {
  const auto status = child().wait(state_->timeout_seconds);
  child().kill_tree();

  ProbeOutcome outcome;
  if (!status) {
    outcome.failure = fmt::format("timed out after {:g} s", state_->timeout_seconds);
  } else if (!status->ok()) {
    outcome.failure = "the workload " + status->describe();
  }
  lseek(state_->replies.get(), 0, SEEK_SET);
  read_marks(read_to_end(state_->replies.get()), outcome);
  return outcome;
}

}  // namespace slowdiff
