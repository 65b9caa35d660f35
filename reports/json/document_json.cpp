#include "reports/json/document_json.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "reports/json/codec.hpp"
#include "reports/json/upgrade.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"

namespace slowdiff {
namespace {

Document empty_document(const Field& top) {
  const Field format = top["format"];
  if (format.text() == json::report_format) return Report();
  if (format.text() == json::diff_format) return Diff();
  if (format.text() == json::bisect_format) return Bisection();
  if (format.text() == json::history_format) return History();
  format.must_be(fmt::format("{}, {}, {} or {}", json::report_format, json::diff_format,
                             json::bisect_format, json::history_format));
}

void refuse_repeated_ids(const Report& report, const std::string& file) {
  std::unordered_set<std::string_view> ids;
  for (const Case& measured : report.cases) {
    if (ids.insert(measured.id).second) continue;
    throw InputError(
        fmt::format("{}: two cases have the id \"{}\"; rename or remove one", file, measured.id));
  }
}

void refuse_changes_past_the_end(const History& history, const std::string& file) {
  for (const CaseHistory& series : history.cases) {
    for (const LevelChange& change : series.changes) {
      const std::size_t last = std::max(change.index, change.until.value_or(0));
      if (series.values.empty() || last < series.values.size()) continue;
      throw InputError(fmt::format("{}: \"{}\" changes at index {}, but has only {} values", file,
                                   series.id, last, series.values.size()));
    }
  }
}

}  // namespace

std::string to_json(const Document& document) {
  return std::visit(
      []<class Content>(const Content& content) {
        Value top = Value::object();
        json::Codec writer(top, "cases");
        json::describe(writer, const_cast<Content&>(content));  // a writer changes nothing
        LongList cases;
        if constexpr (requires { content.cases; }) {
          cases = {top.find("cases"), content.cases.size(),
                   [&](std::size_t i) { return json::encode(content.cases[i]); }};
        }
        return write_json(top, true, cases);
      },
      document);
}

bool is_slowdiff_document(const Value& top) {
  const Value* format = top.find("format");
  return format && format->text().starts_with("slowdiff");
}

bool DocumentReader::take_case(const Value& top, const Value& item) {
  if (!document_) {
    // A newer version's cases are kept, so that it is refused by name and not for some field.
    const Value* version = top.find("version");
    if (!is_slowdiff_document(top) || !version || number_in(*version) != json::format_version) {
      return false;
    }
    document_ = empty_document(Field(top, file_));
  }
  const Field place(item, file_, "cases");
  return std::visit(
      [&](auto& content) {
        if constexpr (requires { content.cases; }) {
          check_case_limit(content.cases.size(), place);
          json::decode(place, content.cases.emplace_back());
        }
        return true;
      },
      *document_);
}

Document DocumentReader::finish(const Value& top) {
  const Field field(top, file_);
  Document document = document_ ? std::move(*document_) : empty_document(field);
  std::visit([&](auto& content) { json::decode(field, content); }, document);
  if (auto* report = std::get_if<Report>(&document)) {
    refuse_repeated_ids(*report, file_);
    upgrade(*report);
  }
  if (const auto* history = std::get_if<History>(&document)) {
    refuse_changes_past_the_end(*history, file_);
  }
  return document;
}

}  // namespace slowdiff
