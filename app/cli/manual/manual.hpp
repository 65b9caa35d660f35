#pragma once

#include <string>

namespace slowdiff {

// Each is written from commands(), as --help is.
std::string man_page();
std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace slowdiff
