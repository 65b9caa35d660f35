// The object that `serialize` sends, its encoding, and the slow way to make a tensor of that.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/common/workload.hpp"

namespace slowdiff::kernels::serialize {

enum class Method : std::uint8_t { per_element, bulk, zero_copy };

struct Settings {
  explicit Settings(Host host);

  Method method;
  std::uint64_t bytes;  // of text in the object; its encoding is a little longer
  bool nested;
};

// A named string, or a named group of objects.
struct Object {
  std::string name;
  std::string text;
  std::vector<Object> children;

  bool operator==(const Object&) const = default;
};

Object make_object(const Settings& settings);

std::size_t encoded_size(const Object& object);
// `out` has room for encoded_size(object).
void encode(const Object& object, std::uint8_t* out);
// Reuses the storage that `object` has. Throws if `bytes` are no encoding.
void decode(std::span<const std::uint8_t> bytes, Object& object);

// Throws unless the two are equal.
void verify_round_trip(const Object& sent, const Object& received);

// Copies `bytes` as a tensor constructor does that sees only a sequence of boxed numbers.
void convert_per_element(std::span<const std::uint8_t> bytes, std::uint8_t* tensor);

}  // namespace slowdiff::kernels::serialize
