#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "app/git/links.hpp"
#include "probes/syscalls/file_uses.hpp"

namespace slowdiff {

// Notes each link of a build, and copies the files of one that the build is about to remove.
class LinkRecorder {
 public:
  explicit LinkRecorder(std::string folder) : folder_(std::move(folder)) {}

  static bool is_linker(const std::string& program);
  void note(const StartedCommand& linker);
  void before_removal(const std::string& path);

  // Leaves in the folder a link for each file under `root` that is what a linker wrote.
  void save(const std::string& root);

 private:
  struct Recorded {
    Link link;
    std::string result;                         // where its output is, or a copy of that
    std::map<std::string, std::string> copies;  // of inputs, by their path as it was given
    std::string packages;                       // Go's list of more inputs
  };
  struct Use {
    Recorded* by;
    std::string given;
  };

  void note_input(Recorded& recorded, const std::string& given);
  std::string copy_of(const std::string& path);
  Link with_copies(const Recorded& recorded);

  std::string folder_;
  std::deque<Recorded> links_;
  std::map<std::string, std::vector<Use>> inputs_;
  std::map<std::string, Recorded*> outputs_;
  std::vector<std::string> copies_;
};

}  // namespace slowdiff
