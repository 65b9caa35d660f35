#include "support/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "support/descriptor.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& path, int error) {
  const char* remedy = error == ENOENT                      ? "make its folder first"
                       : error == ENOSPC || error == EDQUOT ? "free some space"
                                                            : "choose another path";
  throw InputError(fmt::format("cannot write {}: {}; {}", path, std::strerror(error), remedy));
}

// A new file beside the target, which is removed unless it takes the target's place.
class Draft {
 public:
  explicit Draft(const std::string& path) : path_(path), target_(path) {
    // A symbolic link stays, and what it points to is replaced.
    std::error_code error;
    for (int links = 0; links < 40 && fs::is_symlink(target_, error); ++links) {
      target_ = target_.parent_path() / fs::read_symlink(target_, error);
    }
    draft_ = (target_.parent_path() / ".slowdiff-XXXXXX").string();
    file_ = Descriptor(mkostemp(draft_.data(), O_CLOEXEC));
    if (!file_) refuse(path_, errno);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (file_) unlink(draft_.c_str());
  }

  int descriptor() const { return file_.get(); }

  void commit() {
    const mode_t mask = umask(0);
    umask(mask);
    struct stat old{};
    fchmod(file_.get(), stat(target_.c_str(), &old) == 0 ? old.st_mode & 0777 : 0666 & ~mask);
    if (fsync(file_.get()) != 0 || rename(draft_.c_str(), target_.c_str()) != 0) {
      refuse(path_, errno);
    }
    file_.close();
  }

 private:
  std::string path_;
  fs::path target_;
  std::string draft_;
  Descriptor file_;
};

}  // namespace

bool is_stream(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 &&
         (!S_ISREG(status.st_mode) || path == "/dev/stdout" || path.starts_with("/dev/fd/"));
}

void check_writable(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) refuse(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) refuse(path, errno);
  if (!is_stream(path)) const Draft trial(path);
}

void replace_file(const std::string& path, std::string_view content) {
  replace_file_in_pieces(path, [&](const WritePiece& write) { write(content); });
}

void replace_file_in_pieces(const std::string& path,
                            const std::function<void(const WritePiece&)>& produce) {
  const auto write_to = [&](int descriptor) {
    produce([&](std::string_view piece) {
      if (!write_all(descriptor, piece)) refuse(path, errno);
    });
  };
  if (!is_stream(path)) {
    Draft draft(path);
    write_to(draft.descriptor());
    draft.commit();
    return;
  }
  const Descriptor stream(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!stream) refuse(path, errno);
  write_to(stream.get());
}

std::string writable_folder(const std::string& path, std::string_view option) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) {
    throw InputError(fmt::format("{} {}: cannot make that folder: {}; choose another", option, path,
                                 error.message()));
  }
  const Draft trial(path + "/");
  return fs::absolute(path);
}

bool is_same_file(const std::string& one, const std::string& other) {
  std::error_code ignored;
  return fs::is_regular_file(one, ignored) && fs::equivalent(one, other, ignored);
}

}  // namespace slowdiff
