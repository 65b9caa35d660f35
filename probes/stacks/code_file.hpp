#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/places.hpp"

namespace slowdiff {

// How to find a function's caller on x86-64. The frame's top is the stack or the frame register
// plus `top_offset`, and the return address lies just below it.
struct UnwindRule {
  bool from_frame_register = false;
  std::int64_t top_offset = 0;
  std::optional<std::int64_t> saved_frame_offset;  // from the top
  bool outermost = false;
};

// What a file says of one place in its code.
struct CodePlace {
  // The function, then those inlined into it there. Code without a symbol is "[FILE]".
  std::vector<PlacedFrame> functions;
  std::optional<UnwindRule> unwind;
  bool follows_syscall = false;
};

// A program or library, read with elfutils from local files alone. One that cannot be read has no
// symbols.
class CodeFile {
 public:
  explicit CodeFile(const std::string& path);
  ~CodeFile();

  // "library.libc"; empty for a program.
  const std::string& library() const;
  const CodePlace& at(std::uint64_t file_offset);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace slowdiff
