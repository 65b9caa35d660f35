#include "tests/cuda_stand_in/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "tests/cuda_stand_in/control.hpp"

// Present when AddressSanitizer is preloaded.
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);

namespace stand_in {
namespace {

// Fresh device memory is not zero. Filling all of a huge allocation would make it resident.
constexpr std::size_t junk_bytes = 1 << 20;
constexpr int junk = 0xCD;

std::size_t page_bytes() {
  return sysconf(_SC_PAGESIZE);
}

std::size_t whole_pages(std::size_t bytes) {
  return (bytes + page_bytes() - 1) / page_bytes() * page_bytes();
}

template <class Ranges>
bool holds(const Ranges& ranges, const void* pointer, std::size_t bytes) {
  const auto* first = static_cast<const char*>(pointer);
  auto range = ranges.upper_bound(first);
  if (range == ranges.begin()) return false;
  --range;
  return static_cast<std::size_t>(first - range->first) + bytes <= range->second;
}

}  // namespace

Memory::Memory() : total_bytes_(number_setting("MEMORY", std::size_t{32} << 30)) {}

void* Memory::allocate(std::size_t bytes) {
  if (bytes > free_bytes()) return nullptr;
  const std::size_t padded = whole_pages(bytes);
  void* mapping = mmap(nullptr, padded + 2 * page_bytes(), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;

  char* first = static_cast<char*>(mapping) + page_bytes();
  mprotect(first, padded, PROT_READ | PROT_WRITE);
  std::memset(first, junk, std::min(bytes, junk_bytes));
  mprotect(first, padded, PROT_NONE);
  if (__asan_poison_memory_region) __asan_poison_memory_region(first + bytes, padded - bytes);
  device_[first] = bytes;
  used_bytes_ += bytes;
  return first;
}

bool Memory::release(void* pointer) {
  auto* first = static_cast<char*>(pointer);
  const auto allocation = device_.extract(first);
  if (!allocation) return false;
  const std::size_t bytes = allocation.mapped(), padded = whole_pages(bytes);
  if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(first + bytes, padded - bytes);
  munmap(first - page_bytes(), padded + 2 * page_bytes());
  used_bytes_ -= bytes;
  return true;
}

bool Memory::pin(void* pointer, std::size_t bytes) {
  return !pinned(pointer) && pinned_.emplace(static_cast<char*>(pointer), bytes).second;
}

bool Memory::unpin(void* pointer) {
  return pinned_.erase(static_cast<char*>(pointer)) == 1;
}

bool Memory::on_device(const void* pointer, std::size_t bytes) const {
  return holds(device_, pointer, bytes);
}

bool Memory::pinned(const void* pointer, std::size_t bytes) const {
  return holds(pinned_, pointer, bytes);
}

void Memory::set_accessible(bool accessible) {
  for (const auto& [first, bytes] : device_) {
    mprotect(const_cast<char*>(first), whole_pages(bytes),
             accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
}

}  // namespace stand_in
