#include "app/git/build_folders.hpp"

#include <unistd.h>

#include <array>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "app/git/git_command.hpp"
#include "probes/process/child.hpp"
#include "support/descriptor.hpp"
#include "support/json_text.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

// Only names that are known to mean output: a BUILD_DIR may as well be that of a dependency.
constexpr std::array folder_variables{"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR",
                                      "CARGO_BUILD_BUILD_DIR", "KBUILD_OUTPUT"};
constexpr const char* folder_option = "--target-dir";
constexpr const char* cargo_manifests = ":(glob)**/Cargo.toml";
constexpr const char* own_folders = "/.slowdiff-build";

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("._-", {&letter, 1});
}

}  // namespace

BuildFolders::BuildFolders(std::string users_root, std::string root, const std::string& folder,
                           bool adds_lines)
    : users_root_(std::move(users_root)), root_(std::move(root)) {
  for (const char* name : folder_variables) {
    const char* value = std::getenv(name);
    if (value != nullptr && note_folder(value)) inherited_[name] = value;
  }
  const std::string manifests = Git{root_}.run({"ls-files", "-z", cargo_manifests});
  if (!manifests.empty()) {
    ask_cargo(folder, manifests.substr(0, manifests.find('\0')));
    if (adds_lines) ask_cargo_for_lines();
  }
  fs::create_directories(root_ + "/.git/info");
  std::ofstream(root_ + "/.git/info/exclude") << own_folders << '\n';
}

// Its configuration files may name a folder too.
void BuildFolders::ask_cargo(const std::string& folder, const std::string& first_manifest) {
  constexpr double timeout_seconds = 60;
  fs::create_directories(folder);
  const std::string manifest =
      fs::exists(folder + "/Cargo.toml") ? folder + "/Cargo.toml" : root_ + "/" + first_manifest;
  const Descriptor output = make_memory_file();
  Child cargo({.argv = {"cargo", "metadata", "--no-deps", "--offline", "--format-version=1",
                        "--manifest-path", manifest},
               .cwd = folder,
               .env = {{"RUSTUP_AUTO_INSTALL", "0"}},
               .descriptors = {{STDOUT_FILENO, output.get()}}});
  if (const auto status = cargo.wait(timeout_seconds); !status || !status->ok()) return;
  lseek(output.get(), 0, SEEK_SET);
  const Value metadata = parse_json(read_to_end(output.get()), "the output of cargo metadata");
  const auto text_at = [&](std::string_view key) {
    const Value* value = metadata.find(key);
    return value != nullptr ? value->text() : std::string();
  };
  const std::string target = text_at("target_directory"), build = text_at("build_directory");
  if (note_folder(target)) inherited_.emplace("CARGO_TARGET_DIR", target);
  if (build != target && note_folder(build)) inherited_.emplace("CARGO_BUILD_BUILD_DIR", build);
}

// For the commands too, or a `cargo bench` among them would build everything again.
void BuildFolders::ask_cargo_for_lines() {
  constexpr const char* variable = "CARGO_PROFILE_RELEASE_DEBUG";
  const bool is_chosen =
      std::getenv(variable) != nullptr ||
      Git{root_}.attempt({"grep", "--cached", "-qE", R"(^\s*debug\s*=\s*(true|[12]|"[fl]))", "--",
                          cargo_manifests});
  if (!is_chosen) inherited_[variable] = "1";
}

bool BuildFolders::note_folder(const std::string& path) {
  const std::string shared = path.substr(0, path.find_last_not_of('/') + 1);
  if (!shared.starts_with('/') || is_within(fs::path(root_).parent_path().string(), shared))
    return false;
  own_by_shared_[shared] = is_within(users_root_, shared)
                               ? root_ + shared.substr(users_root_.size())
                               : root_ + own_folders + shared;
  return true;
}

// The word may be a whole script.
void BuildFolders::note_folders_in(const std::string& word) {
  const auto note_after = [&](std::string_view name) {
    for (std::size_t at = 0; (at = word.find(name, at)) != std::string::npos;) {
      at += name.size();
      const std::size_t start = word.find_first_not_of("= '\"", at);
      if (start == at || start == std::string::npos) continue;
      const bool is_quoted = word[start - 1] == '\'' || word[start - 1] == '"';
      const std::size_t end = word.find_first_of(is_quoted ? "'\"" : " \t\n;&|)'\"", start);
      note_folder(word.substr(start, end - start));
    }
  };
  note_after(folder_option);
  for (const char* name : folder_variables) note_after(name);
}

void BuildFolders::redirect(std::string& text) const {
  for (const auto& [shared, own] : own_by_shared_) {
    for (std::size_t at = 0; (at = text.find(shared, at)) != std::string::npos;) {
      const char next = text[at + shared.size()];
      // Not all that lies in a folder such as /tmp was built.
      const bool is_other =
          next == '/' && (is_within(shared, root_) || is_within(shared, users_root_));
      const bool is_whole =
          (at == 0 || !is_in_name(text[at - 1])) && !is_in_name(next) && !is_other;
      if (is_whole) text.replace(at, shared.size(), own);
      at += is_whole ? own.size() : 1;
    }
  }
}

void BuildFolders::redirect(Argv& argv, Variables& env) {
  env.insert(inherited_.begin(), inherited_.end());
  for (const char* name : folder_variables) {
    if (env.contains(name)) note_folder(env.at(name));
  }
  for (std::size_t i = 0; i < argv.size(); ++i) {
    if (i > 0 && argv[i - 1] == folder_option) note_folder(argv[i]);
    note_folders_in(argv[i]);
  }
  for (std::string& word : argv) redirect(word);
  for (auto& [name, value] : env) redirect(value);
  // What was built there may be run by its name.
  if (const char* users = std::getenv("PATH")) {
    std::string path = users;
    redirect(path);
    if (path != users) env.emplace("PATH", path);
  }
}

void BuildFolders::redirect(CasePlan& plan) {
  for (Argv* hook : {&plan.before, &plan.before_each, &plan.after}) redirect(*hook, plan.env);
  if (auto* command = std::get_if<CommandWorkload>(&plan.workload)) {
    redirect(command->argv, plan.env);
  }
  if (auto* plugin = std::get_if<PluginWorkload>(&plan.workload)) redirect(plugin->path);
}

}  // namespace slowdiff
