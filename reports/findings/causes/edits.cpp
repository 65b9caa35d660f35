#include "reports/findings/causes/edits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/findings/causes/hunk.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_shown_hunks = 3;
constexpr int most_shown_lines = 16;  // of both sides
constexpr int deepest_derivation = 3;

// A line of the head, or one that only the base has.
struct EditedLine {
  int side = 1, file = 0, line = 0;
  std::string function;
  int head_line = line;  // or the one after which it stood
};

Finding at_line(const TimeChange& change, const EditedLine& edit, const std::string& words) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  const Place place{edit.function, head.files[edit.file]->name, edit.head_line};
  Finding found{
      .kind = FindingKind::changed_code,
      .message = (place.function.empty() ? place.where() : place.in_words()) + " " + words,
      .source = place};
  found.with("function", place.function).with("file", place.file).with("line", place.line);
  if (!head.may_be_quoted) return found;
  const std::string quote =
      quote_line(*base.files[edit.file], *head.files[edit.file], edit.side == 1, edit.line, found);
  found.message += (edit.side == 1 ? ": " : ": it has lost ") + quote;
  return found;
}

// The first of a statement's lines that the base lacks.
int edited_line(const SourceFile& head, const Statement& statement) {
  int line = 0;
  for (const char mark : head.edits) {
    if (mark != '-' && ++line >= statement.first_line && mark == '+') break;
  }
  return line >= statement.first_line && line <= statement.last_line ? line : statement.first_line;
}

bool is_in_function(const SourceFile& file, const Statement& statement) {
  int index = statement.parent;
  while (index >= 0 && file.statements[index].role != Statement::Role::function)
    index = file.statements[index].parent;
  return index >= 0;
}

std::string name_at(const CodeDiff::Line& line, const SourceFile& file) {
  if (line.function == nullptr) return "";
  const std::string& function = line.written_in->id.second;
  return function == "<module>" ? name_defined_by(file.statements[line.statement]) : function;
}

// Each run of changed lines that is more than comments or layout, at its first line that is.
class HunkFinder {
 public:
  explicit HunkFinder(const CodeDiff& diff) : diff_(diff) {}

  void add(int number, const std::array<const SourceFile*, 2>& file) {
    const bool is_parsed = !file[0]->statements.empty() || !file[1]->statements.empty();
    std::array lines{0, 0};
    bool is_open = false;
    for (const char mark : file[1]->edits) {
      lines[0] += static_cast<int>(mark != '+');
      lines[1] += static_cast<int>(mark != '-');
      is_open &= mark != ' ';
      const int side = mark == '+' ? 1 : 0, line = lines[side];
      if (mark == ' ' || line > std::ssize(file[side]->lines)) continue;
      const CodeDiff::Line code = diff_.at(side, number, line);
      const std::string_view text = trim(file[side]->lines[line - 1]);
      const bool is_code =
          code.changed_at == line || (code.function != nullptr && code.function->is_new);
      if (text.empty() || (is_parsed ? !is_code : text.starts_with('#'))) continue;
      ++changed_lines;
      const EditedLine edit{side, number, line, name_at(code, *file[side]), std::max(1, lines[1])};
      if (!is_open) hunks.push_back(edit);
      if (hunks.back().side < side) hunks.back() = edit;
      is_open = true;
    }
  }

  std::vector<EditedLine> hunks;
  int changed_lines = 0;

 private:
  const CodeDiff& diff_;
};

}  // namespace

std::string name_defined_by(const Statement& statement) {
  const std::vector<std::string>& tokens = statement.tokens;
  const auto opening = std::ranges::find(tokens, "("), equals = std::ranges::find(tokens, "=");
  const bool has_default = opening != tokens.begin() && opening < equals &&
                           equals != tokens.end() && tokens.front() != "#" &&
                           std::find(opening, equals, ")") == equals;
  if (has_default) return opening[-1];
  if (!statement.bound.empty()) return statement.bound.front();
  return tokens.size() > 1 && tokens[1] == "=" ? tokens[0] : "";
}

std::set<std::string> names_derived_from(const std::string& name, const SampledSources& sources) {
  std::set<std::string> names{name};
  const auto is_known = [&](const std::string& token) { return names.contains(token); };
  for (int step = 0; step < deepest_derivation; ++step) {
    const std::size_t known = names.size();
    for (const auto& file : sources.files) {
      for (const Statement& statement : file->statements) {
        const bool is_definition =
            statement.role == Statement::Role::plain && !is_in_function(*file, statement);
        if (is_definition && std::ranges::any_of(statement.tokens, is_known))
          names.insert(name_defined_by(statement));
        names.erase("");
      }
    }
    if (names.size() == known) break;
  }
  return names;
}

Finding at_edit(const TimeChange& change, const CodeDiff::Edit& edit, const std::string& words) {
  const auto& [file, function] = edit.function->id;
  return at_line(
      change,
      {1, file, edited_line(*profile_of(change.head).sources.files[file], *edit.statement),
       function == "<module>" ? name_defined_by(*edit.statement) : function},
      words);
}

std::vector<Finding> few_edits(const TimeChange& change, const CodeDiff& diff) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  if (!head.has_all_changes) return {};
  HunkFinder finder(diff);
  for (int file = 0; file < std::ssize(head.files); ++file) {
    const std::array sides{base.files[file].get(), head.files[file].get()};
    const bool is_binary = std::ranges::any_of(
        sides[1]->lines, [](const std::string& line) { return line.find('\0') != npos; });
    if (is_binary && sides[0]->lines != sides[1]->lines) return {};
    finder.add(file, sides);
  }
  const std::size_t count = finder.hunks.size();
  if (count > most_shown_hunks || finder.changed_lines > most_shown_lines) return {};
  std::vector<Finding> findings;
  findings.reserve(count);
  for (const EditedLine& edit : finder.hunks) {
    findings.push_back(at_line(change, edit,
                               count == 1 ? "is the only code that changed"
                                          : fmt::format("is one of only {} changes", count)));
  }
  return findings;
}

}  // namespace slowdiff
