#include "reports/findings/causes/code_diff.hpp"

#include <algorithm>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Names = std::set<std::string>;
using Role = Statement::Role;

std::string qualified_name(const SourceFile& file, int index) {
  std::string name;
  for (; index >= 0; index = file.statements[index].parent) {
    const std::string& part = file.statements[index].name;
    if (!part.empty()) name.insert(0, name.empty() ? part : part + ".");
  }
  return name;
}

int function_around(const SourceFile& file, int index) {
  while (index >= 0 && file.statements[index].role != Role::function) {
    index = file.statements[index].parent;
  }
  return index;
}

// The innermost first.
std::vector<std::string> branches_around(const SourceFile& file, int index) {
  std::vector<std::string> branches;
  while (index >= 0 && file.statements[index].role != Role::function) {
    const Statement& inner = file.statements[index];
    if ((index = inner.parent) < 0) break;
    const std::vector<std::string>& head = file.statements[index].tokens;
    if (!head.empty() && is_among(head[0], {"if", "(If", "(ExceptHandler", "(match_case"}))
      branches.push_back(join(head, " ") + (inner.is_in_else ? "\nelse" : ""));
  }
  return branches;
}

void add_unknown(const Names& bound, const Names& known, Names& unknown) {
  std::ranges::set_difference(bound, known, std::inserter(unknown, unknown.end()));
}

}  // namespace

struct CodeDiff::Body {
  const SourceFile* file = nullptr;
  std::vector<int> statements;
  Names bound, tokens;

  // With a blank for each name that may only have been renamed.
  std::string text_of(int index, const Names& renamed, const Names& locals) const {
    std::string text;
    for (const std::string& token : file->statements[index].tokens) {
      text += renamed.contains(token) || locals.contains(token) ? "?" : token;
      text += '\0';
    }
    return text;
  }

  // The loops around a statement, the innermost first.
  std::vector<int> loops_around(int index) const {
    std::vector<int> loops;
    while (file->statements[index].role != Role::function &&
           (index = file->statements[index].parent) >= 0) {
      if (file->statements[index].role == Role::loop) loops.push_back(index);
    }
    return loops;
  }

  // A statement does other work once a loop around it changes.
  std::string key_of(int index, const Names& renamed, const Names& locals) const {
    std::string key = text_of(index, renamed, locals);
    for (const int loop : loops_around(index)) key += '\n' + text_of(loop, renamed, locals);
    return key;
  }

  // Each statement's key with that of the next, which tells copies of one statement apart.
  std::vector<std::string> keys_in_context(const Names& renamed, const Names& locals) const {
    std::vector<std::string> all;
    for (const int index : statements) {
      const std::string key = key_of(index, renamed, locals);
      if (!all.empty()) all.back() += "\n\n" + key;
      all.push_back(key);
    }
    return all;
  }

  std::multiset<std::string> keys(const Names& renamed, const Names& locals) const {
    std::multiset<std::string> all;
    for (const int index : statements) all.insert(key_of(index, renamed, locals));
    return all;
  }
};

CodeDiff::CodeDiff(const SampledSources& base, const SampledSources& head) {
  std::array bodies{read_functions(0, base), read_functions(1, head)};
  std::array<Names, 2> bound, tokens;
  for (int side = 0; side < 2; ++side) {
    for (const auto& [id, body] : bodies[side]) {
      bound[side].insert(body.bound.begin(), body.bound.end());
      tokens[side].insert(body.tokens.begin(), body.tokens.end());
    }
  }
  for (int side = 0; side < 2; ++side) add_unknown(bound[side], tokens[1 - side], renamed_);
  for (int side = 0; side < 2; ++side) join_extracted(side, bodies[side], bodies[1 - side]);
  for (int side = 0; side < 2; ++side) mark_changes(side, bodies[side], bodies[1 - side]);
}

CodeDiff::Bodies CodeDiff::read_functions(int side, const SampledSources& sources) {
  Bodies bodies;
  for (int number = 0; number < std::ssize(sources.files); ++number) {
    const SourceFile& file = *sources.files[number];
    std::vector<Line>& lines = lines_[side].emplace_back(file.lines.size() + 1);
    for (int index = 0; index < std::ssize(file.statements); ++index) {
      const Statement& statement = file.statements[index];
      const int around = function_around(file, index);
      const FunctionId id{number, around < 0 ? "<module>" : qualified_name(file, around)};
      Function& function = functions_[side].try_emplace(id, Function{id}).first->second;
      if (function.first_line == 0) function.first_line = statement.first_line;
      function.end_line = std::max(function.end_line, statement.end_line);
      const int end = std::min(statement.end_line, static_cast<int>(file.lines.size()));
      for (int line = statement.first_line; line <= end; ++line)
        lines[line] = {&function, &function, index};

      Body& body = bodies[id];
      body.file = &file;
      body.statements.push_back(index);
      body.bound.insert(statement.bound.begin(), statement.bound.end());
      body.tokens.insert(statement.tokens.begin(), statement.tokens.end());
    }
  }
  return bodies;
}

// A new function that is mostly made of statements that an old one has lost is still that one. The
// call to it costs nothing, and only what it has gained is a change.
void CodeDiff::join_extracted(int side, Bodies& own, const Bodies& other) {
  const auto texts_of = [&](const Body& body) {
    Names texts;
    for (const int index : body.statements) texts.insert(body.text_of(index, renamed_, body.bound));
    return texts;
  };
  std::vector<FunctionId> added;
  for (const auto& [id, body] : own) {
    if (!other.contains(id) && id.second != "<module>") added.push_back(id);
  }
  std::map<std::pair<int, std::string>, std::vector<FunctionId>> losers;  // by file and statement
  for (const auto& [id, body] : other) {
    if (added.empty() || !own.contains(id) || id.second == "<module>") continue;
    Names lost;
    add_unknown(texts_of(body), texts_of(own.at(id)), lost);
    for (const std::string& text : lost) losers[{id.first, text}].push_back(id);
  }
  for (const FunctionId& id : added) {
    const Body& part = own.at(id);
    const Names texts = texts_of(part);
    std::map<FunctionId, std::size_t> shared;
    for (const std::string& text : texts) {
      for (const FunctionId& loser : losers[{id.first, text}]) ++shared[loser];
    }
    const auto most = std::ranges::max_element(shared, {}, [](auto& one) { return one.second; });
    // Its first statement is its header.
    if (most == shared.end() || most->second < 2 || 3 * most->second < texts.size() - 1) continue;
    Body& whole = own.at(most->first);
    whole.statements.insert(whole.statements.end(), part.statements.begin() + 1,
                            part.statements.end());
    whole.bound.insert(part.bound.begin(), part.bound.end());
    whole.tokens.insert(part.tokens.begin(), part.tokens.end());
    for (Line& line : lines_[side][id.first]) {
      if (line.function == &functions_[side].at(id))
        line.function = &functions_[side].at(most->first);
    }
    own.erase(id);
  }
}

void CodeDiff::mark_changes(int side, const Bodies& own, const Bodies& other) {
  // A function that was renamed or moved is known by its statements.
  std::set<std::multiset<std::string>> moved;
  for (const auto& [id, body] : other) {
    if (!own.contains(id)) moved.insert(body.keys(renamed_, body.bound));
  }
  for (const auto& entry : own) {
    const Body& body = entry.second;
    Function& function = functions_[side].at(entry.first);
    function.tokens = body.tokens;
    const auto found = other.find(entry.first);
    if (found == other.end()) {
      function.is_new = function.is_changed = !moved.contains(body.keys(renamed_, body.bound));
      continue;
    }
    const Body& counterpart = found->second;
    add_unknown(body.tokens, counterpart.tokens, function.new_tokens);
    Names locals;
    add_unknown(body.bound, counterpart.tokens, locals);
    add_unknown(counterpart.bound, body.tokens, locals);
    const auto keys = body.keys(renamed_, locals), other_keys = counterpart.keys(renamed_, locals);
    function.is_changed = keys != other_keys;
    if (!function.is_changed) continue;

    Names other_texts;
    for (const std::string& key : other_keys) other_texts.insert(key.substr(0, key.find('\n')));
    const auto is_new_text = [&](int index) {
      const std::string text = body.text_of(index, renamed_, locals);
      return !other_texts.contains(text.substr(0, text.find('\n')));
    };
    std::vector<Line>& lines = lines_[side][function.id.first];
    const auto contexts = body.keys_in_context(renamed_, locals);
    std::map<std::string, int> surplus;
    for (const std::string& context : contexts) ++surplus[context];
    for (const std::string& context : counterpart.keys_in_context(renamed_, locals))
      --surplus[context];
    for (std::size_t place = 0; place < contexts.size(); ++place) {
      const int index = body.statements[place];
      const std::string key = body.key_of(index, renamed_, locals);
      if (keys.count(key) == other_keys.count(key) || surplus[contexts[place]] == 0) continue;
      const std::vector<int> loops = body.loops_around(index);
      const auto loop = is_new_text(index) ? loops.end() : std::ranges::find_if(loops, is_new_text);
      const Statement& statement = body.file->statements[index];
      if (is_new_text(index)) edits_[side].push_back({&function, &statement});
      const std::vector<std::string> branches = branches_around(*body.file, index);
      function.edited_branches.insert(branches.empty() ? "" : branches.front());
      const int last = std::min(statement.last_line, static_cast<int>(lines.size()) - 1);
      for (int line = statement.first_line; line <= last; ++line) {
        lines[line].changed_at =
            loop == loops.end() ? line : body.file->statements[*loop].first_line;
      }
    }
  }
}

std::set<CodeDiff::FunctionId> CodeDiff::changed_functions() const {
  std::set<FunctionId> changed;
  for (const auto& side : functions_) {
    for (const auto& [id, function] : side) {
      if (function.is_changed) changed.insert(id);
    }
  }
  return changed;
}

std::vector<std::string> CodeDiff::branches_at(const SourceFile& file, const Line& line) {
  return branches_around(file, line.statement);
}

const CodeDiff::Function* CodeDiff::function(int side, const FunctionId& id) const {
  const auto found = functions_[side].find(id);
  return found == functions_[side].end() ? nullptr : &found->second;
}

CodeDiff::Line CodeDiff::at(int side, int file, int line) const {
  const auto& files = lines_[side];
  const bool is_known =
      file >= 0 && file < std::ssize(files) && line > 0 && line < std::ssize(files[file]);
  return is_known ? files[file][line] : Line{};
}

}  // namespace slowdiff
