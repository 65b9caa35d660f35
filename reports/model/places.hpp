#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace slowdiff {

// A place in somebody's code. Without debug information, only the function is known.
struct Place {
  std::string function;
  std::string file;  // from the root of its repository or package
  int line = 0;

  auto operator<=>(const Place&) const = default;
  // "src/parse.c:12", or "".
  std::string where() const;
  // "parse (src/parse.c:12)"
  std::string in_words() const;
  // As Python's stacks name it: "parse (reader.py)".
  std::string python_frame() const;
};

// A source file as it was compiled. Each lives for as long as the process.
struct CompiledUnit {
  std::string file;      // from the root of its repository or package
  std::string producer;  // the compiler and its flags

  auto operator<=>(const CompiledUnit&) const = default;
};

struct PlacedFrame {
  Place place;
  std::string path;       // on this machine, so it is never stored
  bool is_users = false;  // or a package's; not the runtime's or the standard library's
  int source = -1;        // its file's index in the SampledSources of both sides
  const CompiledUnit* unit = nullptr;

  auto operator<=>(const PlacedFrame&) const = default;
};

// What a sample measured. `python` is CPU time, and `python_wall` holds waits too. `live_bytes`
// are those at the peak, and `kept_bytes` those that a call leaves behind.
enum class Spent : std::uint8_t {
  user,
  syscall,
  wait,
  page_fault,
  python,
  python_wall,
  live_bytes,
  kept_bytes,
  allocation,
  instruction,
  python_line,
  live_gpu_bytes
};

// A whole stack, with its lines.
struct PlacedStack {
  Spent spent = Spent::user;
  std::string syscall;              // of a call or a wait
  std::vector<PlacedFrame> frames;  // outermost first
  double amount = 0;                // per call: seconds, bytes or a count
  double samples = 1;
};

// What a report keeps of placed stacks: the nearest code of the user's, and the innermost function.
struct Site {
  Spent spent = Spent::user;
  std::string syscall;
  Place place;
  std::string leaf;
  double amount = 0;
};

inline bool is_python(Spent spent) {
  return spent == Spent::python || spent == Spent::python_wall;
}

// Counted one by one, and not sampled.
inline bool is_exact(Spent spent) {
  return spent == Spent::instruction || spent == Spent::python_line;
}

// Whether it is a file of PyTorch or JAX, through which all of a model's time passes. `file` is as
// in a Place.
bool is_framework_file(const std::string& file);

// Adds up equal stacks, and drops those that come to nothing.
std::vector<PlacedStack> merged(std::vector<PlacedStack> stacks);

// The heaviest few of each kind.
std::vector<Site> sites_of(const std::vector<PlacedStack>& stacks);

}  // namespace slowdiff
