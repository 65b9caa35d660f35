#include "app/git/links.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "support/descriptor.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

bool is_link_input(const std::string& word) {
  return !word.starts_with('-') && (word.ends_with(".o") || word.ends_with(".a"));
}

Link link_recorded_in(const std::filesystem::path& record) {
  const std::string text = read_file(record / "command").value_or("");
  const std::vector<std::string_view> words = split_nonempty(text, '\0');
  if (words.size() < 2) return {};
  Link link{.output = "a.out", .cwd = std::string(words[0])};
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string word(words[i]);
    if ((word == "-o" || word == "-plugin") && ++i < words.size()) {
      if (word == "-o") link.output = words[i];
    } else if (!word.starts_with("-plugin-opt")) {
      const std::filesystem::path kept = record / file_name(word);
      const bool was_kept = is_link_input(word) && !std::filesystem::exists(word) && exists(kept);
      link.argv.push_back(was_kept ? kept.string() : word);
    }
  }
  std::error_code gone;
  link.output = canonical(std::filesystem::path(link.cwd) / link.output, gone);
  return link;
}

}  // namespace

ProcessSpec Link::again(const std::string& path, const std::vector<std::string>& pads,
                        const std::function<std::size_t(std::size_t)>& random_below) const {
  // Enough to move the first object anywhere in a page, and too few to spread a program thin.
  constexpr std::size_t most_pads_in_front = 32, pads_between = 32;
  const auto inputs = static_cast<std::size_t>(std::ranges::count_if(argv, is_link_input));
  ProcessSpec process{.cwd = cwd, .streams = Streams::keep_both};
  bool is_first = true;
  for (const std::string& word : argv) {
    if (!pads.empty() && is_link_input(word)) {
      std::size_t count = random_below(inputs) < pads_between ? 1 : 0;
      if (std::exchange(is_first, false)) count += random_below(most_pads_in_front);
      while (count-- > 0) process.argv.push_back(pads[random_below(pads.size())]);
    }
    process.argv.push_back(word);
  }
  process.argv.insert(process.argv.end(), {"-o", path});
  return process;
}

std::vector<Link> links_in(const std::string& folder, const std::string& root) {
  std::multimap<std::filesystem::file_time_type, Link> by_time;
  std::error_code none;
  for (const auto& record : std::filesystem::directory_iterator(folder, none))
    by_time.emplace(record.last_write_time(none), link_recorded_in(record));
  std::map<std::string, Link> by_output;
  for (auto& [time, link] : by_time) {
    if (link.output.starts_with(root + "/")) by_output[link.output] = link;
  }
  std::vector<Link> links;
  links.reserve(by_output.size());
  for (auto& [output, link] : by_output) links.push_back(std::move(link));
  return links;
}

}  // namespace slowdiff
