#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/text_source.hpp"
#include "support/value.hpp"

namespace slowdiff {

// Is offered each item of the top object's arrays as it is read, with the array's key and as much
// of the top object as came before; the items of a top array have the empty key. An item for which
// it returns true is left out of the result, so that a huge file needs little memory.
using ItemConsumer = std::function<bool(const Value& top, std::string_view key, const Value& item)>;

// These read JSON as people save it (docs/formats.md), and throw InputError "NAME:LINE: ...".
Value parse_json(std::string_view text, const std::string& name);
// `path` may be gzipped or a pipe; "-" is standard input.
Value read_json_file(const std::string& path);
// Unlike the others it lets a key repeat, since other tools' files do that in fields of no
// interest. In the top object's member `unescaped_list`, text may hold bare quotes, and bytes
// that are no UTF-8.
Value stream_json(TextSource& source, const ItemConsumer& consume,
                  std::string_view unescaped_list = {});

// A list too long to hold as Values: it is written in place of `stand_in`, an item at a time.
struct LongList {
  const Value* stand_in = nullptr;
  std::size_t size = 0;
  std::function<Value(std::size_t)> item;
};

// Strict JSON in valid UTF-8, whatever the strings hold. NaN and infinity become null.
// Indented text ends in a newline; the other is one line with none.
std::string write_json(const Value& value, bool indented = true, const LongList& list = {});

}  // namespace slowdiff
