#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "probes/stacks/code_file.hpp"
#include "probes/stacks/perf_map.hpp"
#include "probes/stacks/recording.hpp"

namespace slowdiff {

struct Frame {
  const CodePlace* place = nullptr;
  const CodeFile* file = nullptr;
  const std::string* path = nullptr;

  const std::string& function() const { return place->functions[0].place.function; }
};

struct Stack {
  std::vector<Frame> frames;  // innermost first
  bool complete = false;      // it reaches the start of its thread

  // Drops the start-up code and the worker that every stack begins with. Returns whether they were
  // reached.
  bool drop_start(const std::string& harness_prefix);
  // Outermost first, with inlined functions.
  std::vector<PlacedFrame> placed() const;
};

// The code that a live process has mapped, as changes at time 0.
std::vector<AddressChange> present_mappings(pid_t process);

// What each process of a tree has mapped, as changes are applied in the order of their times.
class AddressSpaces {
 public:
  void apply(const AddressChange& change);

  // By the unwind tables, which need no frame pointers, and from where they end by frame pointers.
  Stack unwind(const CounterSample& sample);
  // Of return addresses that are known, innermost first.
  Stack stack_of(pid_t process, const std::vector<std::uint64_t>& returns);

 private:
  struct Mapping {
    std::uint64_t start = 0, size = 0, offset = 0;
    const std::string* path = nullptr;
  };

  // A return address lies after its call, and so perhaps in the next function.
  Frame frame_at(pid_t process, std::uint64_t address, bool is_return);
  std::uint64_t unwind_by_tables(const CounterSample& sample, Stack& stack);

  std::map<pid_t, std::vector<Mapping>> mappings_;  // a later one hides an earlier
  std::map<std::string, std::unique_ptr<CodeFile>> files_;
  std::map<pid_t, PerfMap> generated_;
};

}  // namespace slowdiff
