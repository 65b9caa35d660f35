#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace slowdiff {

// A hash of a stream, in constant memory, which does not depend on how the stream was cut up.
class OutputDigest {
 public:
  // Where a command ran is no part of what it printed, so `folder` and the `checkout` that it lies
  // in are left out.
  OutputDigest(std::string checkout, std::string folder);

  void add(std::string_view bytes);
  std::string finish();

 private:
  void hash_all_but(std::size_t kept);
  void hash(std::string_view bytes);
  void mix_word();

  std::string checkout_, folder_;
  std::string pending_;  // may hold the start of a path
  std::uint64_t state_ = 0, word_ = 0, length_ = 0;
};

}  // namespace slowdiff
