#pragma once

#include <gelf.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/kernel_code.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

inline constexpr std::string_view fat_binary_signature = "\x50\xED\x55\xBA";

// A program, library, object, archive, fat binary or cubin. Only what is asked for is read.
class BinaryFile {
 public:
  explicit BinaryFile(const std::string& path);

  // Null if it cannot be read.
  Elf* elf() const { return elf_.get(); }
  bool is_cubin() const;
  // Where each compiled source's device code lies. Throws InputError if the file is damaged.
  std::vector<CubinPlace> fat_binaries() const;
  // Whether some string of the host's code holds `part` and is accepted. A program registers each
  // kernel by its symbol, so this tells what it holds without unpacking anything.
  bool has_string(std::string_view part,
                  const std::function<bool(std::string_view)>& accepts) const;
  // Empty if they reach past its end.
  std::string bytes_at(std::size_t offset, std::size_t size) const;

 private:
  void add_fat_binaries(std::size_t offset, std::size_t size, std::vector<CubinPlace>& found) const;
  void add_fat_binaries(Elf* object, std::vector<CubinPlace>& found) const;

  std::string path_;
  Descriptor file_;
  std::size_t size_ = 0;
  std::shared_ptr<Elf> elf_;
};

}  // namespace slowdiff
