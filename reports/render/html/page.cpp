#include <fmt/core.h>

#include "reports/render/formats.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

// Each file builds on those before it, so they must not be sorted.
// clang-format off
constexpr std::string_view styles =
#include "render/html/assets/page.css.inc"
#include "render/html/assets/charts.css.inc"
    ;

constexpr std::string_view scripts =
#include "render/html/assets/elements.js.inc"
#include "render/html/assets/axes.js.inc"
#include "render/html/assets/charts.js.inc"
#include "render/html/assets/flame_graph.js.inc"
#include "render/html/assets/timeline.js.inc"
#include "render/html/assets/causes.js.inc"
#include "render/html/assets/case_details.js.inc"
#include "render/html/assets/case_table.js.inc"
#include "render/html/assets/page.js.inc"
    ;
// clang-format on

constexpr std::string_view frame =
#include "render/html/assets/page.html.inc"
    ;

}  // namespace

std::string to_html(const Document& document, const std::string& plain_text) {
  const std::string_view headline = std::string_view(plain_text).substr(0, plain_text.find('\n'));
  // With no "<" in it, nothing can end the script element early.
  const std::string data = replaced(page_data(document), "<", "\\u003c");
  return fmt::format(fmt::runtime(frame), fmt::arg("title", markup_escaped(headline)),
                     fmt::arg("styles", styles), fmt::arg("plain_text", markup_escaped(plain_text)),
                     fmt::arg("data", data), fmt::arg("scripts", scripts));
}

}  // namespace slowdiff
