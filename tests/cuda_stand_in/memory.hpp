#pragma once

#include <cstddef>
#include <map>

namespace stand_in {

// Device memory is mapped with no access, between guard pages, and opened only while queued work
// executes: the host crashes if it reads a device pointer.
class Memory {
 public:
  Memory();

  std::size_t total_bytes() const { return total_bytes_; }
  std::size_t free_bytes() const { return total_bytes_ - used_bytes_; }

  // Null when the device is full.
  void* allocate(std::size_t bytes);
  bool release(void* pointer);
  bool pin(void* pointer, std::size_t bytes);
  bool unpin(void* pointer);

  // Whether the whole range lies in one allocation.
  bool on_device(const void* pointer, std::size_t bytes = 1) const;
  bool pinned(const void* pointer, std::size_t bytes = 1) const;

  void set_accessible(bool accessible);

 private:
  using Ranges = std::map<const char*, std::size_t>;

  Ranges device_, pinned_;
  std::size_t total_bytes_;
  std::size_t used_bytes_ = 0;
};

}  // namespace stand_in
