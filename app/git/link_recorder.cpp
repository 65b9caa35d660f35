#include "app/git/link_recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "support/descriptor.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

std::string path_from(const std::string& cwd, const std::string& path) {
  return (fs::path(cwd) / path).lexically_normal();
}

// GCC and rustc write a word to each line of a response file.
std::vector<std::string> with_response_files(const StartedCommand& linker) {
  std::vector<std::string> words{linker.program};
  for (std::size_t i = 1; i < linker.argv.size(); ++i) {
    const std::string& word = linker.argv[i];
    const auto text =
        word.starts_with('@') ? read_file(path_from(linker.cwd, word.substr(1))) : std::nullopt;
    if (!text) {
      words.push_back(word);
      continue;
    }
    for (const std::string_view line : split_nonempty(*text, '\n'))
      words.push_back(replaced(line, "\\", ""));
  }
  return words;
}

// Others may hold secrets, which must not be stored.
bool steers_a_linker(const std::string& setting) {
  return is_among(setting.substr(0, setting.find('=')),
                  {"GOROOT", "GOROOT_FINAL", "GOARCH", "GOAMD64", "GOEXPERIMENT", "GOFIPS140",
                   "LD_LIBRARY_PATH", "LD_RUN_PATH", "LIBRARY_PATH"});
}

// "b" of "--version-script=b", or of Go's "packagefile a=b".
std::string path_in_word(std::string_view word) {
  const bool has_name = word.starts_with('-') || word.starts_with("packagefile ");
  return std::string(has_name ? word.substr(word.find('=') + 1) : word);
}

}  // namespace

bool LinkRecorder::is_linker(const std::string& program) {
  const std::string name = file_name(program);
  if (name == "link") return contains(program, "/tool/");
  // A cross linker has its target in front.
  return is_among(name.substr(name.rfind('-') + 1),
                  {"ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold", "lld", "mold"});
}

void LinkRecorder::note(const StartedCommand& linker) {
  Recorded& recorded = links_.emplace_back();
  Link& link = recorded.link = {.output = "a.out", .cwd = linker.cwd};
  std::ranges::copy_if(linker.variables, std::back_inserter(link.variables), steers_a_linker);
  const std::vector<std::string> words = with_response_files(linker);
  for (std::size_t i = 0; i < words.size(); ++i) {
    // GCC's plugin needs variables that we lack, and only LTO needs the plugin.
    if (is_among(words[i], {"-o", "-plugin"}) && i + 1 < words.size()) {
      if (words[i++] == "-o") link.output = words[i];
    } else if (!words[i].starts_with("-plugin-opt")) {
      link.argv.push_back(words[i]);
      note_input(recorded, path_in_word(words[i]));
      if (i > 0 && words[i - 1] == "-importcfg")
        recorded.packages = read_file(words[i]).value_or("");
    }
  }
  for (const std::string_view line : split_nonempty(recorded.packages, '\n'))
    note_input(recorded, path_in_word(line));
  link.name = file_name(link.output);
  recorded.result = path_from(link.cwd, link.output);
  Recorded*& last = outputs_[recorded.result];
  if (last != nullptr && last->result == recorded.result) last->result.clear();
  last = &recorded;
}

void LinkRecorder::note_input(Recorded& recorded, const std::string& given) {
  const std::string path = path_from(recorded.link.cwd, given);
  if (std::error_code none; fs::is_regular_file(path, none))
    inputs_[path].push_back({&recorded, given});
}

std::string LinkRecorder::copy_of(const std::string& path) {
  std::string copy = fmt::format("{}/{}/{}", folder_, copies_.size(), file_name(path));
  std::error_code error;
  fs::create_directories(fs::path(copy).parent_path(), error);
  copies_.push_back(copy);
  return fs::copy_file(path, copy, error) ? copy : path;
}

void LinkRecorder::before_removal(const std::string& spelled) {
  const std::string path = fs::path(spelled).lexically_normal();
  const auto output = outputs_.find(path);
  const auto input = inputs_.extract(path);
  if (std::error_code none; (output == outputs_.end() && !input) || !fs::exists(path, none)) return;
  const std::string copy = copy_of(path);
  if (output != outputs_.end()) output->second->result = copy;
  if (!input) return;
  for (const Use& use : input.mapped()) use.by->copies[use.given] = copy;
}

Link LinkRecorder::with_copies(const Recorded& recorded) {
  const auto redirected = [&](std::string_view word) {
    const std::string given = path_in_word(word);
    const auto copy = recorded.copies.find(given);
    if (copy == recorded.copies.end()) return std::string(word);
    return std::string(word.substr(0, word.size() - given.size())) + copy->second;
  };
  Link link = recorded.link;
  std::ranges::transform(link.argv, link.argv.begin(), redirected);
  if (const auto option = std::ranges::find(link.argv, "-importcfg"); !recorded.packages.empty()) {
    std::string packages;
    for (const std::string_view line : split_nonempty(recorded.packages, '\n'))
      packages += redirected(line) + "\n";
    option[1] = fmt::format("{}/packages{}", folder_, std::hash<std::string>()(packages));
    replace_file(option[1], packages);
  }
  return link;
}

void LinkRecorder::save(const std::string& root) {
  std::error_code error;
  // A linker removes an older output before it writes its own.
  for (auto& [path, recorded] : outputs_) {
    if (fs::exists(path, error)) recorded->result = path;
  }
  std::multimap<std::uintmax_t, const Recorded*> by_size;
  for (auto last = links_.rbegin(); last != links_.rend(); ++last) {
    if (const auto size = fs::file_size(last->result, error); !error) by_size.emplace(size, &*last);
  }
  std::vector<Link> links;
  std::set<std::string> needed;
  for (fs::recursive_directory_iterator file(root, error), end; file != end && !by_size.empty();
       file.increment(error)) {
    const std::string path = file->path();
    if (path == folder_ || path.ends_with("/.git")) file.disable_recursion_pending();
    if (!fs::is_regular_file(file->symlink_status(error))) continue;
    for (auto [same, last] = by_size.equal_range(file->file_size(error)); same != last; ++same) {
      const Recorded& recorded = *same->second;
      if (recorded.result != path && read_file(recorded.result) != read_file(path)) continue;
      links.push_back(with_copies(recorded));
      links.back().output = path;
      for (const auto& [given, copy] : recorded.copies) needed.insert(copy);
      break;
    }
  }
  for (const std::string& copy : copies_) {
    if (!needed.contains(copy)) fs::remove_all(fs::path(copy).parent_path(), error);
  }
  save_links(links, folder_);
}

}  // namespace slowdiff
