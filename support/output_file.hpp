#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace slowdiff {

// These throw InputError, with the remedy.

// Checks that replace_file would work, and changes nothing.
void check_writable(const std::string& path);
// The file is replaced whole or not at all. A device or a pipe is written straight to.
void replace_file(const std::string& path, std::string_view content);
// The same for content too large to hold: `produce` hands it over a piece at a time.
using WritePiece = std::function<void(std::string_view)>;
void replace_file_in_pieces(const std::string& path,
                            const std::function<void(const WritePiece&)>& produce);
// Makes it if need be, and returns its absolute path. `option` is named in errors.
std::string writable_folder(const std::string& path, std::string_view option);

// A device, a pipe or one of our descriptors: what is written to it replaces nothing.
bool is_stream(const std::string& path);
bool is_same_file(const std::string& one, const std::string& other);

}  // namespace slowdiff
