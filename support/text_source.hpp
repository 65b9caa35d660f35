#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace slowdiff {

// A file's text as UTF-8, piece by piece, whether it is gzipped, UTF-16 or a pipe.
class TextSource {
 public:
  // "-" is standard input.
  static TextSource open(const std::string& path);
  // `bytes` must outlive it.
  static TextSource from_memory(std::string_view bytes, const std::string& name);

  const std::string& name() const { return name_; }
  // Valid until the next call; empty at the end.
  std::string_view next_piece();

 private:
  enum class Encoding { unknown, utf8, utf16_little, utf16_big };
  struct CloseFile {
    void operator()(gzFile_s* file) const;
  };

  std::string_view next_bytes();
  void detect_encoding(std::string_view& bytes);
  std::string_view decode_utf16(std::string_view bytes);

  std::string name_;
  std::unique_ptr<gzFile_s, CloseFile> file_;
  std::string_view memory_;
  std::string bytes_, decoded_;
  std::uint64_t total_bytes_ = 0;
  Encoding encoding_ = Encoding::unknown;
};

// Appends one UTF-16 code unit to UTF-8 text, joining a low surrogate to the high one before it.
void append_utf16_unit(std::string& text, char16_t unit);

}  // namespace slowdiff
