#include "support/text_source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "support/error.hpp"

namespace slowdiff {
namespace {

constexpr std::uint64_t most_gibibytes = 4;
constexpr unsigned piece_bytes = 128 * 1024;

void check_size(std::uint64_t bytes, const std::string& name) {
  if (bytes <= most_gibibytes << 30) return;
  throw InputError(fmt::format("{}: too large: the limit is {} GiB unpacked; record a shorter run",
                               name, most_gibibytes));
}

[[noreturn]] void fail_to_read(const std::string& name, int error) {
  if (error == EISDIR) throw InputError(name + ": is a folder; name a file in it");
  if (error == ENOENT) throw InputError(name + ": no such file; check the path");
  throw InputError(fmt::format("{}: cannot be read: {}", name, std::strerror(error)));
}

void append_code_point(std::string& text, char32_t code) {
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr unsigned lead_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(lead_bits[continuations] | code >> (6 * continuations));
  for (int shift = 6 * (continuations - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80 | (code >> shift & 0x3F));
  }
}

// A high surrogate waits at the end of the text as three bytes. Returns its ten bits, or -1.
int waiting_surrogate(std::string_view text) {
  if (text.size() < 3) return -1;
  const auto* tail = reinterpret_cast<const unsigned char*>(text.data() + text.size() - 3);
  if (tail[0] != 0xED || (tail[1] & 0xF0) != 0xA0) return -1;
  return (tail[1] & 0x0F) << 6 | (tail[2] & 0x3F);
}

}  // namespace

void append_utf16_unit(std::string& text, char16_t unit) {
  const int high = (unit & 0xFC00) == 0xDC00 ? waiting_surrogate(text) : -1;
  if (high < 0) return append_code_point(text, unit);
  text.resize(text.size() - 3);
  append_code_point(text, 0x10000 + (high << 10 | (unit & 0x3FF)));
}

void TextSource::CloseFile::operator()(gzFile_s* file) const {
  gzclose(file);
}

TextSource TextSource::open(const std::string& path) {
  TextSource source;
  source.name_ = path == "-" ? "standard input" : path;
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_read(source.name_, errno);
  // zlib passes bytes that are not gzipped through as they are.
  source.file_.reset(gzdopen(descriptor, "rb"));
  if (!source.file_) fail_to_read(source.name_, ENOMEM);
  gzbuffer(source.file_.get(), piece_bytes / 4);
  struct stat status = {};
  if (fstat(descriptor, &status) == 0) check_size(status.st_size, source.name_);
  source.bytes_.resize(piece_bytes);
  return source;
}

TextSource TextSource::from_memory(std::string_view bytes, const std::string& name) {
  TextSource source;
  source.name_ = name;
  source.memory_ = bytes;
  return source;
}

std::string_view TextSource::next_piece() {
  std::string_view bytes = next_bytes();
  if (encoding_ == Encoding::unknown) detect_encoding(bytes);
  return encoding_ == Encoding::utf8 ? bytes : decode_utf16(bytes);
}

// Every piece but the last is full, so none ends inside a UTF-16 unit.
std::string_view TextSource::next_bytes() {
  if (!file_) {
    const std::string_view piece = memory_.substr(0, piece_bytes);
    memory_.remove_prefix(piece.size());
    return piece;
  }
  const int count = gzread(file_.get(), bytes_.data(), piece_bytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail_to_read(name_, errno);
  if (status != Z_OK) {
    throw InputError(fmt::format("{}: the gzip data is {}; copy or write the file again", name_,
                                 status == Z_BUF_ERROR ? "truncated" : "damaged"));
  }
  total_bytes_ += count;
  check_size(total_bytes_, name_);
  return {bytes_.data(), static_cast<std::size_t>(count)};
}

void TextSource::detect_encoding(std::string_view& bytes) {
  using namespace std::string_view_literals;
  const auto skip = [&](std::string_view mark) {
    const bool present = bytes.starts_with(mark);
    if (present) bytes.remove_prefix(mark.size());
    return present;
  };
  if (skip("\xFF\xFE\0\0"sv) || skip("\0\0\xFE\xFF"sv)) {
    throw InputError(name_ + ": the text is UTF-32; save it as UTF-8");
  }
  // With no byte-order mark, UTF-16 shows by the zero byte in its first, ASCII, character.
  const bool one_zero = bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0);
  if (skip("\xFF\xFE") || (one_zero && bytes[1] == 0)) {
    encoding_ = Encoding::utf16_little;
  } else if (skip("\xFE\xFF") || one_zero) {
    encoding_ = Encoding::utf16_big;
  } else {
    encoding_ = Encoding::utf8;
    skip("\xEF\xBB\xBF");
  }
}

std::string_view TextSource::decode_utf16(std::string_view bytes) {
  // The first half of a surrogate pair is held back until its second half is read.
  decoded_.erase(0, decoded_.size() - (waiting_surrogate(decoded_) < 0 ? 0 : 3));
  const std::size_t high = encoding_ == Encoding::utf16_little ? 1 : 0;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    append_utf16_unit(decoded_, static_cast<unsigned char>(bytes[at + high]) << 8 |
                                    static_cast<unsigned char>(bytes[at + 1 - high]));
  }
  return {decoded_.data(), decoded_.size() - (waiting_surrogate(decoded_) < 0 ? 0 : 3)};
}

}  // namespace slowdiff
