#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "reports/model/places.hpp"

struct Elf;

namespace slowdiff {

// The lines and inlined functions that DWARF tells of one file of code.
class DebugInfo {
 public:
  // Sources that were written after `built_at`, a time_t, no longer match its lines.
  DebugInfo(Elf* elf, const std::string& path, std::int64_t built_at);
  ~DebugInfo();

  // Gives the function in `frames` its line at `address`, and adds those inlined into it there.
  void describe(std::uint64_t address, std::vector<PlacedFrame>& frames);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace slowdiff
