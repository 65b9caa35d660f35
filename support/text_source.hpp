#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace slowdiff {

// Such a file passes as it is, though the zeros in its header may look like UTF-16.
inline constexpr std::string_view sqlite_signature = "SQLite format 3";

// A file's text as UTF-8, a window at a time, whether it is gzipped, UTF-16 or a pipe.
class TextSource {
 public:
  // "-" is standard input.
  explicit TextSource(const std::string& path);
  TextSource(std::string text, std::string name);

  const std::string& name() const { return name_; }
  // As they were before decoding, once any text was read. A binary file can pass for UTF-16.
  const std::string& first_bytes() const { return first_bytes_; }
  bool is_gzipped() const { return is_gzipped_; }
  std::uint64_t position() const { return dropped_bytes_ + at_; }
  // What comes next: at least `bytes` of it, unless the text ends first. Valid until the next call.
  std::string_view ahead(std::size_t bytes) {
    while (text_.size() - at_ < bytes && file_) read_piece();
    return {text_.data() + at_, text_.size() - at_};
  }
  void skip(std::size_t bytes) { at_ += bytes; }

 private:
  void read_piece();
  void decode_from(std::size_t start);

  std::string name_, text_, first_bytes_;
  bool is_gzipped_ = false;
  std::size_t at_ = 0;
  std::uint64_t dropped_bytes_ = 0;
  std::shared_ptr<void> file_;     // until its end
  std::shared_ptr<void> decoder_;  // none for UTF-8
  std::string undecoded_;
};

}  // namespace slowdiff
