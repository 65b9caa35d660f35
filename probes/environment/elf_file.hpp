#pragma once

#include <elf.h>

#include <cstdint>
#include <string>
#include <vector>

#include "support/descriptor.hpp"

namespace slowdiff {

// The little that is needed of a 64-bit ELF file, in a few reads however large it is. libelf would
// do too, but every worker links this part, and would then list it among its own libraries.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path);

  bool valid() const { return !segments_.empty(); }
  // The dynamic loader that a program names; empty for a static one.
  std::string loader() const;
  // In hexadecimal; empty if the linker wrote none.
  std::string build_id() const;
  // In hexadecimal. Of the code alone, as conda writes an environment's path into the data of its
  // libraries. A large segment is sampled.
  std::string checksum() const;

  // Fewer bytes, or none, past the end of the file.
  std::string read(std::uint64_t offset, std::uint64_t length) const;

 private:
  Descriptor file_;
  std::vector<Elf64_Phdr> segments_;
};

}  // namespace slowdiff
