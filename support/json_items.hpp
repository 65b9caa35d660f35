#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "support/text_source.hpp"
#include "support/value.hpp"

namespace slowdiff {

inline constexpr std::size_t most_nesting = 200;
inline constexpr std::size_t most_held_values = 4'000'000;

struct JsonSize {
  std::size_t values = 0;
  std::size_t text_bytes = 0;
};

// Reads the objects of a long list with simdjson, several times as fast as nlohmann/json does. It
// reports no error: whatever needs a repair or a message is left for the other reader.
class FastItemReader {
 public:
  using Take = std::function<void(Value& item, JsonSize size)>;

  FastItemReader(TextSource& source, std::uint32_t& line, Take take);
  ~FastItemReader();

  // Call it after the list's bracket or after an item. It stops after an item, or where it began,
  // and says whether it read any.
  bool read(bool after_bracket);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

}  // namespace slowdiff
