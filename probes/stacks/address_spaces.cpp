#include "probes/stacks/address_spaces.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>

#include "reports/model/frames.hpp"
#include "support/descriptor.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_frames = 128;

std::optional<std::uint64_t> stack_word(const CounterSample& sample, std::uint64_t address) {
  std::uint64_t word = 0;
  const std::uint64_t offset = address - sample.registers.stack;
  if (offset > sample.stack.size() || sample.stack.size() - offset < sizeof word)
    return std::nullopt;
  std::memcpy(&word, sample.stack.data() + offset, sizeof word);
  return word;
}

bool starts_threads(const Frame& frame) {
  const std::string& library = frame.file->library();
  return library == "library.libc" || library == "library.libstdc++" ||
         frame.function() == "_start";
}

}  // namespace

bool Stack::drop_start(const std::string& harness_prefix) {
  if (frames.empty()) return false;
  const auto worker = std::find_if(frames.begin() + 1, frames.end(), [&](const Frame& frame) {
    return !harness_prefix.empty() && frame.file->library().empty() &&
           frame.function().starts_with(harness_prefix);
  });
  const bool rooted = complete || worker != frames.end();
  frames.erase(worker, frames.end());
  while (rooted && frames.size() > 1 && starts_threads(frames.back())) frames.pop_back();
  return rooted;
}

std::vector<PlacedFrame> Stack::placed() const {
  std::vector<PlacedFrame> all;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    if (frame->function() == plt_frame) continue;
    all.insert(all.end(), frame->place->functions.begin(), frame->place->functions.end());
  }
  return all;
}

std::vector<AddressChange> present_mappings(pid_t process) {
  std::istringstream lines(read_file("/proc/" + std::to_string(process) + "/maps").value_or(""));
  std::vector<AddressChange> changes;
  AddressChange change{.process = process};
  std::string rights, unused;
  char dash = 0;
  for (std::uint64_t end = 0; lines >> std::hex >> change.start >> dash >> end >> rights >>
                              change.offset >> unused >> unused;) {
    std::getline(lines, change.path);
    change.path = trim(change.path).empty() ? "//anon" : std::string(trim(change.path));
    change.size = end - change.start;
    if (contains(rights, "x")) changes.push_back(change);
  }
  return changes;
}

void AddressSpaces::apply(const AddressChange& change) {
  std::vector<Mapping>& mappings = mappings_[change.process];
  if (change.kind == AddressChange::Kind::fork) {
    mappings = mappings_[change.parent];
  } else if (change.kind == AddressChange::Kind::exec) {
    mappings.clear();
  } else {
    const std::string& path = files_.try_emplace(change.path).first->first;
    mappings.push_back({change.start, change.size, change.offset, &path});
  }
}

Frame AddressSpaces::frame_at(pid_t process, std::uint64_t address, bool is_return) {
  if (is_return) --address;
  const std::vector<Mapping>& mappings = mappings_[process];
  const auto mapping = std::find_if(mappings.rbegin(), mappings.rend(), [&](const Mapping& one) {
    return address - one.start < one.size;
  });
  if (mapping == mappings.rend()) return {};
  std::unique_ptr<CodeFile>& file = files_[*mapping->path];
  if (!file) file = std::make_unique<CodeFile>(*mapping->path);
  if (mapping->path->starts_with("//")) {
    if (!generated_.contains(process)) {
      const std::string path = "/tmp/perf-" + std::to_string(process) + ".map";
      generated_.emplace(process, read_file(path).value_or(""));
    }
    const CodePlace* place = generated_.at(process).at(address);
    if (place != nullptr) return {place, file.get(), mapping->path};
  }
  return {&file->at(address - mapping->start + mapping->offset), file.get(), mapping->path};
}

// Returns the address of the last frame that it added.
std::uint64_t AddressSpaces::unwind_by_tables(const CounterSample& sample, Stack& stack) {
  Registers registers = sample.registers;
  if (sample.stack.empty()) registers.instruction = sample.chain[0];
  for (std::uint64_t last = 0;;) {
    const Frame frame = frame_at(sample.process, registers.instruction, !stack.frames.empty());
    if (frame.place == nullptr || stack.frames.size() == most_frames) return last;
    stack.frames.push_back(frame);
    last = registers.instruction;
    const std::optional<UnwindRule>& rule = frame.place->unwind;
    stack.complete = rule && rule->outermost;
    if (!rule || rule->outermost) return last;
    const std::uint64_t top =
        (rule->from_frame_register ? registers.frame : registers.stack) + rule->top_offset;
    const std::optional<std::uint64_t> caller = stack_word(sample, top - sizeof top);
    if (!caller) return last;
    if (rule->saved_frame_offset) {
      // In an epilogue the tables still point at the slot, though the register is restored.
      registers.frame =
          stack_word(sample, top + *rule->saved_frame_offset).value_or(registers.frame);
    }
    registers.stack = top;
    registers.instruction = *caller;
  }
}

Stack AddressSpaces::unwind(const CounterSample& sample) {
  Stack stack;
  if (sample.chain.empty()) return stack;
  const std::uint64_t last = unwind_by_tables(sample, stack);
  if (stack.complete || stack.frames.empty()) return stack;
  auto next = std::find(sample.chain.begin(), sample.chain.end(), last);
  while (next != sample.chain.end() && ++next != sample.chain.end()) {
    const Frame frame = frame_at(sample.process, *next, true);
    if (frame.place == nullptr || stack.frames.size() == most_frames) break;
    stack.frames.push_back(frame);
  }
  return stack;
}

Stack AddressSpaces::stack_of(pid_t process, const std::vector<std::uint64_t>& returns) {
  Stack stack;
  for (const std::uint64_t address : returns) {
    const Frame frame = frame_at(process, address, true);
    if (frame.place == nullptr) break;
    stack.frames.push_back(frame);
    stack.complete = frame.place->unwind && frame.place->unwind->outermost;
  }
  return stack;
}

}  // namespace slowdiff
