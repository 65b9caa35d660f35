#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace slowdiff {

// A statement of any language, without its layout, its comments and the statements inside it.
struct Statement {
  enum class Role : std::uint8_t { plain, loop, function, scope };  // a scope: class or namespace
  Role role = Role::plain;
  std::string name;         // of a function or a scope
  int parent = -1;          // an earlier statement of the file
  bool is_in_else = false;  // of its parent
  int first_line = 0, last_line = 0;
  int end_line = 0;  // with the statements inside it
  std::vector<std::string> tokens;
  std::vector<std::string> bound;  // the names that it declares or assigns
};

struct SourceFile {
  std::string name;  // from the root of its repository or package
  std::vector<std::string> lines;
  std::vector<Statement> statements;  // none, where it was not parsed
  // In the head's: for each line of the unified diff, its " ", "-" or "+".
  std::string edits;
};

// The files that either side of a pair was sampled in, and those that a commit changed, in one
// order on both. None is stored.
struct SampledSources {
  std::vector<std::shared_ptr<const SourceFile>> files;  // empty where this side has no such file
  bool may_be_quoted = true;
  bool has_all_changes = false;  // between two commits, but for their documentation
};

}  // namespace slowdiff
