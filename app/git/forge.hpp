#pragma once

#include <string>

#include "app/git/repository.hpp"
#include "reports/model/diff.hpp"

namespace slowdiff {

// The page that shows a line, for a remote on GitHub, GitLab, Bitbucket, Gitea or Codeberg; else
// "".
std::string address_of_line(const std::string& remote, const std::string& commit,
                            const std::string& file, std::uint64_t line);

// Adds one for each finding's source that the commit has.
void link_sources(const Repository& repository, const std::string& commit, Diff& diff);

}  // namespace slowdiff
