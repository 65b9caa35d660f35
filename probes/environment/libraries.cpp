#include "probes/environment/libraries.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <set>

#include "probes/environment/elf_file.hpp"
#include "probes/process/child.hpp"
#include "support/descriptor.hpp"
#include "support/find_program.hpp"
#include "support/strings.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr std::size_t build_digits = 12;
constexpr double loader_timeout_seconds = 10;

std::string parent_of(const std::string& path) {
  return path.substr(0, path.rfind('/'));
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  return realpath(path.c_str(), real.data()) != nullptr ? real.data() : path;
}

// What follows a dash in "libc-2.31", "libopenblasp-r0.3.21" or a wheel's "libgomp-a34b3233".
bool is_version(std::string_view text) {
  if (std::min(text.find_first_not_of("0123456789abcdef"), text.size()) == 8) return true;
  const bool is_release = text.starts_with('r');
  const std::size_t end = text.find_first_not_of("0123456789", is_release ? 1 : 0);
  return end != npos && end > (is_release ? 1U : 0U) && (is_release || text[end] == '.');
}

// The version of the interpreter or of a package says all that these hundreds of files would.
bool is_installed_extension(const std::string& path) {
  const std::string name = file_name(path);
  const bool is_extension =
      !name.starts_with("lib") || contains(name, ".cpython-") || contains(name, ".abi3.");
  return is_extension && (contains(path, "/lib-dynload/") || contains(path, "/site-packages/") ||
                          contains(path, "/dist-packages/"));
}

// It is the code under test, and no part of its environment.
bool is_built_from_a_commit(const std::string& path) {
  return contains(path, checkout_prefix) && !contains(path, "-packages/") &&
         ElfFile(path).has_line_tables();
}

// Distributions keep rival builds of a library in folders such as openblas-pthread and blas. Any
// other folder is left out, since one build is the same in every checkout or virtual environment.
std::string flavour_of(const std::string& path) {
  const std::string above = parent_of(parent_of(path));
  const bool is_system = above == "/usr/lib64" || above.ends_with("/glibc-hwcaps") ||
                         (above.starts_with("/usr/lib/") && above.ends_with("-linux-gnu"));
  return is_system ? " (" + file_name(parent_of(path)) + ")" : "";
}

std::string build_of(const std::string& path) {
  const ElfFile file(path);
  if (!file.valid()) return "";
  const std::string id = file.build_id();
  return id.empty() ? "checksum " + file.checksum().substr(0, build_digits)
                    : "build " + id.substr(0, build_digits);
}

// Every process of a run loads much the same libraries, and a checksum reads megabytes.
std::string cached_build_of(const std::string& path) {
  thread_local Variables builds;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  const auto [entry, is_new] =
      builds.try_emplace(fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size,
                                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
  if (is_new) entry->second = build_of(path);
  return entry->second;
}

// Absolute; empty if there is none.
std::string find_file(const std::string& name, const std::string& cwd, const Variables& env) {
  const char* search = env.contains("PATH") ? env.at("PATH").c_str() : std::getenv("PATH");
  const std::string path = find_program(name, cwd, search).value_or("");
  return path.empty() || path.starts_with('/') ? path : cwd + "/" + path;
}

// The program itself, or the one that its #! line names.
std::string find_executable(const std::string& name, const std::string& cwd, const Variables& env) {
  std::string path = find_file(name, cwd, env);
  std::string start(256, '\n');
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (pread(file.get(), start.data(), start.size(), 0) < 0 || !start.starts_with("#!")) return path;
  for (const auto word :
       split_nonempty(std::string_view(start).substr(2, start.find('\n') - 2), ' ')) {
    if (word.ends_with("/env") || word.starts_with('-') || contains(word, "=")) continue;
    return find_file(std::string(word), cwd, env);
  }
  return "";
}

}  // namespace

std::string library_key(const std::string& path) {
  std::string name = file_name(path);
  for (const char* ending : {".so", ".cpython-", ".abi3"}) name = name.substr(0, name.find(ending));
  for (std::size_t dash = name.find('-'); dash != npos; dash = name.find('-', dash + 1)) {
    if (is_version(std::string_view(name).substr(dash + 1))) name.erase(dash);
  }
  // The p stands for threads, and may come and go while the library stays the same one.
  if (name.starts_with("libopenblas") && name.ends_with('p')) name.pop_back();
  if (name.starts_with("libpython3")) name = "libpython";
  return "library." + name;
}

Environment describe_libraries(const std::vector<std::string>& paths) {
  std::map<std::string, std::set<std::string>> copies;
  for (const std::string& given : paths) {
    if (is_installed_extension(given)) continue;
    const std::string path = real_path(given);
    const std::string name = file_name(path);
    if (!name.ends_with(".so") && !contains(name, ".so.")) continue;
    if (name == "shell_watch.so") continue;  // ours
    if (is_built_from_a_commit(path)) continue;
    const std::string build = cached_build_of(path);
    if (!build.empty()) copies[library_key(path)].insert(name + flavour_of(path) + ", " + build);
  }
  Environment libraries;
  for (const auto& [key, descriptions] : copies) {
    libraries[key] = join({descriptions.begin(), descriptions.end()}, "; ");
  }
  return libraries;
}

std::vector<std::string> mapped_code_files(pid_t pid) {
  const std::string maps = read_file(fmt::format("/proc/{}/maps", pid)).value_or("");
  std::set<std::string> paths;
  for (const std::string_view line : split_nonempty(maps, '\n')) {
    // ADDRESSES rwxp OFFSET DEVICE INODE PATH
    const std::size_t path = line.find('/');
    if (path == npos || line[line.find(' ') + 3] != 'x' || line.ends_with(" (deleted)")) continue;
    paths.emplace(line.substr(path));
  }
  return {paths.begin(), paths.end()};
}

std::vector<std::string> linked_libraries(const std::string& program, const std::string& cwd,
                                          const Variables& env) {
  const std::string executable = real_path(find_executable(program, cwd, env));
  const std::string loader = ElfFile(executable).loader();
  if (!file_name(loader).starts_with("ld")) return {};

  // As ldd does: the loader knows the search order, and runs none of the program's code for this.
  const Descriptor output = make_memory_file();
  Child child({.argv = {loader, "--list", executable},
               .cwd = cwd,
               .env = env,
               .descriptors = {{STDOUT_FILENO, output.get()}}});
  child.wait(loader_timeout_seconds);
  lseek(output.get(), 0, SEEK_SET);
  const std::string listing = read_to_end(output.get());

  std::vector<std::string> paths;
  for (std::string_view line : split_nonempty(listing, '\n')) {
    // "\tNAME => PATH (0x...)", or "\tPATH (0x...)"
    const std::size_t address = line.rfind(" (0x");
    if (address == npos || !line.starts_with('\t')) continue;
    line = line.substr(1, address - 1);
    if (const std::size_t arrow = line.find(" => "); arrow != npos) line.remove_prefix(arrow + 4);
    if (contains(line, "/")) paths.push_back(real_path(find_file(std::string(line), cwd, env)));
  }
  return paths;
}

}  // namespace slowdiff
