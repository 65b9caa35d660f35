#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace slowdiff {

// By path, a text that changes whenever the file does.
using FileStates = std::map<std::string, std::string>;

void save_states(const FileStates& states, const std::string& file);
FileStates load_states(const std::string& file);

// Of any path, through its links. A folder's entries count only if it `is_listed`.
std::string state_of_path(const std::string& path, bool is_listed);
// Of a path that is as `state` says: whether that was taken with `is_listed`.
bool is_listing(const std::string& state);
// The first path that is no longer as it was, or "".
std::string first_changed(const FileStates& states);

struct Inventory {
  FileStates states;  // by path from its folder
  std::uint64_t bytes = 0;
};

// Of all below `folder`, but for the files of git, and our own records.
Inventory inventory_of(const std::string& folder);
// Removes what was added since. False if anything else has changed.
bool restore_inventory(const std::string& folder, const FileStates& states);

inline constexpr const char* records_folder = ".slowdiff/records";

}  // namespace slowdiff
