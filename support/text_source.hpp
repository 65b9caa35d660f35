#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace slowdiff {

// A file's text, a window at a time. The file may be gzipped or a pipe. One that starts with a
// byte-order mark is converted to UTF-8, and any other passes as it is.
class TextSource {
 public:
  // "-" is standard input.
  explicit TextSource(const std::string& path);
  TextSource(std::string text, std::string name);

  const std::string& name() const { return name_; }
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

  std::string name_, text_;
  bool is_gzipped_ = false;
  std::size_t at_ = 0;
  std::uint64_t dropped_bytes_ = 0;
  std::shared_ptr<void> file_;     // until its end
  std::shared_ptr<void> decoder_;  // none for UTF-8
  std::uint64_t decoded_lines_ = 0;
};

}  // namespace slowdiff
