#pragma once

// Shared by the launcher and shell_watch.so, which may not allocate: shells call it after vfork.

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

namespace slowdiff {

// Names the file to which shell_watch.so adds a byte for each signal that ended a child.
inline constexpr char shell_log_variable[] = "SLOWDIFF_SHELL_LOG=";
// Added to a signal that one part of the command sent to stop another, as in `kill $!`.
inline constexpr unsigned char sent_on_purpose = 128;

// Each name stands between spaces.
inline constexpr char shell_names[] = " sh dash bash ash ksh mksh zsh busybox ";
// These start a shell's parts for it, or stop them.
inline constexpr char helper_names[] =
    " env time timeout nice nohup taskset ionice chrt stdbuf setsid xargs kill pkill killall ";

inline bool is_named_in(const char* names, const char* path) {
  const char* slash = std::strrchr(path, '/');
  const char* name = slash != nullptr ? slash + 1 : path;
  const std::size_t length = std::strlen(name);
  for (const char* at = names; length > 0 && (at = std::strstr(at + 1, name)) != nullptr;) {
    if (at[-1] == ' ' && at[length] == ' ') return true;
  }
  return false;
}

// Whether running this file starts a shell, or a helper, that can load shell_watch.so.
inline bool is_watched(const char* path, bool may_be_script = true) {
  char start[1024] = {};
  const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return false;
  const ssize_t size = read(file, start, sizeof start - 1);
  close(file);
  if (size <= 0) return false;
  if (std::memcmp(start, "\177ELF", 4) == 0) {
    // A static shell would only pass LD_PRELOAD on to the user's programs.
    const bool has_loader = memmem(start, sizeof start, "/ld-", 4) != nullptr;
    return has_loader && (is_named_in(shell_names, path) || is_named_in(helper_names, path));
  }
  if (!may_be_script) return false;
  if (std::memcmp(start, "#!", 2) != 0) return is_watched("/bin/sh", false);
  char* interpreter = start + 2 + std::strspn(start + 2, " \t");
  interpreter[std::strcspn(interpreter, " \t\n")] = '\0';
  return is_watched(interpreter, false);
}

}  // namespace slowdiff
