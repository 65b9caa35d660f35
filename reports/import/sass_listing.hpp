#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/kernel_code.hpp"

namespace slowdiff {

// Reads what `nvdisasm -c -gi` prints. It leaves out what changes with scheduling and the choice of
// registers: the order, moves, waits, and the addresses of code and of constants.
class SassListing {
 public:
  // Says of a path in the line table how it is shown, and whether it is the user's.
  using FrameOf = std::function<PlacedFrame(const std::string& path)>;

  explicit SassListing(FrameOf frame_of) : frame_of_(std::move(frame_of)) {}

  void read_line(std::string_view line);
  // By the symbol of each function that has a section of its own.
  std::map<std::string, CodeByLine> finish() &&;

 private:
  void read_place(std::string_view line);
  void read_instruction(std::uint32_t address, std::string_view text);
  void end_function();

  FrameOf frame_of_;
  std::map<std::string, PlacedFrame, std::less<>> files_;
  std::map<std::string, CodeByLine> functions_;
  CodeByLine* function_ = nullptr;
  std::vector<PlacedFrame> frames_;  // of the next instruction, innermost first
  CodeTally* tally_ = nullptr;       // of those frames, once an instruction has used them
  std::set<std::uint32_t> return_addresses_;
};

}  // namespace slowdiff
