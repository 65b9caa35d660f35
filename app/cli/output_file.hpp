#pragma once

#include <string>
#include <string_view>

namespace slowdiff {

// All three throw InputError, with the mend.

// Checks that replace_file would work, and changes nothing.
void check_writable(const std::string& path);
// The file is replaced whole or not at all. A device or a pipe is written straight to.
void replace_file(const std::string& path, std::string_view content);
// Makes it if need be, and returns its absolute path. `option` is named in errors.
std::string writable_folder(const std::string& path, std::string_view option);

bool is_same_file(const std::string& one, const std::string& other);

}  // namespace slowdiff
