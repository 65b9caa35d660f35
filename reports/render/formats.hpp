#pragma once

#include <string>

#include "reports/render/outline/outline.hpp"

namespace slowdiff {

// GitHub's Markdown, cut down if need be to the size of one comment.
std::string to_markdown(const Outline& outline);

// A test for each case, which fails where the default gate would.
std::string to_junit(const Document& document);

// One page that needs nothing else. Where scripts are forbidden, it shows `plain_text`.
std::string to_html(const Document& document, const std::string& plain_text);
// What the page's scripts draw: worded and rounded, and with quantiles in place of samples.
std::string page_data(const Document& document);

}  // namespace slowdiff
