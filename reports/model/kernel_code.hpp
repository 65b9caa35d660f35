#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "reports/model/places.hpp"

namespace slowdiff {

// The source of a report whose cases are kernels' machine code.
inline constexpr std::string_view device_code_source = "cuobjdump";

// 90 for "sm_90a"; 0 for any other text.
inline int architecture_number(std::string_view architecture) {
  constexpr std::string_view start = "sm_";
  int number = 0;
  if (architecture.starts_with(start)) {
    std::from_chars(architecture.data() + start.size(), architecture.data() + architecture.size(),
                    number);
  }
  return number;
}

// Where a cubin lies: inside a fat binary at these bytes of a file, or else it is the file.
struct CubinPlace {
  std::string file;
  std::size_t offset = 0, size = 0;
  std::string name;  // as cuobjdump extracts it; empty if it is the file

  auto operator<=>(const CubinPlace&) const = default;
};

// One kernel, compiled for one architecture. Registers and local memory are a thread's.
struct KernelCode {
  std::string symbol;
  std::string architecture;  // "sm_90a"
  std::uint32_t registers = 0, shared_bytes = 0;
  std::optional<std::uint32_t> local_bytes;  // absent where recursion leaves the stack unknown
  std::uint64_t code_bytes = 0;
  std::uint32_t most_threads = 0, required_threads = 0;  // of a block; 0 where it sets none

  CubinPlace cubin;
  // Its own and those that it calls, by their names and their indices in the symbol table.
  std::map<std::string, std::size_t> functions;
  std::size_t digest = 0;  // of those functions' bytes
};

// clang-format off
enum class Operation : std::uint8_t {
  integer, half, single, double_precision, conversion, special, tensor, branch, barrier, shuffle,
  global_load, global_store, shared_load, shared_store, atomic, texture, local, other
};
// clang-format on

// What is left of an instruction without its registers. Those that a compiler freely puts in each
// other's place have one name.
struct Instruction {
  Operation operation = Operation::other;
  std::string name;
  int bytes = 0;  // that a load or a store moves

  auto operator<=>(const Instruction&) const = default;
};

// A number that stands in an instruction.
struct Immediate {
  enum class Use : std::uint8_t { bound, mask, offset, integer, real, moved };
  std::uint32_t bits = 0;
  Use use = Use::integer;

  auto operator<=>(const Immediate&) const = default;
};

// How often each stands in the code, not how often it runs.
struct CodeTally {
  std::map<Instruction, int> instructions;
  std::map<Immediate, int> immediates;

  void add(const CodeTally& more) {
    for (const auto& [instruction, count] : more.instructions) instructions[instruction] += count;
    for (const auto& [immediate, count] : more.immediates) immediates[immediate] += count;
  }
};

// By the innermost line of the user's. With no line table, all is under one empty frame.
using CodeByLine = std::map<PlacedFrame, CodeTally>;

}  // namespace slowdiff
