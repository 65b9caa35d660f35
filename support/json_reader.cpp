#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <utility>

#include "support/json_items.hpp"
#include "support/json_repair.hpp"
#include "support/json_text.hpp"

namespace slowdiff {

// Builds Values from the events of nlohmann/json's SAX parser.
class JsonReader {
 public:
  JsonReader(TextSource& source, const ItemConsumer* consume, std::string_view unescaped_list = {})
      : repair_(source),
        consume_(consume),
        unescaped_list_(unescaped_list),
        fast_(source, repair_.line, [this](Value& item, JsonSize size) { offer(item, size); }) {}

  Value read() {
    nlohmann::json::sax_parse(Bytes{this}, Bytes{this}, this, nlohmann::json::input_format_t::json,
                              /*strict=*/false);
    repair_.skip_trailing_logs(top_.line(),
                               top_.is(Value::Kind::object) || top_.is(Value::Kind::array));
    if (!consume_) refuse_repeated_keys(top_);
    return std::move(top_);
  }

  bool null() { return std::exchange(stands_in_, false) || add(Value()); }
  bool boolean(bool value) { return add(value); }
  bool number_unsigned(std::uint64_t) {
    Value number(repair_.number);
    number.text_ = repair_.word;
    return add(std::move(number));
  }
  bool string(std::string& text) { return add(std::move(text)); }
  bool key(std::string& text) {
    has_key_ = true;
    hold({.text_bytes = text.size()});
    if (open_.size() == 1) repair_.is_unescaped = !text.empty() && text == unescaped_list_;
    open_.back()->append(text, Value());
    return true;
  }
  bool start_object(std::size_t) { return add(Value::object()); }
  bool start_array(std::size_t) {
    add(Value::array());
    if (in_streamed_list() && fast_.read(true)) {
      stands_in_ = true;
      pending_ = "null";
      repair_.word = "}";
    }
    return true;
  }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_.pop_back();
    return end_value();
  }
  // The repair leaves none of these.
  bool number_integer(std::int64_t) { return false; }
  bool number_float(double, const std::string&) { return false; }
  bool binary(nlohmann::json::binary_t&) { return false; }

  bool parse_error(std::size_t, const std::string&, const std::exception&) {
    if (repair_.word.empty() || (!open_.empty() && repair_.word.size() > 1 && repair_.at_end())) {
      repair_.fail(
          "the JSON ends early: the file is truncated, or a bracket or quote is not closed");
    }
    repair_.fail_expecting(expected());
  }

 private:
  // The repaired text, as the library takes it. No token is read before it is needed.
  struct Bytes {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    JsonReader* reader;
    char operator*() const { return reader->pending_.front(); }
    Bytes& operator++() {
      reader->pending_.remove_prefix(1);
      return *this;
    }
    bool operator==(const Bytes&) const { return !reader->has_byte(); }
  };

  const char* expected() const {
    const bool in_object = !open_.empty() && open_.back()->is(Value::Kind::object);
    if (has_key_ && repair_.previous != ':') return "a colon after the key";
    if (in_object && (repair_.previous == '{' || repair_.previous == ','))
      return "a key in double quotes";
    if (open_.empty() || std::strchr("[,:", repair_.previous))
      return "a value (text needs double quotes)";
    return in_object ? "a comma or }" : "a comma or ]";
  }

  bool has_byte() {
    if (pending_.empty()) pending_ = repair_.next_token();
    // Chrome's trace format lets a bare array of events go without its closing bracket.
    if (pending_.empty() && open_.size() == 1 && top_.is(Value::Kind::array) && any_taken_) {
      pending_ = "]";
    }
    return !pending_.empty();
  }

  bool in_streamed_list() const {
    if (!consume_ || open_.empty() || !open_.back()->is(Value::Kind::array)) return false;
    return open_.size() == (top_.is(Value::Kind::object) ? 2 : 1);
  }

  bool add(Value value) {
    if (open_.size() > most_nesting) {
      repair_.fail(fmt::format("nested too deeply: the limit is {} levels", most_nesting));
    }
    has_key_ = false;
    if (in_streamed_list()) held_before_item_ = held_;
    hold({1, value.text().size()});
    Value& place = open_.empty()                           ? top_
                   : in_streamed_list()                    ? item_
                   : open_.back()->is(Value::Kind::object) ? open_.back()->members_.back().value
                                                           : open_.back()->items_.emplace_back();
    place = std::move(value);
    place.line_ = repair_.line;
    if (!place.is(Value::Kind::object) && !place.is(Value::Kind::array)) return end_value();
    open_.push_back(&place);
    return true;
  }

  bool end_value() {
    if (!in_streamed_list()) return true;
    const JsonSize with_item = std::exchange(held_, held_before_item_);
    const bool was_object = item_.is(Value::Kind::object);
    offer(item_, {with_item.values - held_.values, with_item.text_bytes - held_.text_bytes});
    if (was_object) fast_.read(false);
    return true;
  }

  void offer(Value& item, JsonSize size) {
    const JsonSize before = held_;
    hold(size);
    const std::string_view key = open_.size() == 1 ? std::string_view() : top_.members_.back().key;
    if ((*consume_)(top_, key, item)) {
      held_ = before;
      any_taken_ = true;
    } else {
      open_.back()->push(std::exchange(item, Value()));
    }
  }

  void hold(JsonSize size) {
    constexpr std::size_t most_text_mebibytes = 256;
    held_.values += size.values;
    held_.text_bytes += size.text_bytes;
    if (held_.values <= most_held_values && held_.text_bytes <= most_text_mebibytes << 20) return;
    repair_.fail(
        fmt::format("too large: the limit for one case, event or other part of a file is {} "
                    "values and {} MiB of text",
                    most_held_values, most_text_mebibytes));
  }

  void refuse_repeated_keys(const Value& value) {
    for (const Value& item : value.items()) refuse_repeated_keys(item);
    std::unordered_map<std::string_view, const Value*> seen;
    for (const auto& [key, member] : value.members()) {
      const auto [first, is_new] = seen.emplace(key, &member);
      if (!is_new && write_json(*first->second, false) != write_json(member, false)) {
        repair_.line = member.line();
        repair_.fail(fmt::format("duplicate key {}, also on line {} with another value; keep one",
                                 write_json(key, false), first->second->line()));
      }
      refuse_repeated_keys(member);
    }
  }

  JsonRepair repair_;
  const ItemConsumer* consume_;
  std::string_view unescaped_list_;
  FastItemReader fast_;
  std::string_view pending_;
  bool stands_in_ = false;  // the next null is for items that the library did not see
  bool has_key_ = false;    // whose value is still to come
  bool any_taken_ = false;
  Value top_, item_;
  std::vector<Value*> open_;
  JsonSize held_, held_before_item_;
};

Value parse_json(std::string_view text, const std::string& name) {
  TextSource source(std::string(text), name);
  return JsonReader(source, nullptr).read();
}

Value read_json_file(const std::string& path) {
  TextSource source(path);
  return JsonReader(source, nullptr).read();
}

Value stream_json(TextSource& source, const ItemConsumer& consume,
                  std::string_view unescaped_list) {
  return JsonReader(source, &consume, unescaped_list).read();
}

}  // namespace slowdiff
