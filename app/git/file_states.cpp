#include "app/git/file_states.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <functional>

#include "app/git/file_facts.hpp"
#include "support/descriptor.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view listing_mark = "entries ", unread_mark = " unread";

std::string time_text(const timespec& time) {
  return fmt::format("{}.{}", time.tv_sec, time.tv_nsec);
}

std::size_t digest_of_entries(const std::string& folder) {
  std::size_t sum = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    sum += std::hash<std::string>()(entry->path().filename());
  return sum;
}

// It leaves out the time of the last change, which a layout's hard link moves.
std::string state_inside(const struct stat& status) {
  if (S_ISDIR(status.st_mode)) return "folder";
  return fmt::format("{:o} {} {} {}", status.st_mode, status.st_ino, status.st_size,
                     time_text(status.st_mtim));
}

// `visit` gets each path from `root`, and returns whether to look inside.
void walk_built(const std::string& root, const std::string& prefix,
                const std::function<bool(const std::string&, const struct stat&)>& visit) {
  std::error_code error;
  for (fs::directory_iterator entry(root + "/" + prefix, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename(), path = prefix + name;
    struct stat status{};
    if (name == ".git" || path == records_folder || lstat(entry->path().c_str(), &status) != 0)
      continue;
    if (visit(path, status) && S_ISDIR(status.st_mode)) walk_built(root, path + "/", visit);
  }
}

}  // namespace

// No path holds a NUL, and it may hold any other byte.
void save_states(const FileStates& states, const std::string& file) {
  std::string text;
  for (const auto& [path, state] : states) text += fmt::format("{1}{0}{2}{0}", '\0', path, state);
  replace_file(file, text);
}

FileStates load_states(const std::string& file) {
  const std::string text = read_file(file).value_or("");
  const std::vector<std::string_view> words = split(text, '\0');
  FileStates states;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) states.emplace(words[i], words[i + 1]);
  return states;
}

std::string state_of_path(const std::string& path, bool is_listed) {
  std::error_code no_link;
  const std::string target = fs::read_symlink(path, no_link);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "absent " + target;
  std::string state = fmt::format("{:o} {} {}", status.st_mode, status.st_ino, target);
  if (S_ISREG(status.st_mode)) {
    return fmt::format("{} {} {} {}", state, status.st_size, time_text(status.st_mtim),
                       time_text(status.st_ctim));
  }
  return is_listed ? fmt::format("{}{} {}", listing_mark, digest_of_entries(path), state) : state;
}

bool is_listing(const std::string& state) {
  return state.starts_with(listing_mark);
}

std::string first_changed(const FileStates& states) {
  for (const auto& [path, state] : states) {
    if (state_of_path(path, is_listing(state)) != state) return path;
  }
  return "";
}

Inventory inventory_of(const std::string& folder) {
  constexpr std::uint64_t block_bytes = 512;
  Inventory inventory;
  walk_built(folder, "", [&](const std::string& path, const struct stat& status) {
    std::string& state = inventory.states[path] = state_inside(status);
    if (S_ISREG(status.st_mode) && was_read(folder + "/" + path) == false) state += unread_mark;
    inventory.bytes += status.st_blocks * block_bytes;
    return true;
  });
  return inventory;
}

bool restore_inventory(const std::string& folder, const FileStates& states) {
  std::size_t unchanged = 0;
  bool is_clean = true;
  walk_built(folder, "", [&](const std::string& path, const struct stat& status) {
    const std::string whole = folder + "/" + path, now = state_inside(status);
    const auto known = states.find(path);
    if (known == states.end()) {
      is_clean = !remove_folder(whole) && is_clean;
      return false;
    }
    // Which sources a build has read shows whether it was stale, so later reads are forgotten.
    const bool was_unread = known->second == now + std::string(unread_mark);
    if (was_unread && was_read(whole) == true) {
      const std::array times{status.st_mtim, timespec{.tv_nsec = UTIME_OMIT}};
      utimensat(AT_FDCWD, whole.c_str(), times.data(), 0);
    }
    unchanged += was_unread || known->second == now ? 1 : 0;
    return true;
  });
  return is_clean && !states.empty() && unchanged == states.size();
}

}  // namespace slowdiff
