#include "reports/trace/python_frames.hpp"

#include <algorithm>
#include <charconv>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

// PyTorch's profiler cuts each path down to its place in sys.path, so only its name tells a module
// of the standard library. Those are left out that users name their own files after, as profile.py.
// clang-format off
constexpr std::string_view not_the_users[] = {
    "_collections_abc", "_weakrefset", "abc", "argparse", "asyncio", "bisect", "codecs", "collections",
    "concurrent", "contextlib", "copy", "copyreg", "ctypes", "dataclasses", "enum", "functools",
    "genericpath", "gzip", "heapq", "importlib", "inspect", "json", "linecache", "logging",
    "multiprocessing", "os", "pathlib", "pickle", "posixpath", "queue", "random", "re", "runpy",
    "selectors", "shutil", "socket", "socketserver", "subprocess", "tempfile", "threading", "timeit",
    "traceback", "types", "typing", "typing_extensions", "unittest", "warnings", "weakref"};
// XLA's keeps only a file's name.
constexpr std::string_view files_of_jax[] = {
    "api", "api_util", "array", "array_methods", "compiler", "core", "dispatch", "lax", "linear_util",
    "pjit", "profiler", "pxla", "source_info_util", "stages", "traceback_util", "tree_util", "util"};
// clang-format on

std::optional<Place> place_in(std::string_view frame, std::string_view before_line,
                              std::string_view after_line) {
  const std::size_t end = frame.rfind(after_line), start = frame.rfind(before_line, end);
  if (end == frame.npos || start == frame.npos || start >= end) return std::nullopt;
  Place place{std::string(frame.substr(end + after_line.size())),
              std::string(frame.substr(0, start))};
  const char* const last = frame.data() + end;
  if (std::from_chars(frame.data() + start + 1, last, place.line).ptr != last) return std::nullopt;
  return place;
}

}  // namespace

std::optional<Place> users_place(std::string_view frame) {
  const bool is_xlas = frame.starts_with('$');
  std::optional<Place> place =
      is_xlas ? place_in(frame.substr(1), ":", " ") : place_in(frame, "(", "): ");
  if (!place || place->line < 1) return std::nullopt;
  std::string& file = place->file;
  for (const std::string_view root : {"/site-packages/", "/dist-packages/"}) {
    if (const auto at = file.rfind(root); at != file.npos) file.erase(0, at + root.size());
  }
  const bool is_generated =
      (file.starts_with('<') && !file.starts_with("<ipython") && file != "<stmt>") ||
      contains(file, "torchinductor_");
  const std::string top = file.substr(0, file.find_first_of("/."));
  if (is_generated || is_framework_file(file) || contains(file, "/lib/python") ||
      std::ranges::count(not_the_users, top) > 0 ||
      (is_xlas && std::ranges::count(files_of_jax, top) > 0)) {
    return std::nullopt;
  }
  return place;
}

}  // namespace slowdiff
