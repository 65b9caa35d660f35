#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "reports/model/kernel_code.hpp"

namespace slowdiff {

// The lines of a kernel's two sides, paired by the code that they hold, since edits move them.
class KernelLines {
 public:
  struct Pair {
    const PlacedFrame *base_line = nullptr, *head_line = nullptr;  // null where it has no partner
    const CodeTally *base = nullptr, *head = nullptr;              // empty there, but not null
  };
  // How much of a change lies between these two tallies.
  using Weight = std::function<int(const CodeTally& base, const CodeTally& head)>;

  // Both must outlive this.
  KernelLines(const CodeByLine& base, const CodeByLine& head);

  // Null if none has any weight.
  const Pair* heaviest(const Weight& weight) const;

 private:
  std::vector<Pair> pairs_;
};

}  // namespace slowdiff
