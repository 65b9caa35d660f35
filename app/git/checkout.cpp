#include "app/git/checkout.hpp"

#include <filesystem>

#include "app/git/file_facts.hpp"
#include "app/git/outside_files.hpp"
#include "probes/process/interrupt.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

std::string folder_name(const Repository& repository) {
  const std::string name = file_name(repository.root());
  return is_troublesome_path(name) || name == ".slowdiff" ? "checkout" : name;
}

constexpr const char* submodules_record = "submodules";

}  // namespace

Checkout::Checkout(const Repository& repository, std::string commit, BuildRecipe recipe)
    : repository_(repository),
      commit_(std::move(commit)),
      recipe_(std::move(recipe)),
      kept_build_(repository, commit_, recipe_),
      slot_(kept_build_.find()),
      was_kept_(slot_ != nullptr),
      missing_submodules_(take_files()),
      build_folders_(repository.root(), root_, folder(), !recipe_.is_plain) {
  fs::create_directories(folder());
  fs::create_directories(build_folder());
}

Checkout::~Checkout() {
  // Removing a large build takes time, and SIGKILL may follow a signal: the result is saved first.
  static std::vector<std::unique_ptr<BuildSlot>> released_at_exit;
  if (interrupting_signal() != 0) {
    released_at_exit.push_back(std::move(slot_));
  } else {
    KeptBuild::put_back(*slot_);
  }
}

std::vector<MissingSubmodule> Checkout::take_files() {
  if (!was_kept_) slot_ = BuildSlot::make_new(recipe_.is_cached);
  root_ = slot_->path() + "/" + folder_name(repository_);
  if (!was_kept_) return write_commit(repository_, commit_, root_);
  move_to_commit(repository_, commit_, root_);
  std::vector<MissingSubmodule> missing;
  for (const auto& [path, state] : load_states(slot_->record_file(submodules_record))) {
    missing.push_back({.path = path, .commit = state.substr(1), .is_optional = state[0] == '?'});
  }
  return missing;
}

std::vector<std::string> Checkout::programs() const {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(slot_->path(), error), end; entry != end;
       entry.increment(error)) {
    const std::string path = entry->path(), name = file_name(path);
    if (name == ".git" || name == ".slowdiff") entry.disable_recursion_pending();
    const fs::file_status status = entry->symlink_status(error);
    const bool may_run = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
    if (fs::is_regular_file(status) && (may_run || contains(name, ".so")) && is_binary(path))
      paths.push_back(path);
  }
  return paths;
}

std::string Checkout::scratch(const char* name) const {
  std::string folder = slot_->path() + "/.slowdiff/" + name;
  fs::create_directories(folder);
  return folder;
}

std::optional<std::string> Checkout::build() {
  if (recipe_.command.empty()) return std::nullopt;
  ProcessSpec process{
      .argv = recipe_.command, .cwd = build_folder(), .streams = Streams::keep_both};
  build_folders_.redirect(process.argv, process.env);
  if (was_kept_) return std::nullopt;
  if (recipe_.is_plain) return build_plainly(process).failure;
  BuildPlaces places{slot_->path(), scratch("links"), compiler_caches()};
  places.caches.push_back(repository_.git().path_of("objects"));
  BuildOutcome outcome = build_watched(process, places);
  if (outcome.failure) return outcome.failure;
  keep(std::move(outcome));
  return std::nullopt;
}

// A submodule that was left empty is written once the user has it.
void Checkout::keep(BuildOutcome outcome) {
  FileStates missing;
  for (const MissingSubmodule& submodule : missing_submodules_) {
    if (submodule.is_checked_out) return;
    missing[submodule.path] = (submodule.is_optional ? "?" : "!") + submodule.commit;
    const std::string clone = users_root() + "/" + submodule.path + "/.git";
    outcome.outside[clone] = state_of_path(clone, false);
  }
  if (!missing.empty()) save_states(missing, slot_->record_file(submodules_record));
  why_not_kept_ = kept_build_.keep(*slot_, outcome);
}

std::vector<CasePlan> Checkout::with_own_build_folders(std::vector<CasePlan> plans) const {
  BuildFolders folders = build_folders_;
  for (CasePlan& plan : plans) folders.redirect(plan);
  return plans;
}

}  // namespace slowdiff
