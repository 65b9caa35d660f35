#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <tuple>

#include "app/suites/suite_command.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

using Markers = std::initializer_list<std::string_view>;

bool search_program(const std::string& path, std::size_t size, Markers markers) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) return false;
  const auto has = [&](std::string_view text) {
    return memmem(bytes, size, text.data(), text.size()) != nullptr;
  };
  // slowdiff's own program has every marker.
  const bool holds = std::memcmp(bytes, "\177ELF", 4) == 0 && std::ranges::any_of(markers, has) &&
                     !has("SLOWDIFF_MODULE_DIR");
  munmap(bytes, size);
  return holds;
}

}  // namespace

// A wrapper that builds starts one large compiler over and over, so the answers are kept.
bool file_holds(const std::string& path, Markers markers) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return false;
  std::string all;
  for (const std::string_view marker : markers) (all += marker) += '\n';
  auto question = std::make_tuple(file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec,
                                  file.st_ctim.tv_nsec, std::move(all));
  static std::map<decltype(question), bool> answers;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto [answer, is_new] = answers.try_emplace(std::move(question));
  if (is_new)
    answer->second = search_program(path, static_cast<std::size_t>(file.st_size), markers);
  return answer->second;
}

}  // namespace slowdiff
