#include "app/git/watched_build.hpp"

#include <sys/stat.h>

#include "app/git/link_recorder.hpp"
#include "app/git/outside_files.hpp"
#include "probes/process/installation.hpp"
#include "support/strings.hpp"
#include "support/user_folders.hpp"

namespace slowdiff {
namespace {

ProcessSpec with_line_tables(ProcessSpec build) {
  const auto users = [](const char* name) { return variable_or(name, ""); };
  const auto append = [&](const char* name, const char* separator, const std::string& word) {
    build.env[name] = join({users(name), word}, separator);
  };
  append("NVCC_APPEND_FLAGS", " ", "-lineinfo");
  // "#" keeps Clang quiet about it, and "^" puts a flag before the user's own.
  build.env["CCC_OVERRIDE_OPTIONS"] = replaced(
      "#^-gline-tables-only ^-grecord-command-line " + users("CCC_OVERRIDE_OPTIONS"), " #", " ");

  const std::string hooks = find_module("compiler_hooks").value_or("");
  if (hooks.empty() || contains(hooks, ":")) return build;
  build.env["SLOWDIFF_USERS_COMPILER_PATH"] = users("COMPILER_PATH");
  build.env["COMPILER_PATH"] = join({hooks, users("COMPILER_PATH")}, ":");
  // A compiler cache sees none of these flags, and must keep such objects apart from the user's.
  append("CCACHE_EXTRAFILES", ":", hooks + "/cc1");
  append("SCCACHE_C_CUSTOM_CACHE_BUSTER", " ", "slowdiff");
  return build;
}

class BuildWatch final : public FileUseObserver {
 public:
  explicit BuildWatch(const BuildPlaces& places)
      : links(places.links), outside(places.own, places.caches) {}

  void on_file(const std::string& path, FileUse use) override {
    if (use == FileUse::removed) links.before_removal(path);
    outside.note(path, use);
  }

  bool wants_command(const std::string& program) override {
    struct stat status{};
    needs_privileges |= stat(program.c_str(), &status) == 0 && (status.st_mode & S_ISUID) != 0;
    return LinkRecorder::is_linker(program);
  }

  void on_command(const StartedCommand& command) override { links.note(command); }
  void on_blind_spot(const std::string& why) override { blind_spot = why; }

  LinkRecorder links;
  OutsideFiles outside;
  std::string blind_spot;
  bool needs_privileges = false;  // which no watched process gains
};

std::optional<std::string> failure_of(const ProcessSpec& build) {
  constexpr double timeout_seconds = 24 * 3600;
  Child child(build);
  const auto status = child.wait(timeout_seconds);
  if (status && status->ok()) return std::nullopt;
  return join({"the build " + (status ? status->describe() : "timed out"), child.output_tail()},
              "\n");
}

}  // namespace

BuildOutcome build_plainly(const ProcessSpec& build) {
  return {.failure = failure_of(build), .blind_spot = "it was not watched"};
}

BuildOutcome build_watched(const ProcessSpec& build, const BuildPlaces& places) {
  const ProcessSpec with_lines = with_line_tables(build);
  BuildWatch watch(places);
  std::optional<std::string> failure;
  if (!watch_file_uses(watch, [&] { failure = failure_of(with_lines); })) {
    failure = failure_of(with_lines);
    watch.on_blind_spot("watching its files takes seccomp notifications (Linux 5.5)");
  }
  if (!failure) {
    watch.links.save(places.own);
    return {.outside = watch.outside.states(),
            .has_asked_git = watch.outside.has_asked_git(),
            .blind_spot = watch.blind_spot};
  }
  // Beside nvcc's -G, which has them already, line tables give a warning that may count as an
  // error.
  if (contains(*failure, "--generate-line-info")) return build_plainly(build);
  // A signal can fail a call that waits for us.
  if (watch.needs_privileges || contains(*failure, "Interrupted system call"))
    return build_plainly(with_lines);
  return {.failure = failure};
}

}  // namespace slowdiff
