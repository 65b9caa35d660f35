#include "app/git/build_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "app/git/file_states.hpp"
#include "support/error.hpp"
#include "support/output_file.hpp"
#include "support/units.hpp"
#include "support/user_folders.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_kept = 64;

double cache_limit_bytes() {
  const std::string text = variable_or("SLOWDIFF_CACHE_SIZE", "5GiB");
  const std::optional<Quantity> size = parse_quantity(text);
  if (size && size->value >= 0 && (size->unit == Unit::bytes || size->value == 0))
    return size->value;
  throw InputError(fmt::format(
      "SLOWDIFF_CACHE_SIZE must be a size such as 20GiB, or 0 to keep no build, not \"{}\"", text));
}

// Empty if it is locked already, or cannot be.
Descriptor lock_folder(const std::string& path, int how) {
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || TEMP_FAILURE_RETRY(flock(folder.get(), how)) != 0) return {};
  return folder;
}

std::string builds_folder() {
  if (cache_limit_bytes() == 0) return "";
  const std::string folder = own_cache_folder("builds");
  return is_troublesome_path(folder) || !lock_folder(folder, LOCK_SH) ? "" : folder;
}

struct CacheEntry {
  std::string path, key;  // it has no key unless it is kept
  double bytes = 0;
  fs::file_time_type used;
};

CacheEntry entry_at(const std::string& path) {
  const std::string file = BuildSlot::record_file(path, "key");
  CacheEntry entry{path};
  std::ifstream(file) >> entry.key >> entry.bytes;
  std::error_code none;
  entry.used = fs::last_write_time(file, none);
  return entry;
}

// The latest first. No new one is among them before its maker has locked it.
std::vector<CacheEntry> entries_of(const std::string& folder) {
  const Descriptor no_new_ones = lock_folder(folder, LOCK_EX);
  std::vector<CacheEntry> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with(checkout_prefix))
      entries.push_back(entry_at(entry->path()));
  }
  std::ranges::sort(entries, std::greater(), &CacheEntry::used);
  return entries;
}

void remove_slot(const std::string& path) {
  unlink(BuildSlot::record_file(path, "key").c_str());
  remove_folder(path);
}

void trim_cache(const std::string& folder) {
  double room = cache_limit_bytes();
  std::size_t count = 0;
  for (const CacheEntry& entry : entries_of(folder)) {
    if (!entry.key.empty() && (room -= entry.bytes) >= 0 && ++count <= most_kept) continue;
    const Descriptor lock = lock_folder(entry.path, LOCK_EX | LOCK_NB);
    if (lock && entry_at(entry.path).used == entry.used) remove_slot(entry.path);
  }
}

}  // namespace

bool is_troublesome_path(const std::string& path) {
  return path.empty() || path.find_first_of(" \t\n:;'\"\\$#%&()*?[") != std::string::npos;
}

std::string own_cache_folder(const char* name) {
  if (cache_home().empty()) return "";
  const std::string folder = cache_home() + "/slowdiff/" + name;
  std::error_code error;
  fs::create_directories(fs::path(folder).parent_path(), error);
  // The cache folder may lie in the repository, as CI services want it to.
  if (mkdir(folder.c_str(), 0700) == 0) std::ofstream(folder + "/.gitignore") << "*\n";
  return access(folder.c_str(), W_OK) == 0 ? fs::canonical(folder, error).string() : "";
}

std::string BuildSlot::record_file(const std::string& slot, const char* name) {
  return fmt::format("{}/{}/{}", slot, records_folder, name);
}

std::unique_ptr<BuildSlot> BuildSlot::make_new(bool is_cached) {
  auto slot = std::make_unique<BuildSlot>();
  const std::string folder = is_cached ? builds_folder() : "";
  const Descriptor unseen = folder.empty() ? Descriptor() : lock_folder(folder, LOCK_SH);
  slot->temporary_ =
      std::make_unique<TemporaryFolder>("check a commit out", checkout_prefix, folder);
  slot->path_ = slot->temporary_->path();
  if (!folder.empty()) slot->lock_ = lock_folder(slot->path_, LOCK_EX);
  fs::create_directories(record_file(slot->path_, ""));
  return slot;
}

std::unique_ptr<BuildSlot> BuildSlot::find(const std::string& key,
                                           const std::function<bool(const std::string&)>& is_fit) {
  const std::string folder = builds_folder();
  if (folder.empty()) return nullptr;
  std::unique_ptr<BuildSlot> found;
  for (const CacheEntry& entry : entries_of(folder)) {
    if (found || entry.key != key) continue;
    Descriptor lock = lock_folder(entry.path, LOCK_EX | LOCK_NB);
    if (!lock || entry_at(entry.path).key != key) continue;
    if (!is_fit(entry.path)) {
      remove_slot(entry.path);
      continue;
    }
    utimensat(AT_FDCWD, record_file(entry.path, "key").c_str(), nullptr, 0);
    found = std::make_unique<BuildSlot>();
    found->path_ = entry.path;
    found->lock_ = std::move(lock);
  }
  trim_cache(folder);
  return found;
}

std::string BuildSlot::keep(const std::string& key, std::uint64_t bytes) {
  if (const double limit = cache_limit_bytes(); static_cast<double>(bytes) > limit) {
    return fmt::format("it takes {}, and SLOWDIFF_CACHE_SIZE allows {}",
                       format_bytes(static_cast<double>(bytes)), format_bytes(limit));
  }
  temporary_->keep();
  replace_file(record_file(path_, "key"), fmt::format("{} {}\n", key, bytes));
  return "";
}

void BuildSlot::discard() {
  remove_slot(path_);
}

// Once it is unlocked, so that the two sides of a run stay within the limit too.
BuildSlot::~BuildSlot() {
  temporary_.reset();
  if (!lock_) return;
  lock_.close();
  trim_cache(fs::path(path_).parent_path());
}

}  // namespace slowdiff
