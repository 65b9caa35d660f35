// Both sides always share files: the shell, libc, the interpreter. One of them shadows the
// checkouts only if something ties it to a file in which the checkouts differ.
#include "app/git/shadowing.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "app/git/file_facts.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> path_within(const std::string& root, const std::string& path) {
  if (!path.starts_with(root + "/")) return std::nullopt;
  return path.substr(root.size() + 1);
}

// "libz.so" for /lib/libz.so.1.3, and otherwise the file's name.
std::string name_of(const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  const std::size_t version = name.find(".so.");
  return version == std::string::npos ? name : name.substr(0, version + 3);
}

// "pkg/mod.py" for a file that a package manager put in place.
std::optional<std::string> path_in_packages(const std::string& path) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/", "/node_modules/"}) {
    const std::size_t at = path.rfind(folder);
    if (at != std::string::npos) return path.substr(at + folder.size());
  }
  return std::nullopt;
}

// 0 for anything but a plain file.
off_t size_of(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

class ShadowFinder {
 public:
  ShadowFinder(const CheckoutPair& checkouts, const std::array<std::vector<std::string>, 2>& used)
      : checkouts_(checkouts), used_(used) {
    for (int side = 0; side < 2; ++side) {
      for (const std::string& file : used[side]) {
        if (const auto own = path_within(checkouts.roots[side], file)) own_[side].insert(*own);
      }
    }
    for (const std::string& path : checkouts.changed) index(path);
    // Builds may stamp their products, so these differ even where only a manual has changed.
    if (std::ranges::all_of(checkouts.changed, is_documentation)) return;
    for (const std::string& path : checkouts.built) index(path);
  }

  std::optional<Shadow> find() const {
    const std::set<std::string> used_by_head(used_[1].begin(), used_[1].end());
    bool is_before_own_code = true;
    for (const std::string& file : used_[0]) {
      if (path_within(checkouts_.roots[0], file) && is_code(file)) is_before_own_code = false;
      if (!used_by_head.contains(file)) continue;
      const std::optional<std::string> hidden = hidden_by(file);
      if (!hidden) continue;
      // Fixed data for a program that differs, or a fixed driver for it, is shared on purpose.
      const bool is_fixture = is_code(file) ? is_before_own_code && uses_own(Own::differing_code)
                                            : uses_own(Own::differing_file);
      if (!is_fixture) return Shadow{file, *hidden, is_installed(file)};
    }
    return std::nullopt;
  }

 private:
  enum class Own { file, code, differing_file, differing_code };

  std::string in_side(int side, const std::string& path) const {
    return checkouts_.roots[side] + "/" + path;
  }

  void index(const std::string& path) {
    by_name_.emplace(name_of(path), path);
    for (int side = 0; side < 2; ++side) {
      if (const off_t size = size_of(in_side(side, path))) by_size_.emplace(size, path);
    }
  }

  // A build may write its own folder into what it makes, which is no difference.
  bool differs(const std::string& path) const {
    if (checkouts_.changed.contains(path)) return true;
    if (!checkouts_.built.contains(path)) return false;
    std::string base = content_of(in_side(0, path));
    const auto& [from, to] = checkouts_.roots;
    for (std::size_t at = 0; (at = base.find(from, at)) != std::string::npos; at += to.size()) {
      base.replace(at, from.size(), to);
    }
    return base != content_of(in_side(1, path));
  }

  bool uses_own(Own kind) const {
    const bool needs_code = kind == Own::code || kind == Own::differing_code;
    const bool must_differ = kind == Own::differing_file || kind == Own::differing_code;
    return std::ranges::any_of(own_[0], [&](const std::string& path) {
      return own_[1].contains(path) && (!needs_code || is_code(in_side(0, path))) &&
             (!must_differ || differs(path));
    });
  }

  bool each_used_its_own(const std::string& path) const {
    return (own_[0].contains(path) || size_of(in_side(0, path)) == 0) &&
           (own_[1].contains(path) || size_of(in_side(1, path)) == 0);
  }

  bool is_installed(const std::string& file) const {
    return changed_at_ns(file) >= checkouts_.created_ns;
  }

  // The path in the checkouts that `file` stands in for; empty if it is only known to be built from
  // something there.
  std::optional<std::string> hidden_by(const std::string& file) const {
    const std::set<std::string> twins = twins_of(file);
    for (const std::string& twin : twins) {
      if (differs(twin) && !each_used_its_own(twin)) return twin;
    }
    return twins.empty() && is_binary(file) ? changed_source_of(file) : std::nullopt;
  }

  // The changed and built files of which `file` is a copy, or another version.
  std::set<std::string> twins_of(const std::string& file) const {
    std::set<std::string> twins;
    for (auto [entry, end] = by_name_.equal_range(name_of(file)); entry != end; ++entry) {
      if (is_version_of(file, entry->second)) twins.insert(entry->second);
    }
    for (auto [entry, end] = by_size_.equal_range(size_of(file)); entry != end; ++entry) {
      if (resembles(file, entry->second, std::equal_to())) twins.insert(entry->second);
    }
    // An install step may rename a script, and rewrite its first line.
    if (is_installed(file) && !path_in_packages(file) && is_code(file) && !is_binary(file)) {
      for (const std::string& path : checkouts_.changed) {
        if (resembles(file, path, are_alike)) twins.insert(path);
      }
    }
    return twins;
  }

  bool resembles(const std::string& file, const std::string& path, auto test) const {
    const std::string content = content_of(file);
    return test(content, content_of(in_side(0, path))) ||
           test(content, content_of(in_side(1, path)));
  }

  // The two have the same name, which alone proves nothing: many a package has a utils.py.
  bool is_version_of(const std::string& file, const std::string& path) const {
    for (const std::string& root :
         {checkouts_.original, checkouts_.roots[0], checkouts_.roots[1]}) {
      if (path_within(root, file) == path) return true;
    }
    if (const auto module = path_in_packages(file)) {
      // src/pkg/mod.py is imported as pkg/mod.py, unless src is a package itself.
      if (!("/" + path).ends_with("/" + *module)) return false;
      const std::string above = path.substr(0, path.size() - module->size());
      return !fs::exists(in_side(1, above + "__init__.py"));
    }
    if (is_binary(file)) return is_binary(in_side(0, path)) || is_binary(in_side(1, path));
    return resembles(file, path, are_alike);
  }

  // For a binary that the builds left nothing to compare with.
  std::optional<std::string> changed_source_of(const std::string& file) const {
    const bool is_made_here =
        is_installed(file) || (path_within(checkouts_.original, file) && !path_in_packages(file) &&
                               !is_in_environment(file));
    if (!is_made_here && uses_own(Own::file)) return std::nullopt;
    if (std::ranges::none_of(checkouts_.changed, is_compiled_source)) return std::nullopt;
    // Symbols and debugging information name the files that were compiled.
    const bool is_foreign =
        !is_made_here &&
        (path_in_packages(file) || file.starts_with("/usr/lib") || file.starts_with("/usr/bin/"));
    const std::string content = is_foreign ? "" : content_of(file);
    for (const std::string& path : checkouts_.changed) {
      const std::string name = name_of(path) + '\0';
      if (is_compiled_source(path) && !each_used_its_own(path) &&
          (contains(content, '\0' + name) || contains(content, "/" + path + '\0'))) {
        return path;
      }
    }
    return is_made_here && !uses_own(Own::code) ? std::optional("") : std::nullopt;
  }

  // A Python or conda environment inside the user's checkout holds tools, not their code.
  bool is_in_environment(const std::string& file) const {
    for (fs::path folder = fs::path(file).parent_path(); folder != checkouts_.original;
         folder = folder.parent_path()) {
      if (fs::exists(folder / "pyvenv.cfg") || fs::exists(folder / "conda-meta")) return true;
    }
    return false;
  }

  const CheckoutPair& checkouts_;
  const std::array<std::vector<std::string>, 2>& used_;
  std::array<std::set<std::string>, 2> own_;  // what each side used of its own checkout
  std::multimap<std::string, std::string> by_name_;
  std::multimap<off_t, std::string> by_size_;
};

}  // namespace

std::optional<Shadow> find_shadow(const CheckoutPair& checkouts,
                                  const std::array<std::vector<std::string>, 2>& used) {
  return ShadowFinder(checkouts, used).find();
}

}  // namespace slowdiff
