#include "app/git/links.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/descriptor.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

bool is_link_input(const std::string& word) {
  return !word.starts_with('-') &&
         (word.ends_with(".o") || word.ends_with(".a") || word.ends_with(".rlib"));
}

std::string record_of_link(const std::string& folder, std::size_t index) {
  return fmt::format("{}/link{}", folder, index);
}

}  // namespace

bool Link::is_by_go() const {
  return file_name(argv[0]) == "link";
}

ProcessSpec Link::again(const std::string& path, const std::vector<std::string>& pads,
                        const std::function<std::size_t(std::size_t)>& random_below) const {
  // Enough to move the first object anywhere in a page, and too few to spread a program thin.
  constexpr std::size_t most_pads_in_front = 32, pads_between = 32, seeds = 1 << 30;
  ProcessSpec process{.cwd = cwd, .streams = Streams::keep_both};
  for (const std::string& setting : variables)
    process.env[setting.substr(0, setting.find('='))] = setting.substr(setting.find('=') + 1);
  if (is_by_go()) {
    process.argv = argv;
    process.argv.insert(process.argv.begin() + 1, {"-o", path});
    if (!pads.empty()) {
      process.argv.insert(process.argv.begin() + 1,
                          fmt::format("-randlayout={}", 1 + random_below(seeds)));
    }
    return process;
  }
  const auto inputs = static_cast<std::size_t>(std::ranges::count_if(argv, is_link_input));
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

bool Link::is_reproduced_in(const std::string& path) const {
  // `go` writes its build id into the program after the link.
  constexpr std::size_t bytes_of_build_ids = 256;
  const std::string built = read_file(output).value_or(""), made = read_file(path).value_or("");
  if (built.empty() || built.size() != made.size()) return false;
  std::size_t differing = 0;
  for (std::size_t i = 0; i < built.size(); ++i) differing += built[i] != made[i] ? 1 : 0;
  return differing <= (is_by_go() ? bytes_of_build_ids : 0);
}

void save_links(const std::vector<Link>& links, const std::string& folder) {
  for (std::size_t i = 0; i < links.size(); ++i) {
    std::string text =
        fmt::format("{1}{0}{2}{0}{3}", '\0', links[i].output, links[i].name, links[i].cwd);
    text += '\0' + join(links[i].variables, "\n");
    for (const std::string& word : links[i].argv) text += '\0' + word;
    replace_file(record_of_link(folder, i), text);
  }
}

std::vector<Link> links_in(const std::string& folder) {
  std::vector<Link> links;
  while (const auto text = read_file(record_of_link(folder, links.size()))) {
    const std::vector<std::string_view> words = split(*text, '\0');
    if (words.size() < 5) break;
    const std::vector<std::string_view> variables = split_nonempty(words[3], '\n');
    links.push_back({std::string(words[0]),
                     std::string(words[1]),
                     std::string(words[2]),
                     {variables.begin(), variables.end()},
                     {words.begin() + 4, words.end()}});
  }
  return links;
}

}  // namespace slowdiff
