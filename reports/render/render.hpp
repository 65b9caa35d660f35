#pragma once

#include <string>

#include "reports/model/document.hpp"
#include "reports/render/outline/terminal.hpp"

namespace slowdiff {

enum class Format { table, json, markdown, junit, html };

std::string render(const Document& document, Format format, const Terminal& terminal = {});

}  // namespace slowdiff
