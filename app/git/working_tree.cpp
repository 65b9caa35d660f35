#include "app/git/working_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

// Such a folder names the user's checkout, so a build in its copy would compile their files.
bool marks_a_build_folder(const std::string& path) {
  return contains(path, "/") &&
         is_among(file_name(path), {"CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg", "build.ninja"});
}

struct IndexEntry {
  std::string path;
  bool is_submodule, is_overlooked;  // git was told not to look for changes in the latter
};

std::vector<IndexEntry> entries_in_index(const Git& git) {
  std::vector<IndexEntry> entries;
  const std::string listing = git.run({"ls-files", "-z", "-v", "--stage"});
  for (const std::string_view line : split_nonempty(listing, '\0')) {
    IndexEntry entry{std::string(line.substr(line.find('\t') + 1)),
                     line.substr(2).starts_with("160000"), is_one_of(line[0], "hsS")};
    if (entry.is_submodule || entry.is_overlooked) entries.push_back(std::move(entry));
  }
  return entries;
}

void update_index(Git git, std::vector<std::string> options,
                  const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  git.input = join(paths, std::string_view("\0", 1));
  options.insert(options.begin(), "update-index");
  options.insert(options.end(), {"-z", "--stdin"});
  git.run(options);
}

}  // namespace

WorkingTree::WorkingTree(std::string root, Filter is_left_out)
    : root_(std::move(root)), is_left_out_(std::move(is_left_out)) {
  fs::create_directories(objects());
  commit_ = record("");
}

std::vector<std::string> WorkingTree::untracked_in(const Git& git) const {
  const std::string listing = git.run({"ls-files", "-z", "--others", "--exclude-standard"});
  std::vector<std::string> paths, unwanted;
  for (const std::string_view listed : split_nonempty(listing, '\0')) {
    const std::string path(listed);
    const std::string folder = fs::path(path).parent_path();
    // A repository within the checkout is listed as a folder. So is another worktree of this one.
    if (!path.ends_with('/') || fs::is_directory(git.folder + path + ".git")) paths.push_back(path);
    if (marks_a_build_folder(path) && git.run({"ls-files", "--", ":(literal)" + folder}).empty())
      unwanted.push_back(folder);
  }
  std::erase_if(paths, [&](const std::string& path) {
    return std::ranges::any_of(unwanted, [&](auto& folder) { return is_within(folder, path); }) ||
           is_left_out_(git.folder + path);
  });
  return paths;
}

// `prefix` is "" or "path/of/a/submodule/".
std::string WorkingTree::record(const std::string& prefix) {
  Git git{root_ + "/" + prefix};
  const std::string users_index = git.path_of("index");
  const std::string index = fmt::format("{}/index{}", folder_.path(), ++files_);
  // With its time, by which git knows which files it must read again.
  if (std::error_code none; fs::copy_file(users_index, index, none))
    fs::last_write_time(index, fs::last_write_time(users_index));
  git.borrow_objects(git.path_of("objects"));
  git.env["GIT_INDEX_FILE"] = index;
  git.env["GIT_OBJECT_DIRECTORY"] = objects();
  git.settings = {"core.compression=0", "core.safecrlf=false"};

  std::vector<std::string> overlooked, submodules;
  for (const IndexEntry& entry : entries_in_index(git)) {
    std::error_code none;
    if (fs::exists(git.folder + entry.path + (entry.is_submodule ? "/.git" : ""), none))
      (entry.is_submodule ? submodules : overlooked).push_back(entry.path);
  }
  update_index(git, {"--no-assume-unchanged"}, overlooked);
  update_index(git, {"--no-skip-worktree"}, overlooked);
  git.run({"add", "--update"});
  std::vector<std::string> untracked;
  for (const std::string& path : untracked_in(git)) {
    if (path.ends_with('/')) {
      submodules.push_back(path.substr(0, path.size() - 1));
    } else {
      untracked.push_back(path);
    }
  }
  update_index(git, {"--add", "--replace", "--remove"}, untracked);
  for (const std::string& path : untracked) untracked_.push_back(prefix + path);
  for (const std::string& path : submodules)
    git.run({"update-index", "--add", "--cacheinfo", "160000", record(prefix + path + "/"), path});

  const std::string tree = git.run({"write-tree"});
  const auto head = git.attempt({"rev-parse", "--verify", "--quiet", "HEAD"});
  has_changes_ = !head || tree != git.run({"rev-parse", "HEAD^{tree}"});
  if (!has_changes_) return *head;
  const std::string date = head ? git.run({"log", "-1", "--format=%ct", "HEAD", "--"}) : "1";
  for (const std::string role : {"GIT_AUTHOR_", "GIT_COMMITTER_"}) {
    git.env[role + "NAME"] = "slowdiff";
    git.env[role + "EMAIL"] = "slowdiff@localhost";
    git.env[role + "DATE"] = "@" + date + " +0000";
  }
  std::vector<std::string> arguments{"commit-tree", "--no-gpg-sign", "-m", "Working tree", tree};
  if (head) arguments.insert(arguments.end(), {"-p", *head});
  return git.run(arguments);
}

}  // namespace slowdiff
