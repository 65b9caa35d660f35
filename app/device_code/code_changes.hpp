#pragma once

#include <string>
#include <vector>

#include "reports/findings/causes/kernel_code.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

struct KernelPair {
  const KernelCode *base = nullptr, *head = nullptr;
  KernelTime time = KernelTime::unknown;
  // Set by find_code_changes. Where the bytes differ there is a finding, or else a note.
  std::vector<Finding> findings;
  std::string note;

  bool is_same() const { return base->digest == head->digest; }
};

// Disassembles the kernels whose bytes differ, and says how.
void find_code_changes(std::vector<KernelPair>& pairs, bool may_be_quoted);

// The same for the cases of two reports of machine code. The head's cases get what is found.
void add_code_changes(const Report& base, Report& head, bool may_be_quoted);

}  // namespace slowdiff
