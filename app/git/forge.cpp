#include "app/git/forge.hpp"

#include <fmt/core.h>

#include <cctype>
#include <regex>

#include "probes/process/interrupt.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

struct Forge {
  const char *in_host, *before_commit, *before_line;
};

constexpr Forge forges[] = {{"github", "blob", "L"},
                            {"gitlab", "-/blob", "L"},
                            {"bitbucket.org", "src", "lines-"},
                            {"gitea", "src/commit", "L"},
                            {"codeberg", "src/commit", "L"}};

std::string percent_encoded(const std::string& path) {
  std::string text;
  for (const char byte : path) {
    const auto code = static_cast<unsigned char>(byte);
    const bool is_plain = std::isalnum(code) != 0 || is_one_of(byte, "/-._~");
    text += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
  return text;
}

}  // namespace

std::string address_of_line(const std::string& remote, const std::string& commit,
                            const std::string& file, std::uint64_t line) {
  constexpr std::size_t longest_remote = 1000;
  // The user and the password stay out, and so does the port of ssh.
  static const std::regex form(
      R"((?:(https?|ssh|git)://)?(?:[^/]*@)?([\w.-]+)(:\d+(?=/))?[:/]([\w./~-]+?)(?:\.git)?/?)");
  std::smatch parts;
  if (remote.size() > longest_remote || !std::regex_match(remote, parts, form)) return "";
  const bool is_web = parts.str(1).starts_with("http");
  for (const Forge& forge : forges) {
    if (!contains(parts.str(2), forge.in_host)) continue;
    return fmt::format("{}://{}{}/{}/{}/{}/{}#{}{}", is_web ? parts.str(1) : "https", parts.str(2),
                       is_web ? parts.str(3) : "", parts.str(4), forge.before_commit, commit,
                       percent_encoded(file), forge.before_line, line);
  }
  return "";
}

void link_sources(const Repository& repository, const std::string& commit, Diff& diff) {
  if (repository.working_tree_at(commit) != nullptr) return;
  const UninterruptedScope keeping_the_result;
  const Git& git = repository.git();
  const std::string remote = git.attempt({"config", "remote.origin.url"}).value_or("");
  const auto link = [&](const CaseDiff& compared) {
    for (const Finding& found : compared.findings) {
      if (!found.source || found.source->line == 0) continue;
      const Place& place = *found.source;
      const std::string key = fmt::format("{}:{}", place.file, place.line);
      const std::string address = address_of_line(remote, commit, place.file, place.line);
      if (!address.empty() && !diff.source_links.contains(key) &&
          git.attempt({"cat-file", "-e", commit + ":" + place.file})) {
        diff.source_links[key] = address;
      }
    }
  };
  for (const CaseDiff& compared : diff.cases) {
    link(compared);
    std::ranges::for_each(compared.metrics, link);
  }
}

}  // namespace slowdiff
