#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "reports/model/source_code.hpp"

namespace slowdiff {

// Which functions and statements differ between the two sides' sources. Layout, comments, order,
// consistent renaming and the extraction of a function are no difference.
class CodeDiff {
 public:
  // A file's index, and a qualified name. What lies outside functions is "<module>".
  using FunctionId = std::pair<int, std::string>;

  struct Function {
    FunctionId id;
    bool is_changed = false;
    bool is_new = false;  // the other side lacks it
    int first_line = 0, end_line = 0;
    std::set<std::string> tokens, new_tokens;  // the latter are not in the other side's
    // Those that hold its edits on this side, as `branches_at` names them; "" is no branch.
    std::set<std::string> edited_branches;
  };

  // A statement whose text the other side's function lacks.
  struct Edit {
    const Function* function = nullptr;
    const Statement* statement = nullptr;
  };

  struct Line {
    const Function* function = nullptr;
    // As it is written. It counts as a part of `function` if its statements came from there.
    const Function* written_in = nullptr;
    int statement = -1;  // the innermost one
    // The line that changed what this one does: itself, or the head of a loop around it. Else 0.
    int changed_at = 0;
  };

  CodeDiff(const SampledSources& base, const SampledSources& head);
  CodeDiff(const CodeDiff&) = delete;
  CodeDiff& operator=(const CodeDiff&) = delete;

  // Side 0 is the base. Of a file that was not parsed, nothing is known.
  Line at(int side, int file, int line) const;
  // The conditional branches around a line, named so that the two sides' can be matched.
  static std::vector<std::string> branches_at(const SourceFile& file, const Line& line);
  // Null if that side lacks it.
  const Function* function(int side, const FunctionId& id) const;
  const std::vector<Edit>& edits(int side) const { return edits_[side]; }
  // Of either side, counting new ones.
  std::set<FunctionId> changed_functions() const;

 private:
  struct Body;
  using Bodies = std::map<FunctionId, Body>;

  Bodies read_functions(int side, const SampledSources& sources);
  void join_extracted(int side, Bodies& own, const Bodies& other);
  void mark_changes(int side, const Bodies& own, const Bodies& other);

  std::array<std::map<FunctionId, Function>, 2> functions_;
  std::array<std::vector<std::vector<Line>>, 2> lines_;  // by file, and by line
  std::array<std::vector<Edit>, 2> edits_;
  std::set<std::string> renamed_;  // defined on one side, unknown on the other
};

}  // namespace slowdiff
