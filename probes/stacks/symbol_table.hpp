#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

struct Dwfl_Module;

namespace slowdiff {

// A module's function symbols by address. elfutils' own look-up scans them all each time.
class SymbolTable {
 public:
  SymbolTable() = default;
  SymbolTable(Dwfl_Module* module, const std::string& path);

  // Empty where no symbol covers the address.
  std::string_view at(std::uint64_t address) const;

 private:
  struct Symbol {
    std::uint64_t start = 0, size = 0;
    std::string_view name;  // owned by the module
    int rank = 0;           // among the names of one address, the lowest is used
  };

  std::vector<Symbol> symbols_;
};

}  // namespace slowdiff
