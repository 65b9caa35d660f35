#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The parts of one line of `go test -bench`.
namespace slowdiff::go {

// Views into one line, so that what lies between two words can be told.
using Words = std::span<const std::string_view>;

struct Measurement {
  std::size_t first_word = 0;
  std::uint64_t iterations = 0;
  std::vector<std::pair<std::string_view, double>> values;  // by unit
};

std::string without_colours(std::string_view line);
std::vector<std::string_view> words_in(std::string_view line);
std::string_view text_of(Words words);
bool has_tab_after(std::string_view word, std::string_view line);

// The benchmark's name that ends a word, or nothing. Output with no newline may come before it.
std::string_view name_in(std::string_view word);
// "-8" for "BenchmarkSort-8", or nothing.
std::string_view number_suffix(std::string_view name);
// The iteration count and the pairs of a value and a unit that end a line.
std::optional<Measurement> measurement_in(Words words);

}  // namespace slowdiff::go
