// Runs a grid on one host thread: block after block, with a fiber for each thread that waits at a
// barrier. The order is fixed, so a missing barrier fails every time in one of the two orders.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "tests/cuda_stand_in/device_code.hpp"
#include "tests/cuda_stand_in/host_kernel.hpp"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace stand_in {
namespace {

constexpr std::size_t stack_bytes = 128 << 10;

struct Barrier {
  unsigned expected = 0;  // threads that have not returned
  unsigned waiting = 0;
  unsigned generation = 0;

  void release_if_full() {
    if (waiting == 0 || waiting < expected) return;
    waiting = 0;
    ++generation;
  }
};

struct Warp {
  Barrier barrier;
  // Two sets, because a lane may offer its next value before the others have read the last.
  std::array<std::array<std::uint64_t, warp_lanes>, 2> offers{};
};

// swapcontext makes a system call, which would take most of the time, so it only starts a fiber.
using Jump = std::array<void*, 5>;

struct Fiber {
  Jump resume{};
  unsigned thread = 0;
  const Barrier* barrier = nullptr;  // null while it has no thread
  unsigned generation = 0;
};

struct Block {
  const std::function<void()>* body = nullptr;
  bool descending = false;
  unsigned threads = 0;
  unsigned started = 0;
  Barrier barrier;
  std::vector<Warp> warps;
  const char* fault = nullptr;
} block;

std::deque<Fiber> fibers;
Fiber* current = nullptr;
Jump scheduler;

// noipa: other fibers run meanwhile, which the optimiser must not reason away.
[[gnu::noipa, noreturn]] void jump_to(Jump& target) {
  __builtin_longjmp(target.data(), 1);
}

[[gnu::noipa]] void switch_to(Jump& target, Jump& saved) {
  if (__builtin_setjmp(saved.data()) == 0) jump_to(target);
}

uint3 coordinates(std::uint64_t index, dim3 size) {
  if (index < size.x) return {unsigned(index), 0, 0};
  return {unsigned(index % size.x), unsigned(index / size.x % size.y),
          unsigned(index / size.x / size.y)};
}

void leave(Barrier& barrier) {
  --barrier.expected;
  barrier.release_if_full();
}

void wait_at(Barrier& barrier) {
  current->barrier = &barrier;
  current->generation = barrier.generation;
  ++barrier.waiting;
  barrier.release_if_full();
  switch_to(scheduler, current->resume);
  threadIdx = coordinates(current->thread, blockDim);
}

// A fiber takes threads until one of them waits, so a kernel with no barrier needs only one.
[[noreturn]] void fiber_main() {
  for (;;) {
    current->barrier = nullptr;
    switch_to(scheduler, current->resume);
    while (block.started < block.threads) {
      const unsigned turn = block.started++;
      const unsigned thread = current->thread = block.descending ? block.threads - 1 - turn : turn;
      threadIdx = coordinates(thread, blockDim);
      (*block.body)();
      leave(block.barrier);
      leave(block.warps[thread / warp_lanes].barrier);
    }
  }
}

[[gnu::noipa]] void add_fiber() {
  ucontext_t context;
  getcontext(&context);
  // Staggered, or the tops of all the stacks would compete for the same cache sets.
  context.uc_stack.ss_size = stack_bytes - fibers.size() % warp_lanes * 640;
  context.uc_stack.ss_sp =
      mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  makecontext(&context, fiber_main, 0);
  current = &fibers.emplace_back();
  if (__builtin_setjmp(scheduler.data()) == 0) setcontext(&context);
}

void resume(Fiber& fiber) {
  current = &fiber;
  switch_to(fiber.resume, scheduler);
}

void run_block() {
  block.started = 0;
  block.barrier = {.expected = block.threads};
  block.warps.assign((block.threads + warp_lanes - 1) / warp_lanes, {});
  for (unsigned warp = 0; warp < block.warps.size(); ++warp) {
    block.warps[warp].barrier.expected = std::min(warp_lanes, block.threads - warp * warp_lanes);
  }

  std::size_t used = 0;
  while (block.started < block.threads) {
    if (used == fibers.size()) add_fiber();
    resume(fibers[used++]);
  }
  while (block.barrier.expected > 0 && !block.fault) {
    bool moved = false;
    for (auto fiber = fibers.begin(); fiber != fibers.begin() + used; ++fiber) {
      if (!fiber->barrier || fiber->barrier->generation == fiber->generation) continue;
      resume(*fiber);
      moved = true;
    }
    if (!moved) block.fault = "threads of a block wait at different barriers";
  }
}

}  // namespace

unsigned lane() {
  return current->thread % warp_lanes;
}

const std::uint64_t* exchange(unsigned mask, std::uint64_t value) {
  if (mask != ~0U) block.fault = "partial warp masks are not provided";
  Warp& warp = block.warps[current->thread / warp_lanes];
  auto& offers = warp.offers[warp.barrier.generation % 2];
  if (warp.barrier.waiting == 0) offers = {};
  offers[lane()] = value;
  wait_at(warp.barrier);
  return offers.data();
}

}  // namespace stand_in

void __syncthreads() {
  stand_in::wait_at(stand_in::block.barrier);
}

const char* stand_in_run_grid(const stand_in::Geometry& geometry,
                              const std::function<void()>& thread) {
  using stand_in::block;
  gridDim = geometry.grid;
  blockDim = geometry.block;
  block.body = &thread;
  block.descending = geometry.descending;
  block.threads = blockDim.x * blockDim.y * blockDim.z;
  const std::uint64_t blocks = std::uint64_t{gridDim.x} * gridDim.y * gridDim.z;
  for (std::uint64_t turn = 0; turn < blocks && !block.fault; ++turn) {
    blockIdx = stand_in::coordinates(geometry.descending ? blocks - 1 - turn : turn, gridDim);
    stand_in::run_block();
  }
  return block.fault;
}
