#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/profile.hpp"

namespace slowdiff {

// A program or a library as it is loaded.
struct ProgramImage {
  struct Section {
    std::string name;
    std::uint64_t start = 0, size = 0;
    std::string bytes;         // empty if it starts as zeros
    bool is_constant = false;  // and no code
  };
  struct Symbol {
    std::string name;
    std::uint64_t start = 0, size = 0;
    bool is_function = false;
  };

  std::vector<Section> sections;
  std::vector<Symbol> symbols;  // by their starts
};

// Absent unless it is an ELF file for x86-64 with its symbol table, and not huge.
std::optional<ProgramImage> read_image(const std::string& path);

// Bytes that differ are no change where they are an address, or a distance, that leads to the same
// thing on both sides. Names are those of the symbols.
MachineCodeDiff compare_images(const ProgramImage& base, const ProgramImage& head);

}  // namespace slowdiff
