#include "app/workers/launcher/output_digest.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <utility>

namespace slowdiff {

OutputDigest::OutputDigest(std::string checkout, std::string folder)
    : checkout_(std::move(checkout)), folder_(std::move(folder)) {}

void OutputDigest::add(std::string_view bytes) {
  pending_ += bytes;
  hash_all_but(folder_.size());
}

std::string OutputDigest::finish() {
  hash_all_but(0);
  mix_word();
  word_ = length_;
  mix_word();
  std::array<char, 16> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), state_, 16).ptr};
}

void OutputDigest::hash_all_but(std::size_t kept) {
  std::string_view rest = pending_;
  while (rest.size() > kept) {
    const std::size_t path = checkout_.size() > 1 ? rest.find(checkout_) : std::string_view::npos;
    const std::size_t plain = std::min(path, rest.size() - kept);
    hash(rest.substr(0, plain));
    rest.remove_prefix(plain);
    if (plain != path) break;
    rest.remove_prefix(rest.starts_with(folder_) ? folder_.size() : checkout_.size());
  }
  pending_.erase(0, pending_.size() - rest.size());
}

// A word at a time, to keep up with a pipe.
void OutputDigest::hash(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t filled = length_ % sizeof word_;
    const std::size_t count = std::min(sizeof word_ - filled, bytes.size());
    if (count == sizeof word_) {
      std::memcpy(&word_, bytes.data(), sizeof word_);
    } else {
      std::memcpy(reinterpret_cast<char*>(&word_) + filled, bytes.data(), count);
    }
    bytes.remove_prefix(count);
    if ((length_ += count) % sizeof word_ == 0) mix_word();
  }
}

void OutputDigest::mix_word() {
  state_ = (state_ ^ std::exchange(word_, 0)) * 0x9e3779b97f4a7c15 + 1;
  state_ ^= state_ >> 32;
}

}  // namespace slowdiff
