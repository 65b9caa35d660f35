#include "support/json_items.hpp"

#include <simdjson.h>

#include <cstring>

#include "support/json_repair.hpp"

namespace slowdiff {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::size_t usual_window_bytes = 64 * 1024;  // stays in the processor's cache
constexpr std::size_t most_window_bytes = 64 << 20;
constexpr std::string_view blanks = " \t\r\n";

// The text up to the last place that looks like the end of an item.
std::string_view whole_items(std::string_view text) {
  for (std::size_t at = text.size(); at > 0 && (at = text.rfind("},", at - 1)) != text.npos;) {
    const std::size_t next = text.find_first_not_of(blanks, at + 2);
    if (next != text.npos && text[next] == '{') return text.substr(0, at + 1);
  }
  return {};
}

// Of a string that simdjson found closed. Most have no escape, and need no copy made to undo it.
std::string_view up_to_escape(const char* start) {
  const char* end = start;
  while (*end != '"' && *end != '\\') ++end;
  return {start, end};
}

}  // namespace

class FastItemReader::Walk {
 public:
  Walk(TextSource& source, std::uint32_t& line, Take take)
      : source_(source), source_line_(line), take_(std::move(take)) {}

  bool read(bool after_bracket) {
    const std::uint64_t start = source_.position();
    for (Stop stop = Stop::window; stop == Stop::window && source_.position() >= resume_at_;) {
      const std::uint64_t before = source_.position();
      const std::string_view text = source_.ahead(window_bytes_);
      const bool is_last = text.size() < window_bytes_;
      const bool follows_item = !after_bracket || before > start;
      if (follows_item && !text.starts_with(',')) break;
      stop = read_window(is_last ? text : whole_items(text.substr(0, window_bytes_)), follows_item);
      if (stop == Stop::list || source_.position() > before) continue;
      if (stop == Stop::window && !is_last && window_bytes_ < most_window_bytes) {
        window_bytes_ *= 4;
      } else {
        resume_at_ = before + window_bytes_;
      }
    }
    return source_.position() > start;
  }

 private:
  enum class Stop { window, list, fault };

  // simdjson reads whole documents, so the window is made into a list.
  Stop read_window(std::string_view text, bool follows_item) {
    if (text.empty()) return Stop::window;
    window_.assign("[").append(text.substr(follows_item)) += ']';
    const char* const end = &window_.back();
    window_.append(simdjson::SIMDJSON_PADDING, ' ');
    ondemand::document list;
    const std::size_t length = end + 1 - window_.data();
    if (parser_.iterate(window_.data(), length, window_.size()).get(list)) return Stop::fault;
    const auto place = [&] {
      const char* next = nullptr;
      return list.current_location().get(next) ? end : next;
    };

    const char* done = window_.data() + !follows_item;
    line_ = source_line_;
    next_line_ = std::strchr(window_.data(), '\n');
    try {
      for (ondemand::value item : list.get_array()) {
        if (!item.raw_json_token().starts_with('{')) return Stop::fault;
        size_ = {};
        fill(item_, item, 2);
        const char* const item_end = place();
        source_.skip(item_end - done);
        done = item_end;
        source_line_ = line_at(item_end);
        take_(item_, size_);
      }
    } catch (const simdjson::simdjson_error&) {
      return place() < end ? Stop::fault : Stop::window;
    }
    return done < end ? Stop::list : Stop::window;
  }

  std::uint32_t line_at(const char* place) {
    for (; next_line_ && next_line_ < place; ++line_)
      next_line_ = std::strchr(next_line_ + 1, '\n');
    return line_;
  }

  // `value` may hold an earlier item, whose storage is reused.
  void fill(Value& value, ondemand::value& from, std::size_t depth) {
    if (depth > most_nesting || ++size_.values > most_held_values) give_up();
    std::string_view token = from.raw_json_token();
    std::size_t members = 0, items = 0;
    value.line_ = line_at(token.data());
    value.text_.clear();
    if (token.starts_with('"')) {
      value.kind_ = Value::Kind::string;
      const std::string_view text = up_to_escape(token.data() + 1);
      value.text_.append(text.data()[text.size()] == '"' ? text : from.get_string().value());
    } else if (token.starts_with('{')) {
      value.kind_ = Value::Kind::object;
      for (ondemand::field field : from.get_object()) {
        if (members == value.members_.size()) value.members_.emplace_back();
        Value::Member& member = value.members_[members++];
        std::string_view key = up_to_escape(field.key().raw());
        if (key.data()[key.size()] != '"') key = field.unescaped_key();
        if (member.key != key) member.key = key;
        size_.text_bytes += member.key.size();
        fill(member.value, field.value(), depth + 1);
      }
    } else if (token.starts_with('[')) {
      value.kind_ = Value::Kind::array;
      for (ondemand::value item : from.get_array()) {
        if (items == value.items_.size()) value.items_.emplace_back();
        fill(value.items_[items++], item, depth + 1);
      }
    } else {
      while (!token.empty() && token.back() <= ' ') token.remove_suffix(1);
      fill_scalar(value, token);
    }
    size_.text_bytes += value.text_.size();
    value.members_.resize(members);
    value.items_.resize(items);
  }

  static void fill_scalar(Value& value, std::string_view word) {
    if (parse_number(word, value.number_)) {
      value.kind_ = Value::Kind::number;
      value.text_.append(word);
      return;
    }
    if (word != "true" && word != "false" && word != "null") give_up();
    value.kind_ = word == "null" ? Value::Kind::null : Value::Kind::boolean;
    value.number_ = word == "true" ? 1 : 0;
  }

  [[noreturn]] static void give_up() { throw simdjson::simdjson_error(simdjson::TAPE_ERROR); }

  TextSource& source_;
  std::uint32_t& source_line_;
  Take take_;
  std::size_t window_bytes_ = usual_window_bytes;
  std::uint64_t resume_at_ = 0;  // after a fault, the other reader gets the whole window
  ondemand::parser parser_;
  std::string window_;
  const char* next_line_ = nullptr;
  std::uint32_t line_ = 0;
  Value item_;
  JsonSize size_;
};

FastItemReader::FastItemReader(TextSource& source, std::uint32_t& line, Take take)
    : walk_(std::make_unique<Walk>(source, line, std::move(take))) {}

FastItemReader::~FastItemReader() = default;

bool FastItemReader::read(bool after_bracket) {
  return walk_->read(after_bracket);
}

}  // namespace slowdiff
