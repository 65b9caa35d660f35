#pragma once

#include <string>

#include "reports/render/outline/outline.hpp"

namespace slowdiff {

// GitHub's Markdown, cut down if need be to the size of one comment.
std::string to_markdown(const Outline& outline);

}  // namespace slowdiff
