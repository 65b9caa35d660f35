#include "kernels/serialize/object.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/common/random.hpp"

namespace slowdiff::kernels::serialize {
namespace {

// A nested object is shaped like a checkpoint: layers, each with a few arrays.
constexpr std::size_t array_bytes = 2048;
constexpr std::size_t arrays_per_layer = 4;

// An object is this header, its name, its text and then its children.
struct Header {
  std::uint64_t name_bytes, text_bytes, children;
};

std::string random_text(std::size_t bytes, Random& random) {
  std::string text(bytes, '\0');
  for (std::size_t at = 0; at < bytes; at += 8) {
    const std::uint64_t printable = (random.next() & 0x3f3f3f3f3f3f3f3f) + 0x3030303030303030;
    std::memcpy(&text[at], &printable, std::min<std::size_t>(8, bytes - at));
  }
  return text;
}

std::uint8_t* put(const void* data, std::size_t bytes, std::uint8_t* out) {
  std::memcpy(out, data, bytes);
  return out + bytes;
}

std::uint8_t* put_object(const Object& object, std::uint8_t* out) {
  const Header header{object.name.size(), object.text.size(), object.children.size()};
  out = put(&header, sizeof header, out);
  out = put(object.name.data(), object.name.size(), out);
  out = put(object.text.data(), object.text.size(), out);
  for (const Object& child : object.children) out = put_object(child, out);
  return out;
}

[[noreturn]] void throw_corrupt() {
  throw std::runtime_error("wrong result: the tensor does not hold an encoded object");
}

const char* take(std::span<const std::uint8_t>& rest, std::size_t bytes) {
  if (bytes > rest.size()) throw_corrupt();
  const auto* data = reinterpret_cast<const char*>(rest.data());
  rest = rest.subspan(bytes);
  return data;
}

void take_object(std::span<const std::uint8_t>& rest, Object& object) {
  Header header;
  std::memcpy(&header, take(rest, sizeof header), sizeof header);
  object.name.assign(take(rest, header.name_bytes), header.name_bytes);
  object.text.assign(take(rest, header.text_bytes), header.text_bytes);
  if (header.children > rest.size() / sizeof header) throw_corrupt();
  object.children.resize(header.children);
  for (Object& child : object.children) take_object(rest, child);
}

}  // namespace

Settings::Settings(Host host)
    : method(host.choice<Method>("method", {"per_element", "bulk", "zero_copy"})),
      bytes(host.count("bytes")),
      nested(host.text("object") == "nested") {}

Object make_object(const Settings& settings) {
  Random random(1);
  if (!settings.nested) return {.name = "string", .text = random_text(settings.bytes, random)};

  Object model{.name = "model"};
  for (std::size_t array = 0; array * array_bytes < settings.bytes; ++array) {
    if (array % arrays_per_layer == 0) {
      model.children.push_back({.name = "layer" + std::to_string(model.children.size())});
    }
    const std::size_t bytes = std::min(array_bytes, settings.bytes - array * array_bytes);
    model.children.back().children.push_back(
        {.name = "array" + std::to_string(array), .text = random_text(bytes, random)});
  }
  return model;
}

std::size_t encoded_size(const Object& object) {
  std::size_t bytes = sizeof(Header) + object.name.size() + object.text.size();
  for (const Object& child : object.children) bytes += encoded_size(child);
  return bytes;
}

void encode(const Object& object, std::uint8_t* out) {
  put_object(object, out);
}

void decode(std::span<const std::uint8_t> bytes, Object& object) {
  take_object(bytes, object);
  if (!bytes.empty()) throw_corrupt();
}

void verify_round_trip(const Object& sent, const Object& received) {
  if (sent == received) return;
  throw std::runtime_error("wrong result: the decoded object differs from the one encoded");
}

}  // namespace slowdiff::kernels::serialize
