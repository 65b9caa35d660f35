#include "app/git/file_facts.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

// `list` has a space before and after each entry.
bool is_listed(const std::string& word, std::string_view list) {
  return !word.empty() && contains(list, " " + word + " ");
}

std::string start_of(const std::string& path, std::uintmax_t most_bytes) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  std::string bytes(error ? 0 : std::min(size, most_bytes), '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return file ? bytes : "";
}

}  // namespace

bool is_documentation(const std::string& path) {
  return is_listed(fs::path(path).extension(), " .md .rst .adoc .png .jpg .svg .pdf ") ||
         is_listed(fs::path(path).stem(), " README LICENSE CHANGELOG NEWS NOTES AUTHORS ");
}

bool is_compiled_source(const std::string& path) {
  return is_listed(fs::path(path).extension(),
                   " .c .h .cc .hh .cpp .hpp .cxx .hxx .inc .cu .cuh .s .S .f .f90 .pyx .rs .go "
                   ".zig .hs .ml .swift .java .kt .scala .cs .cmake .mk ") ||
         is_listed(fs::path(path).filename(),
                   " Makefile CMakeLists.txt meson.build build.sh Cargo.toml Cargo.lock go.mod ");
}

bool is_binary(const std::string& path) {
  const std::string magic = start_of(path, 4);
  const bool is_archive = is_listed(fs::path(path).extension(), " .jar .egg .whl .pyz ");
  return magic == "\177ELF" || is_archive;
}

bool is_code(const std::string& path) {
  return is_listed(fs::path(path).extension(),
                   " .py .sh .bash .js .mjs .cjs .ts .rb .pl .pm .lua .php .R .jl .awk .class ") ||
         access(path.c_str(), X_OK) == 0 || start_of(path, 2) == "#!" || is_binary(path);
}

std::int64_t changed_at_ns(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return 0;
  return status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
}

std::optional<bool> was_read(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  const auto in_order = [](const timespec& time) { return std::pair(time.tv_sec, time.tv_nsec); };
  return in_order(status.st_atim) > in_order(status.st_mtim);
}

std::string content_of(const std::string& path) {
  return start_of(path, std::uintmax_t{256} << 20);
}

bool are_alike(std::string_view first, std::string_view second) {
  const auto first_lines = split_nonempty(first, '\n'), second_lines = split_nonempty(second, '\n');
  const std::set<std::string_view> in_first(first_lines.begin(), first_lines.end());
  const std::set<std::string_view> in_second(second_lines.begin(), second_lines.end());
  const auto shared = static_cast<std::size_t>(
      std::ranges::count_if(in_first, [&](auto line) { return in_second.contains(line); }));
  return 2 * shared > std::max(in_first.size(), in_second.size());
}

}  // namespace slowdiff
