#pragma once

#include <bitset>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace slowdiff {

struct KnownValue {
  std::string name;  // under which it was first given
  bool is_inherited = false;
};

// The values of secrets, to be found in text at a cost that hardly grows with their number.
class KnownValues {
 public:
  struct Place {
    std::size_t begin = 0, end = 0;
    const KnownValue* origin = nullptr;
  };

  // Adds the forms that it has in a URL and in JSON too.
  void add(std::string_view value, const KnownValue& origin);

  const KnownValue* find(std::string_view value) const;
  // The size of the longest value that `text` starts with, or 0.
  std::size_t longest_at_start(std::string_view text) const;
  // Where values stand that can be told from ordinary text. A message errs on the side of hiding:
  // shorter values count there, and so do the pieces that are left when a program cuts a long one.
  std::vector<Place> places_in(std::string_view text, bool is_message) const;

 private:
  void add_form(const std::string& value, const KnownValue& origin);
  Place whole_value_at(std::string_view text, std::size_t at, bool is_message) const;
  void add_pieces_in(std::string_view text, std::vector<Place>& places) const;

  std::map<std::string, KnownValue, std::less<>> values_;
  std::bitset<1U << 16U> first_two_letters_;
  // Each run of eight letters of the long values: which of them has it, and where.
  std::vector<std::string> long_values_;
  std::map<std::string, std::pair<std::size_t, std::size_t>, std::less<>> pieces_;
};

}  // namespace slowdiff
