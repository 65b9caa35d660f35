#include "app/git/outside_files.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "support/strings.hpp"
#include "support/user_folders.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

bool is_absent(const std::string& state) {
  return state.starts_with("absent");
}

// ".." stays, since it may follow a link.
std::string without_dots(const std::string& path) {
  std::string result;
  for (const std::string_view name : split_nonempty(path, '/')) {
    if (name != ".") result.append("/").append(name);
  }
  return result.empty() ? "/" : result;
}

}  // namespace

OutsideFiles::OutsideFiles(std::string own_folder, std::vector<std::string> caches)
    : own_folder_(std::move(own_folder)), caches_(std::move(caches)) {
  for (std::size_t i = 0, given = caches_.size(); i < given; ++i) {
    std::error_code error;
    caches_[i] = without_dots(caches_[i]);
    if (std::string real = fs::weakly_canonical(caches_[i], error); !error) caches_.push_back(real);
  }
}

bool OutsideFiles::is_own(const std::string& path) const {
  return is_within(own_folder_, path);
}

bool OutsideFiles::is_ignored(const std::string& path) const {
  if (is_within("/proc", path) || is_within("/sys", path)) return true;
  if (is_within("/dev", path) && !is_within("/dev/shm", path)) return true;
  return std::ranges::any_of(caches_, [&](const auto& cache) { return is_within(cache, path); }) &&
         !path.ends_with("/ccache.conf");
}

void OutsideFiles::note(const std::string& spelled, FileUse use) {
  const std::string path = without_dots(spelled);
  if (!is_own(path)) return note_outside(path, use);
  has_asked_git_ = has_asked_git_ || (use == FileUse::read && contains(path, "/.git/"));
  // A link or ".." may lead out.
  std::error_code error;
  const std::string real = fs::weakly_canonical(path, error);
  const bool dangles = real == path && fs::is_symlink(path, error);
  if ((is_own(real) && !dangles) || real.empty() || is_ignored(real)) return;
  if (!dangles) note_outside(real, use);
  if (!is_a_change(use)) note_outside(path, FileUse::looked_at);
}

void OutsideFiles::note_outside(const std::string& path, FileUse use) {
  if (is_ignored(path)) return;
  Uses& uses = uses_[path];
  const bool lists = use == FileUse::listed && !is_listing(uses.first_state);
  if (uses.first_state.empty() || lists) uses.first_state = state_of_path(path, lists);
  if (use == FileUse::read || use == FileUse::listed)
    uses.was_read = uses.was_read || (!uses.was_written && !is_absent(uses.first_state));
  uses.was_written = uses.was_written || use == FileUse::written || use == FileUse::removed;
  uses.was_appended_to = uses.was_appended_to || use == FileUse::appended_to;
}

FileStates OutsideFiles::states() const {
  FileStates states;
  for (const auto& [path, uses] : uses_) {
    const std::string now = state_of_path(path, is_listing(uses.first_state));
    if (uses.was_appended_to && !uses.was_written && !uses.was_read) continue;  // a log
    // It came through a link that the build has removed again.
    if (is_own(path) && is_absent(now)) continue;
    if (!uses.was_written || uses.was_read) {
      states.emplace(path, uses.first_state);
    } else if (!is_absent(now) || !is_absent(uses.first_state)) {
      states.emplace(path, now);
      if (!is_absent(uses.first_state)) continue;
      // A folder may have been moved here whole.
      std::error_code error;
      for (fs::recursive_directory_iterator entry(path, error), end; entry != end;
           entry.increment(error)) {
        const auto known = uses_.find(entry->path());
        if (known == uses_.end() && !is_ignored(entry->path()))
          states.emplace(entry->path(), state_of_path(entry->path(), false));
      }
    }
  }
  return states;
}

std::vector<std::string> compiler_caches() {
  const std::string home = variable_or("HOME", "/root"), cache = cache_home();
  const std::string cargo = variable_or("CARGO_HOME", home + "/.cargo");
  const std::string config = variable_or("XDG_CONFIG_HOME", home + "/.config");
  std::vector<std::string> folders{home + "/.ccache",
                                   variable_or("XDG_RUNTIME_DIR", "/run") + "/ccache-tmp",
                                   config + "/go/telemetry"};
  for (const auto& [name, usual] : {std::pair("CCACHE_DIR", "ccache"),
                                    {"SCCACHE_DIR", "sccache"},
                                    {"GOCACHE", "go-build"},
                                    {"PIP_CACHE_DIR", "pip"},
                                    {"UV_CACHE_DIR", "uv"}}) {
    folders.push_back(variable_or(name, cache + "/" + usual));
  }
  for (const char* lock :
       {".package-cache", ".package-cache-mutate", ".global-cache", ".global-cache-journal"}) {
    folders.push_back(cargo + "/" + lock);
  }
  std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
  return folders;
}

}  // namespace slowdiff
