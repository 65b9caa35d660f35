#include "reports/render/html/cause_data.hpp"

#include "reports/render/html/chart_data.hpp"
#include "reports/render/outline/causes.hpp"
#include "reports/render/outline/hunk_lines.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_message = 1000;

Value hunk_line_data(const HunkLine& line) {
  Value data = Value::array();
  data.push(std::string(1, line.mark)).push(line.number).push(printable(line.text));
  return std::move(data.push(line.is_blamed));
}

}  // namespace

Value causes_data(const CaseDiff& compared, const Diff& diff) {
  return list_of(causes_of(compared), [&](const ShownCause& cause) -> Value {
    const Finding& found = *cause.finding;
    return std::move(
        Value::object()
            .append("kind", printable(kind_in_words(found)))
            .append("message", shorten(printable(whole_message(found)), longest_message))
            .append("percent", cause.percent ? Value(*cause.percent) : Value())
            .append("nested", cause.is_nested)
            .append("folded", cause.is_folded)
            .append("place", printable(found.source ? found.source->where() : ""))
            .append("url", link_to(found, diff).value_or(Hyperlink{}).url)
            .append("hunk", list_of(hunk_lines(found), hunk_line_data)));
  });
}

}  // namespace slowdiff
