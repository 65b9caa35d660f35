#include "scenarios/places.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <utility>

#include "support/error.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

bool exists(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

std::string joined(const std::string& folder, const std::string& path) {
  std::string result = (fs::path(folder) / path).lexically_normal();
  if (result.size() > 1 && result.back() == '/') result.pop_back();
  return result;
}

std::string real_folder(const std::string& folder) {
  std::error_code error;
  const std::string real = fs::canonical(folder, error);
  return error ? joined(current_folder(), folder) : real;
}

}  // namespace

std::string current_folder() {
  std::error_code error;
  std::string folder = fs::current_path(error);
  if (error) throw InputError("the current folder no longer exists; change to one that does");
  return folder;
}

std::string checkout_around(const std::string& folder) {
  if (std::string checkout = temporary_checkout_of(folder); !checkout.empty()) return checkout;
  for (fs::path root = folder; root.has_relative_path(); root = root.parent_path()) {
    if (exists(root / ".git")) return root;
  }
  return folder;
}

std::string folder_of(const std::string& scenario_path) {
  const std::string parent = fs::path(scenario_path).parent_path();
  if (parent.empty()) return current_folder();
  const std::string folder = real_folder(parent);
  return folder == "/dev" || folder.starts_with("/proc/") ? current_folder() : folder;
}

Places::Places(std::string folder, std::optional<Relocation> relocation)
    : folder_(std::move(folder)),
      current_(current_folder()),
      home_(folder_),
      relocation_(std::move(relocation)) {
  if (!relocation_) return;
  relocation_->from = real_folder(relocation_->from);
  relocation_->to = joined(current_, relocation_->to);
  if (!in_repository(folder_)) home_ = in_repository(current_) ? current_ : relocation_->from;
}

bool Places::in_repository(const std::string& path) const {
  return relocation_ && (path == relocation_->from || path.starts_with(relocation_->from + "/"));
}

std::string Places::relocated(const std::string& path) const {
  return in_repository(path) ? relocation_->to + path.substr(relocation_->from.size()) : path;
}

std::optional<std::string> Places::typed_path(const std::string& path, bool typed) const {
  if (!typed) return std::nullopt;
  const std::string here = relocated(joined(current_, path));
  return exists(here) ? std::optional(here) : std::nullopt;
}

std::string Places::working_folder(const std::string& path, bool typed) const {
  if (const auto found = typed_path(path, typed)) return *found;
  const std::string beside = joined(folder_, path);
  return relocated(in_repository(beside) ? beside : joined(home_, path));
}

std::string Places::file(const std::string& path, bool typed) const {
  if (const auto found = typed_path(path, typed)) return *found;
  const std::string beside = joined(folder_, path);
  return relocated(in_repository(beside) || exists(beside) ? beside : joined(home_, path));
}

std::string Places::program(const std::string& path, bool typed, const std::string& cwd) const {
  if (path.find('/') == std::string::npos) return path;
  if (path.starts_with('/')) return relocated(path);
  const std::string in_cwd = joined(cwd, path);
  const std::string found = file(path, typed);
  if (found == in_cwd || !exists(found)) return path;
  return typed || !exists(in_cwd) ? found : path;
}

std::string Places::argument(const std::string& word) const {
  if (!in_repository(word)) return word;
  const std::string moved = relocated(word);
  return exists(moved) ? moved : word;
}

}  // namespace slowdiff
