#include "app/sources/read_sources.hpp"

#include <algorithm>
#include <filesystem>

#include "app/sources/brace_statements.hpp"
#include "app/sources/program_output.hpp"
#include "app/sources/python_statements.hpp"
#include "app/sources/source_pairs.hpp"
#include "probes/stacks/source_paths.hpp"
#include "support/descriptor.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::uintmax_t most_source_bytes = 4'000'000;  // more is generated, or a bundle
constexpr std::size_t most_changed_files = 60, most_included_headers = 40;

bool has_ending(const std::string& path, std::initializer_list<const char*> endings) {
  return std::ranges::count(endings, std::filesystem::path(path).extension().string()) > 0;
}

bool is_documentation(const std::string& path) {
  const std::string name = file_name(path);
  return has_ending(name, {".md", ".rst"}) || name.starts_with("README") ||
         name.starts_with("CHANGE");
}

bool has_braces(const std::string& path) {
  return has_ending(
      path, {".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".cu", ".cuh", ".go", ".rs", ".js"});
}

std::optional<std::string> text_of(const std::string& path) {
  if (path.empty()) return "";
  std::error_code error;
  return std::filesystem::file_size(path, error) <= most_source_bytes ? read_file(path)
                                                                      : std::nullopt;
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  for (std::string_view line : split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

std::string edits_between(const SourcePair& paths) {
  const auto file = [&](int side) { return paths[side].empty() ? "/dev/null" : paths[side]; };
  return program_output({"diff", "--text", "--strip-trailing-cr", "--old-line-format=-",
                         "--new-line-format=+", "--unchanged-line-format= ", "--", file(0),
                         file(1)});
}

std::array<SourceFile, 2> files_with(const SourcePair& paths, const std::string& base,
                                     const std::string& head) {
  return {SourceFile{.lines = lines_of(base)},
          SourceFile{.lines = lines_of(head), .edits = base != head ? edits_between(paths) : ""}};
}

std::vector<std::string> included_by(const SourceFile& file) {
  std::vector<std::string> names;
  for (const Statement& statement : file.statements) {
    const std::vector<std::string>& tokens = statement.tokens;
    if (tokens.size() == 3 && tokens[1] == "include" && tokens[2].starts_with('"'))
      names.push_back(replaced(tokens[2], "\"", ""));
  }
  return names;
}

// Where projects keep their headers. Empty if it is not there.
std::string header_near(const std::string& path, const std::string& name) {
  if (path.empty()) return "";
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const std::string root = checkout_of(path).value_or(folder);
  for (const std::string& place : {folder, root, root + "include/", root + "src/"}) {
    const std::filesystem::path header = std::filesystem::path(place + name).lexically_normal();
    if (std::error_code ignored; is_regular_file(header, ignored)) return header;
  }
  return "";
}

class Reader {
 public:
  enum class Origin : std::uint8_t { sampled, changed };

  // A file that did not change may use a definition that did.
  Reader(const std::array<Profile*, 2>& profiles, bool parses_unchanged)
      : profiles_(profiles), parses_unchanged_(parses_unchanged) {
    for (const Profile* profile : profiles) {
      for (const PlacedStack& stack : profile->placed) {
        for (const PlacedFrame& frame : stack.frames) {
          if (is_python(stack.spent) || frame.path.ends_with(".py"))
            python_paths_.insert(frame.path);
        }
      }
    }
    python_paths_.erase("");
  }

  // Returns whether it could.
  bool read(const SourcePair& paths, Origin origin = Origin::sampled) {
    if (std::ranges::any_of(read_, [&](const auto& one) { return one.first == paths; }))
      return true;
    const std::array texts{text_of(paths[0]), text_of(paths[1])};
    if (!texts[0] || !texts[1]) return false;
    const std::string& path = paths[1].empty() ? paths[0] : paths[1];
    const bool in_python = python_paths_.contains(paths[0]) || python_paths_.contains(paths[1]) ||
                           path.ends_with(".py");
    auto& [pair, files] = read_.emplace_back(paths, files_with(paths, *texts[0], *texts[1]));
    for (int side = 0; side < 2; ++side) {
      files[side].name = path_from_root(path);
      if ((texts[0] == texts[1] && !parses_unchanged_) || texts[side]->empty()) continue;
      if (in_python) {
        unparsed_.emplace_back(read_.size() - 1, side);
      } else if (origin == Origin::sampled || has_braces(path)) {
        files[side].statements = brace_statements(
            *texts[side], path.ends_with(".go") ? LineEnds::as_in_go : LineEnds::mean_nothing);
      }
    }
    return true;
  }

  // A macro in one of the project's headers may stand between a changed definition and its use.
  void read_included_headers() {
    const std::size_t most = read_.size() + most_included_headers;
    for (std::size_t next = 0; next < read_.size(); ++next) {
      const SourcePair paths = read_[next].first;
      for (const std::string& name : included_by(read_[next].second[1])) {
        const SourcePair header{header_near(paths[0], name), header_near(paths[1], name)};
        if (read_.size() < most && !header[0].empty() && !header[1].empty()) read(header);
      }
    }
  }

  // One interpreter parses both sides, since syntax trees differ between versions.
  void parse_python() {
    std::vector<std::string> paths;
    for (const auto& [index, side] : unparsed_) paths.push_back(read_[index].first[side]);
    std::vector<std::vector<Statement>> parsed = python_statements(profiles_[1]->python, paths);
    for (std::size_t i = 0; i < parsed.size(); ++i) {
      read_[unparsed_[i].first].second[unparsed_[i].second].statements = std::move(parsed[i]);
    }
    // Beside a file that did not parse, every function would pass for new.
    for (const auto& [index, side] : unparsed_) {
      std::array<SourceFile, 2>& files = read_[index].second;
      if (files[side].statements.empty()) files[1 - side].statements.clear();
    }
  }

  void hand_over(bool may_be_quoted, bool has_all_changes) {
    for (int side = 0; side < 2; ++side) {
      Profile& profile = *profiles_[side];
      profile.sources = {};
      profile.sources.may_be_quoted = may_be_quoted;
      profile.sources.has_all_changes = has_all_changes;
      std::map<std::string, int> indices;
      for (auto& [paths, files] : read_) {
        if (!paths[side].empty())
          indices[paths[side]] = static_cast<int>(profile.sources.files.size());
        profile.sources.files.push_back(std::make_shared<SourceFile>(std::move(files[side])));
      }
      for (PlacedStack& stack : profile.placed) {
        for (PlacedFrame& frame : stack.frames) {
          frame.source = indices.contains(frame.path) ? indices[frame.path] : -1;
        }
      }
    }
  }

 private:
  std::array<Profile*, 2> profiles_;
  bool parses_unchanged_;
  std::set<std::string> python_paths_;
  std::vector<std::pair<SourcePair, std::array<SourceFile, 2>>> read_;
  std::vector<std::pair<std::size_t, int>> unparsed_;
};

// Empty unless the user's code was sampled, and none of its source was read.
std::string why_unread(const Profile& profile) {
  std::string file;
  bool has_users = false;
  for (const PlacedStack& stack : profile.placed) {
    for (const PlacedFrame& frame : stack.frames) {
      if (frame.source >= 0 || frame.place.file.starts_with('<')) return "";
      // A package of Python's was built elsewhere.
      if (!profile.python.empty() && !frame.path.ends_with(".py")) continue;
      has_users |= frame.is_users;
      if (frame.is_users && !frame.place.file.empty()) file = frame.place.file;
    }
  }
  if (!has_users || (file.empty() && !profile.python.empty())) return "";
  if (file.empty())
    return "the program has no debug information, so no line is named; build with -g";
  return "no changed line can be named, since " + file +
         " is missing on one side, or was written after the program was built";
}

}  // namespace

std::optional<std::array<SourceFile, 2>> read_lines(const SourcePair& paths) {
  const auto base = text_of(paths[0]), head = text_of(paths[1]);
  return base && head ? std::optional(files_with(paths, *base, *head)) : std::nullopt;
}

void read_sources(Case& base, Case& head, const std::array<std::string, 2>& folders,
                  const std::vector<SourcePair>& changed, bool may_be_quoted) {
  if (!base.profile || !head.profile) return;
  const std::array profiles{&*base.profile, &*head.profile};
  const bool reads_changes = !changed.empty() && changed.size() <= most_changed_files;
  Reader reader(profiles, reads_changes);
  for (const SourcePair& paths : pair_sources({profiles[0], profiles[1]}, folders))
    reader.read(paths);
  bool has_all_changes = reads_changes;
  for (SourcePair paths : reads_changes ? changed : std::vector<SourcePair>()) {
    if (is_documentation(paths[1])) continue;
    for (std::string& path : paths) {
      if (std::error_code ignored; !std::filesystem::exists(path, ignored)) path.clear();
    }
    has_all_changes &= reader.read(paths, Reader::Origin::changed);
  }
  if (reads_changes) reader.read_included_headers();
  reader.parse_python();
  reader.hand_over(may_be_quoted, has_all_changes);
  const std::string why = why_unread(*profiles[1]);
  head.unavailable.erase("source");
  if (!why.empty()) head.unavailable["source"] = why;
}

}  // namespace slowdiff
