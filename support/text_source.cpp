#include "support/text_source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "support/error.hpp"

namespace slowdiff {
namespace {

constexpr std::uint64_t most_gibibytes = 4;
constexpr unsigned piece_bytes = 64 * 1024;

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

// Takes the byte-order mark off `text`. UTF-8 needs no decoder.
std::shared_ptr<void> decoder_by_mark(std::string& text) {
  UErrorCode error = U_ZERO_ERROR;
  std::int32_t mark_bytes = 0;
  const char* encoding = ucnv_detectUnicodeSignature(
      text.data(), static_cast<std::int32_t>(text.size()), &mark_bytes, &error);
  text.erase(0, mark_bytes);
  if (!encoding || std::strcmp(encoding, "UTF-8") == 0) return nullptr;
  UConverter* decoder = ucnv_open(encoding, &error);
  ucnv_setToUCallBack(decoder, UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &error);
  return {decoder, ucnv_close};
}

}  // namespace

TextSource::TextSource(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_read(name_, errno);
  // zlib passes bytes that are not gzipped through as they are.
  const gzFile file = gzdopen(descriptor, "rb");
  if (!file) fail_to_read(name_, ENOMEM);
  file_.reset(file, gzclose);
  gzbuffer(file, piece_bytes / 2);
  struct stat status = {};
  if (fstat(descriptor, &status) == 0) check_size(status.st_size, name_);
}

TextSource::TextSource(std::string text, std::string name)
    : name_(std::move(name)), text_(std::move(text)) {
  decode_from(0);
}

void TextSource::read_piece() {
  text_.erase(0, at_);
  dropped_bytes_ += std::exchange(at_, 0);
  const std::size_t start = text_.size();
  text_.resize(start + piece_bytes);
  const auto file = static_cast<gzFile>(file_.get());
  const int count = gzread(file, text_.data() + start, piece_bytes);
  int status = Z_OK;
  gzerror(file, &status);
  if (status == Z_ERRNO) fail_to_read(name_, errno);
  if (status != Z_OK) {
    throw InputError(fmt::format("{}: the gzip data is {}; copy or write the file again", name_,
                                 status == Z_BUF_ERROR ? "truncated" : "damaged"));
  }
  check_size(gztell(file), name_);
  is_gzipped_ = gzdirect(file) == 0;
  if (count < static_cast<int>(piece_bytes)) file_.reset();
  text_.resize(start + count);
  decode_from(start);
}

void TextSource::decode_from(std::size_t start) {
  if (start == 0 && position() == 0) decoder_ = decoder_by_mark(text_);
  if (!decoder_) return;
  // The decoder keeps half a character until the next piece brings the rest.
  std::vector<UChar> units(text_.size() - start + U16_MAX_LENGTH);
  const char* in = text_.data() + start;
  UChar* out = units.data();
  UErrorCode error = U_ZERO_ERROR;
  ucnv_toUnicode(static_cast<UConverter*>(decoder_.get()), &out, out + units.size(), &in,
                 text_.data() + text_.size(), nullptr, /*flush=*/!file_, &error);
  text_.resize(start);
  icu::UnicodeString(units.data(), static_cast<std::int32_t>(out - units.data()))
      .toUTF8String(text_);
  decoded_lines_ += std::ranges::count(std::string_view(text_).substr(start), '\n');
  if (U_SUCCESS(error)) return;
  throw InputError(
      fmt::format("{}:{}: the text is damaged: these bytes are no character in the encoding that "
                  "its byte-order mark names; copy or write the file again",
                  name_, decoded_lines_ + 1));
}

}  // namespace slowdiff
