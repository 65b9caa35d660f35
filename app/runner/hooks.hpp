#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "probes/process/child.hpp"
#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// Runs `before` and `after`. Cases take turns, and one's `before` may overwrite another's files, so
// a folder is set up for one set of hooks at a time: a case with others ends those first.
class Hooks {
 public:
  Hooks() = default;
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;
  ~Hooks();

  // Throws CaseEnded if `before` fails. Both arguments must outlive this object.
  void enter(const CasePlan& plan, Case& measured);
  // What the `before` that was entered for it has left running.
  std::vector<pid_t> servers_of(const CasePlan& plan) const;
  // A failing `after` fails the case that last needed it.
  void leave_all();

 private:
  struct Active {
    const CasePlan* plan = nullptr;
    Case* measured = nullptr;
    // Kept, so that a server that it started lives until `after`.
    std::unique_ptr<Child> before;
  };

  static void leave(Active& active);

  std::map<std::string, Active> by_folder_;
};

}  // namespace slowdiff
