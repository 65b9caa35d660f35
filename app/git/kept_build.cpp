#include "app/git/kept_build.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// -march=native asks the CPU, and no file.
std::string machine_text() {
  utsname system{};
  uname(&system);
  const mode_t mask = umask(0);
  umask(mask);
  std::string text = fmt::format("{} {} {} {}\n", system.release, system.machine, getuid(), mask);
  std::ifstream cpu("/proc/cpuinfo");
  for (std::string line; std::getline(cpu, line) && !line.empty();) {
    for (const char* name : {"model", "flags", "CPU part", "Features"})
      text += line.starts_with(name) ? line : "";
  }
  return text;
}

// What decides how git writes a commit's files.
std::string checkout_settings(const Repository& repository) {
  std::string text =
      repository.git().attempt({"config", "--get-regexp", R"(^(core|filter|lfs)\.)"}).value_or("");
  for (const char* name : {"info/sparse-checkout", "info/attributes"})
    text += read_file(repository.git().path_of(name)).value_or("");
  return text;
}

// But for the variables that only tell one shell or terminal from another.
std::string environment_text() {
  std::set<std::string_view> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry, name = setting.substr(0, setting.find('='));
    if (!is_among(name, {"PWD",
                         "OLDPWD",
                         "SHLVL",
                         "_",
                         "COLUMNS",
                         "LINES",
                         "GPG_TTY",
                         "SSH_TTY",
                         "SSH_CLIENT",
                         "SSH_CONNECTION",
                         "SSH_AUTH_SOCK",
                         "STY",
                         "TMUX",
                         "TMUX_PANE",
                         "WINDOW",
                         "WINDOWID",
                         "XDG_SESSION_ID",
                         "TERM_SESSION_ID",
                         "GNOME_TERMINAL_SCREEN",
                         "SLOWDIFF_CACHE_SIZE"})) {
      settings.insert(setting);
    }
  }
  std::string text;
  for (const std::string_view setting : settings) text.append(setting) += '\0';
  return text;
}

}  // namespace

std::string digest_of_text(const std::string& text) {
  return fmt::format("{:016x}", std::hash<std::string>()(text));
}

KeptBuild::KeptBuild(const Repository& repository, std::string commit, const BuildRecipe& recipe)
    : repository_(repository), commit_(std::move(commit)), may_be_reused_(recipe.may_be_reused) {
  if (recipe.command.empty() || recipe.is_plain || !recipe.is_cached) return;
  std::vector<std::string> parts{repository.git().run({"rev-parse", commit_ + "^{tree}"}),
                                 repository.root(),
                                 recipe.folder,
                                 checkout_settings(repository),
                                 environment_text(),
                                 machine_text(),
                                 state_of_path("/proc/self/exe", false)};
  parts.insert(parts.end(), recipe.command.begin(), recipe.command.end());
  for (std::string& part : parts) part = digest_of_text(part);
  key_ = digest_of_text(join(parts, " "));
}

// What a version in a program is made of.
std::string KeptBuild::history() const {
  return digest_of_text(commit_ + repository_.git().run({"for-each-ref", "refs/tags"}));
}

std::unique_ptr<BuildSlot> KeptBuild::find() const {
  if (key_.empty()) return nullptr;
  return BuildSlot::find(key_, [&](const std::string& slot) {
    const auto record = [&](const char* name) { return BuildSlot::record_file(slot, name); };
    const FileStates outside = load_states(record("outside"));
    const std::optional<std::string> asked = read_file(record("history"));
    return may_be_reused_ && !outside.empty() && first_changed(outside).empty() &&
           (!asked || asked == history()) &&
           restore_inventory(slot, load_states(record("inventory")));
  });
}

std::string KeptBuild::keep(BuildSlot& slot, const BuildOutcome& outcome) const {
  if (key_.empty() || !slot.is_cached()) return "";
  if (!outcome.blind_spot.empty()) return outcome.blind_spot;
  if (const std::string path = first_changed(outcome.outside); !path.empty())
    return fmt::format("it used {}, which changed meanwhile", path);
  try {
    const Inventory inventory = inventory_of(slot.path());
    save_states(outcome.outside, slot.record_file("outside"));
    save_states(inventory.states, slot.record_file("inventory"));
    if (outcome.has_asked_git) replace_file(slot.record_file("history"), history());
    return slot.keep(key_, inventory.bytes);
  } catch (const InputError& error) {
    return error.what();
  }
}

void KeptBuild::put_back(BuildSlot& slot) {
  const FileStates inventory = load_states(slot.record_file("inventory"));
  if (!inventory.empty() && !restore_inventory(slot.path(), inventory)) slot.discard();
}

}  // namespace slowdiff
