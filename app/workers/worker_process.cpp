#include "app/workers/worker_process.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "app/workers/tree_usage.hpp"
#include "probes/process/clock.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/process/standard_input.hpp"
#include "probes/process/tree.hpp"
#include "support/secrets.hpp"

namespace slowdiff {

WorkerProcess::WorkerProcess(const WorkerRecipe& recipe, double timeout_seconds)
    : timeout_seconds_(timeout_seconds),
      scope_(recipe.scope),
      serves_several_(recipe.serves_several),
      unsent_(recipe.requests) {
  auto [our_end, workers_end] = make_socket_pair();
  link_ = std::move(our_end);
  ProcessSpec spec = recipe.process;
  spec.is_workload = true;
  spec.descriptors[request_descriptor] = spec.descriptors[reply_descriptor] = workers_end.get();
  facts_.pid = child_.emplace(spec).pid();
}

void WorkerProcess::begin_imports() {
  post({"import"});
}

void WorkerProcess::start() {
  ask({"start"});
}

std::vector<Sample> WorkerProcess::sample(std::uint64_t calls, std::uint64_t count,
                                          double seconds) {
  const TreeUsage before = usage_around(facts_.pid, child_->keeper_pid());
  const double steps_before = facts_.steps;
  std::vector<Sample> totals =
      ask({"sample", std::to_string(calls), std::to_string(count), number_word(seconds)});
  if (totals.empty() && scope_ != Scope::lasting_child)
    end({Status::failed, "the worker sent no sample"});
  const Sample children = used_since(before, usage_around(facts_.pid, child_->keeper_pid()));

  // The second call can hold the first one's result beside its own.
  calls_made_ += calls * totals.size();
  if (scope_ == Scope::whole_tree && calls_made_ <= 2)
    facts_.early_peak_bytes = memory_use().peak_bytes;

  // Some steps are not timed.
  const double shares = std::max(static_cast<double>(totals.size()),
                                 (facts_.steps - steps_before) / static_cast<double>(calls));
  std::vector<Sample> samples(totals.size());
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const double own_cpu = std::min(totals[i].cpu, totals[i].own_cpu);
    add_scaled(totals[i], children, 1 / shares);
    // An ended child is handed to its parent in whole ticks, which can be less than it had used.
    for (const auto& [name, member] : sample_fields) {
      totals[i].*member = std::max(0.0, totals[i].*member);
    }
    totals[i].cpu = std::max(totals[i].cpu, own_cpu);
    add_scaled(samples[i], totals[i], 1 / static_cast<double>(calls));
    samples[i].reference = totals[i].reference;
    samples[i].step = totals[i].step;
  }
  return samples;
}

MemoryUse WorkerProcess::memory_use() const {
  std::vector<pid_t> processes = descendants_of(facts_.pid);
  if (scope_ == Scope::whole_tree) processes.push_back(facts_.pid);
  MemoryUse all{.peak_bytes = facts_.peak_memory_bytes.value_or(0)};
  for (const pid_t process : processes) {
    const MemoryUse own = memory_use_of(process);
    all = {std::max(all.peak_bytes, own.peak_bytes), all.held_bytes + own.held_bytes};
  }
  return all;
}

void WorkerProcess::finish() {
  // Before verification, whose memory is no part of the workload's.
  if (const std::uint64_t peak = scope_ == Scope::children ? 0 : memory_use().peak_bytes) {
    facts_.peak_memory_bytes = peak;
  }
  ask({"finish"});
  if (serves_several_) return;
  dismiss();
  await_exit();
}

void WorkerProcess::await_ready() {
  ask({"ready"});
}

void WorkerProcess::dismiss() {
  shutdown(link_.get(), SHUT_WR);
}

void WorkerProcess::await_exit() {
  if (is_alive_) child_->wait(1);
}

void WorkerProcess::choose_slot(std::size_t slot) {
  unsent_ += encode_message({"slot", std::to_string(slot)});
}

void WorkerProcess::move_to_cpu(int cpu) {
  unsent_ += encode_message({"move", std::to_string(cpu)});
}

void WorkerProcess::digest_next_output(const std::string& checkout) {
  unsent_ += encode_message({"digest", checkout});
}

void WorkerProcess::look_for_python() {
  facts_.python.clear();
  facts_.steps_an_optimizer = false;
  unsent_ += encode_message({"signs"});
}

void WorkerProcess::start_commands_on(int cpu) {
  unsent_ += encode_message({"cpu", std::to_string(cpu)});
}

void WorkerProcess::post(const Message& request) {
  unsent_ += encode_message(request);
  // If the worker is dead this fails, and next_reply finds out why.
  send(link_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  unsent_.clear();
}

std::vector<Sample> WorkerProcess::ask(const Message& request) {
  post(request);
  const double sampling_seconds = request[0] == "sample" ? number_at(request, 3) : 0;
  const double deadline = monotonic_seconds() + timeout_seconds_ + sampling_seconds;
  std::vector<Sample> samples;
  for (;;) {
    const Message reply = next_reply(deadline);
    if (reply[0] != "sample") check_piped_input(timeout_seconds_);
    if (reply[0] == "ok") return samples;
    if (reply[0] == "sample") {
      samples.push_back(sample_from(reply));
    } else if (reply.size() > 1) {
      take_note(reply);
    }
  }
}

Message WorkerProcess::next_reply(double deadline) {
  for (;;) {
    if (Message reply = take_message(received_); !reply.empty()) return reply;
    const int ready =
        wait_readable({link_.get(), child_->exit_descriptor()}, deadline - monotonic_seconds());
    std::array<char, 16384> block;
    const ssize_t count = ready == 0 ? recv(link_.get(), block.data(), block.size(), 0) : 0;
    if (count > 0) {
      received_.append(block.data(), static_cast<std::size_t>(count));
    } else if (const auto status = child_->wait(std::max(0.0, deadline - monotonic_seconds()))) {
      const std::string said = child_->output_tail();
      const bool never_started = status->code == 127 && said.starts_with("cannot ");
      end({Status::failed, never_started ? said : "the workload " + status->describe()});
    } else {
      end(timed_out_after(timeout_seconds_));
    }
  }
}

Sample WorkerProcess::sample_from(const Message& reply) {
  Sample sample;
  for (std::size_t at = 1; at < reply.size(); at += 2) {
    const auto* field = std::ranges::find(sample_fields, reply[at], &SampleField::name);
    if (field == sample_fields.end()) {
      end({Status::failed, "the worker is of another version; build or install slowdiff again"});
    }
    sample.*field->member = std::max(0.0, number_at(reply, at + 1));
  }
  return sample;
}

void WorkerProcess::take_note(const Message& reply) {
  const std::string& verb = reply[0];
  const std::string& subject = reply[1];
  if (serves_several_ && (verb == "skip" || verb == "fail")) {
    throw CaseEnded{verb == "skip" ? Status::skipped : Status::failed, subject,
                    reply.size() > 2 ? reply[2] : ""};
  }
  if (verb == "skip") end({Status::skipped, subject});
  if (verb == "fail") {
    const std::string why = masked_start(subject, 1000);
    end({Status::failed, command_status_ ? why + " " + command_status_->describe() : why});
  }
  if (verb == "exit") {
    command_status_ = {static_cast<int>(number_at(reply, 1)),
                       static_cast<int>(number_at(reply, 2))};
  }
  if (verb == "pid") facts_.pid = static_cast<pid_t>(number_at(reply, 1));
  if (verb == "peak") facts_.peak_memory_bytes = static_cast<std::uint64_t>(number_at(reply, 1));
  if (verb == "output") facts_.output_digest = subject;
  if (verb == "sign" && subject == "optimizer") facts_.steps_an_optimizer = true;
  if (verb == "sign" && subject.starts_with("python ")) facts_.python = subject.substr(7);
  if (verb == "timing") {
    facts_.own_clock = subject == "1";
    facts_.fixed_samples = static_cast<std::uint64_t>(number_at(reply, 2));
  }
  if (verb == "setup") facts_.setup_seconds = number_at(reply, 1);
  if (verb == "steps") facts_.steps = number_at(reply, 1);
  if (verb == "gpu") facts_.gpu_state = subject;
  if (verb == "note") facts_.notes.insert(subject);
  if (verb == "environment" && reply.size() > 2) facts_.environment[subject] = reply[2];
  if (const double figure = number_at(reply, 2); std::isfinite(figure)) {
    if (verb == "cold") facts_.cold[subject] = figure;
    if (verb == "work") facts_.work[subject] = figure;
    if (verb == "counter") facts_.counters[subject] = figure;
  }
}

void WorkerProcess::end(CaseEnded ending) {
  is_alive_ = false;
  child_->kill_tree();
  check_piped_input(timeout_seconds_);
  if (ending.status == Status::failed) ending.stderr_tail = child_->output_tail();
  if (ending.stderr_tail == ending.reason) ending.stderr_tail.clear();
  throw std::move(ending);
}

}  // namespace slowdiff
