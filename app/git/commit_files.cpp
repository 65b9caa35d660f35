#include "app/git/commit_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path) << text << std::flush)) {
    throw InputError(
        fmt::format("cannot write {}; set TMPDIR to a folder with room", path.string()));
  }
}

// Builds ask git for a version, a tag or a remote's address.
void make_repository(const Git& users, const std::string& commit, const std::string& more_objects) {
  constexpr std::size_t sha1_digits = 40;
  const Git own{users.folder,
                {{"GIT_DEFAULT_HASH", commit.size() == sha1_digits ? "sha1" : "sha256"},
                 {"GIT_DEFAULT_REF_FORMAT", "files"}}};
  own.run({"init", "--quiet", "--template="});
  const fs::path git_dir = fs::path(users.folder) / ".git";
  write_file(git_dir / "objects/info/alternates",
             users.path_of("objects") + "\n" + more_objects + "\n");
  if (const auto ends = read_file(users.path_of("shallow"))) write_file(git_dir / "shallow", *ends);
  const std::string refs = users.run({"for-each-ref", "--format=%(objectname) %(refname)"});
  if (!refs.empty()) write_file(git_dir / "packed-refs", refs + "\n");
  write_file(git_dir / "HEAD", commit + "\n");
  own.run({"config", "include.path", users.path_of("config")});
}

// Each submodule's path, and its commit.
std::map<std::string, std::string> submodules_in(const Git& users, const std::string& commit) {
  constexpr std::string_view mode = "160000 commit ";
  std::map<std::string, std::string> commits;
  const std::string folders = users.run({"ls-tree", "-r", "-d", "-z", commit});
  for (const std::string_view entry : split_nonempty(folders, '\0')) {
    const std::size_t tab = entry.find('\t');
    if (!entry.starts_with(mode)) continue;
    commits.emplace(entry.substr(tab + 1), entry.substr(mode.size(), tab - mode.size()));
  }
  return commits;
}

// Empty if .gitmodules has no entry for the path.
std::string submodule_name(const Git& users, const std::string& path) {
  constexpr std::string_view section = "submodule.", key = ".path\n";
  const std::string entries =
      users
          .attempt({"config", "-z", "-f", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"})
          .value_or("");
  for (std::string_view entry : split_nonempty(entries, '\0')) {
    if (!entry.ends_with(std::string(key) + path)) continue;
    entry.remove_suffix(key.size() + path.size());
    return std::string(entry.substr(section.size()));
  }
  return "";
}

class CommitWriter {
 public:
  CommitWriter(std::string users_root, std::string root, std::string more_objects)
      : users_root_(std::move(users_root)),
        root_(std::move(root)),
        more_objects_(std::move(more_objects)) {}

  // The user's repository at `git_dir`, with `folder` for its files and its index. So their
  // filters, LFS objects and sparse patterns apply.
  Git redirected(const std::string& git_dir, const std::string& folder) const {
    Git users{folder,
              {{"GIT_DIR", git_dir},
               {"GIT_WORK_TREE", folder},
               {"GIT_INDEX_FILE", folder + "/.git/index"}}};
    users.borrow_objects(more_objects_);
    return users;
  }

  // `prefix` is "" or "path/of/a/submodule/".
  void write(const Git& users, const std::string& commit, const std::string& prefix) {
    make_repository(users, commit, more_objects_);
    users.run({"read-tree", "--reset", "-u", "--no-recurse-submodules", commit});
    // Git reads again each file that is as new as its index, which would pass for the build's use.
    const fs::path index = root_ / prefix / ".git/index";
    fs::last_write_time(index, fs::last_write_time(index) + std::chrono::seconds(2));
    for (const auto& [path, pinned] : submodules_in(users, commit)) {
      // A sparse checkout may leave it out.
      if (fs::is_directory(root_ / prefix / path)) write_submodule(users, prefix, path, pinned);
    }
  }

  std::vector<MissingSubmodule> missing;

 private:
  void write_submodule(const Git& parent, const std::string& prefix, const std::string& path,
                       const std::string& commit) {
    const std::string name = submodule_name(parent, path);
    const fs::path checked_out = users_root_ / prefix / path / ".git";
    // Git keeps the clone of one that has since been moved or removed.
    std::vector<fs::path> clones{checked_out};
    for (const char* folder : {"--git-dir", "--git-common-dir"}) {
      if (!name.empty()) clones.push_back(parent.run({"rev-parse", folder}) + "/modules/" + name);
    }
    for (const fs::path& clone : clones) {
      const Git users = redirected(clone, root_ / prefix / path);
      if (!users.attempt({"cat-file", "-e", commit + "^{tree}"})) continue;
      write(users, commit, prefix + path + "/");
      return;
    }
    const auto update =
        parent.attempt({"config", "-f", ".gitmodules", "submodule." + name + ".update"});
    missing.push_back({.path = prefix + path,
                       .commit = commit,
                       .is_checked_out = fs::exists(checked_out),
                       .is_optional = name.empty() || update == "none"});
  }

  fs::path users_root_, root_;
  std::string more_objects_;
};

// A copy of those of the working tree, which may have to outlive this run.
std::string own_objects(const Repository& repository, const std::string& commit,
                        const std::string& root) {
  std::string objects = root + "/.git/working-tree";
  fs::create_directories(objects);
  if (const WorkingTree* tree = repository.working_tree_at(commit)) {
    fs::copy(tree->objects(), objects,
             fs::copy_options::recursive | fs::copy_options::skip_existing);
  }
  return objects;
}

}  // namespace

std::vector<MissingSubmodule> write_commit(const Repository& repository, const std::string& commit,
                                           const std::string& root) {
  CommitWriter writer(repository.root(), root, own_objects(repository, commit, root));
  writer.write(writer.redirected(repository.git_dir(), root), commit, "");
  if (const WorkingTree* tree = repository.working_tree_at(commit)) {
    // One may be what an earlier build left, which must not look newer than its sources.
    for (const std::string& path : tree->untracked()) {
      struct stat users{};
      if (lstat((repository.root() + "/" + path).c_str(), &users) != 0) continue;
      const std::array times{users.st_mtim, users.st_mtim};
      utimensat(AT_FDCWD, (root + "/" + path).c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
    }
  }
  return writer.missing;
}

void move_to_commit(const Repository& repository, const std::string& commit,
                    const std::string& root) {
  own_objects(repository, commit, root);
  write_file(root + "/.git/HEAD", commit + "\n");
}

}  // namespace slowdiff
