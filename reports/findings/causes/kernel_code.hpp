#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reports/model/finding.hpp"
#include "reports/model/kernel_code.hpp"

namespace slowdiff {

struct CodeChange {
  Finding finding;
  PlacedFrame line;     // empty without a line table
  bool in_head = true;  // if not, the line is gone
};

// What is known of a kernel's time in the head.
enum class KernelTime : std::uint8_t { unknown, slower, faster };

// What changed in one kernel's machine code, the most telling first. Nothing, where only the order
// and the registers did. A saving is not given for a slower kernel while something else changed,
// nor a cost for a faster one.
std::vector<CodeChange> kernel_code_changes(const std::string& kernel, const CodeByLine& base,
                                            const CodeByLine& head, KernelTime time);

}  // namespace slowdiff
