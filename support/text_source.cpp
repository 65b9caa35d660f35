#include "support/text_source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unicode/ucsdet.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "support/error.hpp"

// Stands in for ICU's 30 MB of tables, which its detector never reads.
extern "C" const char U_ICUDATA_ENTRY_POINT[64] = {};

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

// ICU names the encoding. Only UTF-16 and UTF-32 are converted: other bytes may be a file's name.
std::shared_ptr<void> decoder_for(std::string_view start) {
  constexpr int confidence_in_any_bytes = 10;
  if (start.starts_with(sqlite_signature)) return nullptr;
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&error));
  ucsdet_setText(detector.getAlias(), start.data(), static_cast<int>(start.size()), &error);
  const UCharsetMatch* match = ucsdet_detect(detector.getAlias(), &error);
  if (!match || ucsdet_getConfidence(match, &error) <= confidence_in_any_bytes) return nullptr;
  const std::string encoding = ucsdet_getName(match, &error);
  if (!encoding.starts_with("UTF-") || encoding == "UTF-8") return nullptr;
  const iconv_t decoder = iconv_open("UTF-8//IGNORE", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(decoder) == -1) fail_to_read(encoding, errno);
  return {decoder, iconv_close};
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
  constexpr std::size_t telling_bytes = 32;
  const bool is_first = start == 0 && position() == 0;
  if (is_first) decoder_ = decoder_for(first_bytes_ = text_.substr(0, telling_bytes));
  if (decoder_) {
    undecoded_.append(text_, start);
    std::size_t in_left = undecoded_.size(), out_left = 2 * in_left;
    text_.resize(start + out_left);
    char *in = undecoded_.data(), *out = text_.data() + start;
    iconv(decoder_.get(), &in, &in_left, &out, &out_left);
    text_.resize(text_.size() - out_left);
    undecoded_.erase(0, undecoded_.size() - in_left);  // half a character may wait for the rest
  }
  constexpr std::string_view byte_order_mark = "\uFEFF";
  if (is_first && text_.starts_with(byte_order_mark)) skip(byte_order_mark.size());
}

}  // namespace slowdiff
