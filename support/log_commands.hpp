#pragma once

#include <string>

namespace slowdiff {

// How a format spells a character so that it reads the same: "\:", "\u003a" or "&#58;".
enum class Escape { backslash, json, xml };

// CI runners obey what a program prints: GitHub's a line that starts with "::" or holds "##[",
// Azure's "##vso[" and TeamCity's "##teamcity[". This escapes one character of each.
std::string without_log_commands(std::string text, Escape escape = Escape::backslash);

}  // namespace slowdiff
