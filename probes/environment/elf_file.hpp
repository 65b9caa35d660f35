#pragma once

#include <gelf.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/descriptor.hpp"

namespace slowdiff {

// What identifies a program or library. Only the parts that are asked for are read.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path);

  bool valid() const { return !segments_.empty(); }
  // The dynamic loader that a program names; empty for a static one.
  std::string loader() const;
  bool has_line_tables() const;
  // In hexadecimal; empty if the linker wrote none.
  std::string build_id() const;
  // In hexadecimal. Of the code alone, as conda writes an environment's path into the data of its
  // libraries. A large segment is sampled.
  std::string checksum() const;

 private:
  // Nothing if it reaches past the end of the file.
  std::string_view read(std::uint64_t offset, std::uint64_t length) const;

  Descriptor file_;
  std::shared_ptr<Elf> elf_;
  std::vector<GElf_Phdr> segments_;
};

}  // namespace slowdiff
