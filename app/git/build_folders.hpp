#pragma once

#include <map>
#include <string>

#include "scenarios/scenario.hpp"

namespace slowdiff {

// Gives a checkout its own copy of each build folder that the user's settings put elsewhere. In a
// shared one, a build tool takes what it made of one commit for up to date with the other.
class BuildFolders {
 public:
  using Variables = std::map<std::string, std::string>;

  // `folder` is where commands run, in the checkout at `root`. `adds_lines` has cargo add line
  // tables.
  BuildFolders(std::string users_root, std::string root, const std::string& folder,
               bool adds_lines);

  // These lead a command to the checkout's own folders. One that a command names is remembered, so
  // that later commands find what it built.
  void redirect(Argv& argv, Variables& env);
  void redirect(CasePlan& plan);

 private:
  void ask_cargo(const std::string& folder, const std::string& first_manifest);
  void ask_cargo_for_lines();
  // Returns whether it is shared.
  bool note_folder(const std::string& path);
  void note_folders_in(const std::string& word);
  void redirect(std::string& text) const;

  std::string users_root_, root_;
  Variables inherited_;
  std::map<std::string, std::string> own_by_shared_;
};

}  // namespace slowdiff
