#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "reports/model/value.hpp"

namespace slowdiff {

// Takes the items of one array as they are read, so that a huge file needs little memory. The
// array, which is the member `key` of the top object or the top value itself, is left empty.
struct StreamedArray {
  std::string key;
  std::function<void(const Value&)> on_item;
};

// Both read JSON as people save it (docs/formats.md), and throw InputError "NAME:LINE: ...".
Value parse_json(std::string_view text, const std::string& name);
// `path` may be gzipped or a pipe; "-" is standard input.
Value read_json_file(const std::string& path, const StreamedArray* streamed = nullptr);

// Strict JSON in valid UTF-8, whatever the strings hold. NaN and infinity become null.
std::string write_json(const Value& value, bool indented = true);

}  // namespace slowdiff
