#include "app/sources/source_pairs.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "probes/stacks/source_paths.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr double least_file_share = 0.01;
constexpr std::size_t most_files = 80;

struct SampledFile {
  std::string from_root;
  std::set<std::string> functions;
  double share = 0;  // of the samples of one kind, with what it calls
};

using SampledFiles = std::map<std::string, SampledFile>;  // by path

SampledFiles files_of(const Profile& profile) {
  std::map<Spent, double> totals;
  for (const PlacedStack& stack : profile.placed) totals[stack.spent] += stack.amount;
  SampledFiles files;
  for (const std::string& path : profile.python_files)
    files[path] = {path_from_root(path), {"<module>"}};
  for (const PlacedStack& stack : profile.placed) {
    std::set<std::string> seen;
    for (const PlacedFrame& frame : stack.frames) {
      if (frame.path.empty() || !frame.is_users) continue;
      SampledFile& file = files[frame.path];
      file.from_root = frame.place.file;
      file.functions.insert(frame.place.function);
      if (seen.insert(frame.path).second) file.share += stack.amount / totals[stack.spent];
    }
  }
  return files;
}

bool is_readable(const std::string& path) {
  return access(path.c_str(), R_OK) == 0;
}

class Pairer {
 public:
  Pairer(const std::array<const Profile*, 2>& profiles, const std::array<std::string, 2>& folders)
      : files_{files_of(*profiles[0]), files_of(*profiles[1])} {
    pair_sampled([](const auto& base, const auto& head) { return base.first == head.first; });
    pair_sampled([](const auto& base, const auto& head) {
      return base.second.from_root == head.second.from_root;
    });
    const auto base_root = checkout_of(folders[0] + "/."),
               head_root = checkout_of(folders[1] + "/.");
    if (base_root && head_root && base_root != head_root) roots_.insert({*base_root, *head_root});
    for (const std::string& base : profiles[0]->site_folders) {
      for (const std::string& head : profiles[1]->site_folders) roots_.insert({base, head});
    }
    pair_by_roots();
    // As for old.py and new.py, or two folders of one repository.
    pair_sampled([&](const auto& base, const auto& head) {
      return !site_folder_of(base.first) && !site_folder_of(head.first) &&
             std::ranges::any_of(base.second.functions, [&](const std::string& name) {
               return head.second.functions.contains(name);
             });
    });
    pair_by_roots();
  }

  std::vector<SourcePair> heaviest() {
    for (int side = 0; side < 2; ++side) {
      for (const auto& [path, file] : files_[side]) {
        if (is_paired(side, path) || !has_known_root(side, path)) continue;
        pairs_.emplace_back()[side] = path;
      }
    }
    const auto share = [&](const SourcePair& pair) {
      return std::max(files_[0][pair[0]].share, files_[1][pair[1]].share);
    };
    std::erase_if(pairs_, [&](const SourcePair& pair) { return share(pair) < least_file_share; });
    std::ranges::stable_sort(pairs_, std::greater{}, share);
    pairs_.resize(std::min(pairs_.size(), most_files));
    return pairs_;
  }

 private:
  bool is_paired(int side, const std::string& path) const { return paired_[side].contains(path); }

  bool has_known_root(int side, const std::string& path) const {
    return std::ranges::any_of(roots_, [&](auto& roots) { return path.starts_with(roots[side]); });
  }

  // What two paths of one file do not end with tells where the other files lie.
  void add(const SourcePair& pair) {
    pairs_.push_back(pair);
    for (int side = 0; side < 2; ++side) paired_[side].insert(pair[side]);
    SourcePair roots = pair;
    while (contains(roots[0], "/") && contains(roots[1], "/") &&
           file_name(roots[0]) == file_name(roots[1])) {
      for (std::string& root : roots) root.resize(root.rfind('/'));
    }
    if (roots != pair && roots[0] != roots[1]) roots_.insert({roots[0] + "/", roots[1] + "/"});
  }

  void pair_sampled(const auto& match) {
    for (const auto& base : files_[0]) {
      for (const auto& head : files_[1]) {
        if (!is_paired(0, base.first) && !is_paired(1, head.first) && match(base, head))
          add({base.first, head.first});
      }
    }
  }

  void pair_by_roots() {
    for (int side = 0; side < 2; ++side) {
      for (const auto& [path, file] : files_[side]) {
        for (const SourcePair& roots : std::set(roots_)) {
          if (is_paired(side, path) || !path.starts_with(roots[side])) continue;
          const std::string rest = path.substr(roots[side].size());
          const SourcePair pair{roots[0] + rest, roots[1] + rest};
          if (!is_paired(1 - side, pair[1 - side]) && is_readable(pair[1 - side])) add(pair);
        }
      }
    }
  }

  std::array<SampledFiles, 2> files_;
  std::array<std::set<std::string>, 2> paired_;
  std::vector<SourcePair> pairs_;
  std::set<SourcePair> roots_;
};

}  // namespace

std::vector<SourcePair> pair_sources(const std::array<const Profile*, 2>& profiles,
                                     const std::array<std::string, 2>& folders) {
  return Pairer(profiles, folders).heaviest();
}

}  // namespace slowdiff
