#pragma once

#include <string>

#include "reports/model/document.hpp"

namespace slowdiff {

enum class Format { table, json, markdown, junit, html };

struct Terminal {
  int columns = 80;
  bool color = false;
};

std::string render(const Document& document, Format format, const Terminal& terminal = {});

}  // namespace slowdiff
