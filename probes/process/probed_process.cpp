#include "probes/process/probed_process.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "probes/process/installation.hpp"
#include "probes/process/message.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

std::string start_requests(const ProbeTarget& target) {
  std::string start = encode_message({"start"});
  // A child starts cold every time, and what it left in the page cache is still there.
  if (target.worker.scope == Scope::children) return start;
  start += encode_message({"sample", "1", "1", "0"});
  if (target.calls_before > 0) {
    return start + encode_message({"sample", std::to_string(target.calls_before), "1", "0"});
  }
  if (target.calls_per_region == 1) return start;
  return start + encode_message({"sample", std::to_string(target.calls_per_region), "2", "0.01"});
}

std::string run_requests(const ProbeTarget& target, const ProbeLimits& limits) {
  const std::string calls = std::to_string(limits.calls);
  if (limits.exactly != ProbeLimits::Exactly::no) {
    return encode_message({"start"}) +
           encode_message(
               {"count", calls, limits.exactly == ProbeLimits::Exactly::made ? "1" : "0"});
  }
  return start_requests(target) + target.before_regions +
         encode_message({"probe", std::to_string(std::min(target.calls_per_region, limits.calls)),
                         number_word(limits.seconds), calls});
}

void read_marks(std::string_view replies, ProbeOutcome& outcome) {
  std::uint64_t begin_ns = 0;
  // A worker that was killed may have left half a line.
  for (const std::string_view line : split(replies.substr(0, replies.rfind('\n') + 1), '\n')) {
    const Message reply = decode_message(line);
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

void ProbeTarget::set_variable(const std::string& name, const std::string& value) {
  if (worker.scope == Scope::whole_tree) {
    worker.process.env[name] = value;
  } else {
    worker.requests += encode_message({"set", name, value});
  }
}

void ProbeTarget::put_first_in_list(const std::string& name, const std::string& path) {
  if (worker.scope != Scope::whole_tree) {
    worker.requests += encode_message({"prepend", name, path});
    return;
  }
  const char* inherited = std::getenv(name.c_str());
  std::string& list =
      worker.process.env.try_emplace(name, inherited ? inherited : "").first->second;
  list = join({path, list}, ":");
}

void ProbeTarget::wrap(const std::vector<std::string>& words) {
  if (worker.scope == Scope::whole_tree) {
    worker.process.argv.insert(worker.process.argv.begin(), words.begin(), words.end());
    return;
  }
  Message request = words;
  request.insert(request.begin(), "wrap");
  worker.requests += encode_message(request);
}

void ProbeTarget::hook_python() {
  put_first_in_list("PYTHONPATH", find_module("python/hook").value_or(""));
}

double ProbeOutcome::calls() const {
  double calls = 0;
  for (const Region& region : regions) calls += static_cast<double>(region.calls);
  return calls;
}

ProbedProcess::ProbedProcess(const ProbeTarget& target, const ProbeLimits& limits)
    : timeout_seconds_(target.timeout_seconds + limits.seconds +
                       static_cast<double>(target.calls_before) * target.seconds_per_call) {
  const Descriptor requests =
      make_memory_file(target.worker.requests + run_requests(target, limits));
  ProcessSpec spec = target.worker.process;
  spec.descriptors[request_descriptor] = requests.get();
  spec.descriptors[reply_descriptor] = replies_.get();
  spec.held = spec.is_workload = true;
  child_.emplace(spec);
}

bool ProbedProcess::has_begun() {
  std::array<char, 4096> block;
  // Every worker has answered "start" by then, so the mark is never the first line.
  while (!contains(early_replies_, "\nbegin ")) {
    const ssize_t count = pread(replies_.get(), block.data(), block.size(),
                                static_cast<off_t>(early_replies_.size()));
    if (count <= 0) return false;
    early_replies_.append(block.data(), static_cast<std::size_t>(count));
  }
  return true;
}

ProbeOutcome ProbedProcess::finish() {
  const auto status = child().wait(timeout_seconds_);
  child().kill_tree();

  ProbeOutcome outcome;
  if (!status) {
    outcome.failure = fmt::format("timed out after {:g} s", timeout_seconds_);
  } else if (!status->ok()) {
    outcome.failure = "the workload " + status->describe();
  }
  lseek(replies_.get(), 0, SEEK_SET);
  read_marks(read_to_end(replies_.get()), outcome);
  return outcome;
}

}  // namespace slowdiff
