#include "probes/stacks/stopped_stacks.hpp"

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <array>

#include "probes/stacks/address_spaces.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_stacks = 3000;
constexpr pid_t most_snapshots = 400;
constexpr std::size_t page_bytes = 4096, copied_pages = 8;

std::optional<Registers> registers_of([[maybe_unused]] pid_t thread) {
#if defined(__x86_64__)
  user_regs_struct all{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &all) == 0) return {{all.rip, all.rsp, all.rbp}};
#endif
  return std::nullopt;
}

// Page by page, since the stack may end after any of them.
std::string copy_of_stack(pid_t thread, std::uint64_t address) {
  std::string copy(copied_pages * page_bytes, '\0');
  std::array<iovec, copied_pages> pages{};
  for (iovec& page : pages) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address of another process
    page = {reinterpret_cast<void*>(address), page_bytes - address % page_bytes};
    address += page.iov_len;
  }
  const iovec ours{copy.data(), copy.size()};
  const ssize_t size = process_vm_readv(thread, &ours, 1, pages.data(), pages.size(), 0);
  return copy.substr(0, static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
}

}  // namespace

std::optional<std::size_t> StoppedStacks::copy(pid_t thread) {
  const bool is_mapped = snapshots_.contains(thread);
  if (recording_.samples.size() == most_stacks) return std::nullopt;
  if (!is_mapped && snapshot_count_ == most_snapshots) return std::nullopt;
  const std::optional<Registers> registers = registers_of(thread);
  if (!registers) return std::nullopt;
  if (!is_mapped) {
    // Negative, so that no file of a real process's is taken for its own.
    snapshots_[thread] = -++snapshot_count_;
    for (AddressChange& change : present_mappings(thread)) {
      change.process = snapshots_[thread];
      recording_.changes.push_back(std::move(change));
    }
  }
  recording_.samples.push_back({.process = snapshots_[thread],
                                .chain = {registers->instruction},
                                .registers = *registers,
                                .stack = copy_of_stack(thread, registers->stack)});
  return recording_.samples.size() - 1;
}

std::vector<std::vector<PlacedFrame>> StoppedStacks::named(
    const std::string& harness_prefix) const {
  AddressSpaces spaces;
  for (const AddressChange& change : recording_.changes) spaces.apply(change);
  std::vector<std::vector<PlacedFrame>> stacks;
  for (const CounterSample& sample : recording_.samples) {
    Stack stack = spaces.unwind(sample);
    stack.drop_start(harness_prefix);
    stacks.push_back(stack.placed());
  }
  return stacks;
}

}  // namespace slowdiff
