#include "app/cli/old_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <fstream>

#include "reports/import/read_document.hpp"
#include "support/error.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

enum class Content {
  nothing,       // no file, an empty one, or a stream
  foreign,       // slowdiff did not write it
  measurements,  // a report or a trace
  conclusion,    // a diff, a bisection, a history, a list or the doctor's examination
};

// Our JSON names its format first, and the others have a headline.
std::string start_of_file(const std::string& path) {
  if (is_stream(path)) return "";
  std::array<char, 16384> bytes{};
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), bytes.size());
  return {bytes.data(), static_cast<std::size_t>(file.gcount())};
}

Content content_of_json(std::string_view start) {
  // What a redirection left, such as a table or an error, is no JSON and so nobody's data.
  if (std::isalpha(start.front() & 0xff) != 0) return Content::nothing;
  const std::string packed = replaced(replaced(start, " ", ""), "\n", "");
  const bool is_trace = contains(packed, R"("slowdiff":{"calls_per_step")");
  if (is_trace || contains(packed, R"("format":"slowdiff.report")")) return Content::measurements;
  const auto is_named = [&](std::string_view kind) {
    return contains(packed, fmt::format(R"("format":"slowdiff.{}")", kind));
  };
  constexpr std::array kinds{"diff", "bisect", "history", "list", "doctor"};
  return std::ranges::any_of(kinds, is_named) ? Content::conclusion : Content::foreign;
}

// Of Markdown or HTML, and empty if it cannot be one of ours.
std::string_view headline_in(std::string_view start, Format format) {
  if (format == Format::markdown) {
    return start.starts_with("### ") ? start.substr(0, start.find('\n')) : "";
  }
  const std::size_t end = start.find(" · slowdiff</title>");
  return end == start.npos ? "" : start.substr(0, end).substr(start.rfind('\n', end) + 1);
}

Content content_of(std::string_view start, Format format) {
  start = trim(start);
  if (start.empty()) return Content::nothing;
  if (format == Format::json) return content_of_json(start);
  if (format == Format::junit) {
    if (contains(start, R"(<testsuites name="slowdiff.report")")) return Content::measurements;
    return contains(start, R"(<testsuites name="slowdiff.)") ? Content::conclusion
                                                             : Content::foreign;
  }
  const auto opens = [&](std::string_view words) {
    return contains(headline_in(start, format), words);
  };
  if (opens("Report: ") || opens("Partial report: ")) return Content::measurements;
  const bool is_ours = opens("Verdict: ") || opens("History of ") || opens("First slow commit: ") ||
                       opens("No commit can be named");
  return is_ours ? Content::conclusion : Content::foreign;
}

bool holds_result(const std::string& path, Format format) {
  const std::string start = start_of_file(path);
  const Content content = content_of(start, format);
  if (content == Content::nothing) return false;
  if (format == Format::json) {
    try {
      return has_result(read_document(path));
    } catch (const InputError&) {
      return false;
    }
  }
  if (content != Content::measurements) return true;
  // Only a case that was measured has a time.
  return format == Format::junit ? contains(start, R"(" time=")")
                                 : contains(headline_in(start, format), " measured");
}

// In a command, a script or code, a path lies between signs such as these.
bool names_file(std::string_view text, const std::string& path) {
  if (is_same_file(path, std::string(text))) return true;
  for (const std::string_view signs : {"'\"", " \t\n'\"=<>|&;(),@`"}) {
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t end = std::min(text.find_first_of(signs, at), text.size());
      if (is_same_file(path, std::string(text.substr(at, end - at)))) return true;
      at = end + 1;
    }
  }
  return false;
}

bool lies_in(const std::string& path, const std::string& folder) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) return false;
  for (fs::path above = fs::canonical(path, ignored); above.has_relative_path();) {
    above = above.parent_path();
    if (fs::equivalent(above, folder, ignored)) return true;
  }
  // The folder may hold a link to it.
  const auto leads_there = [&](const auto& entry) { return is_same_file(path, entry.path()); };
  return std::ranges::any_of(fs::directory_iterator(folder, ignored), leads_there);
}

bool is_input(const std::string& path, Content content, const Options& options) {
  std::vector<std::string> texts{"/dev/stdin", options.stmt.value_or(""),
                                 options.build.value_or("")};
  for (const auto& words : {options.operands, options.command.value_or(std::vector<std::string>()),
                            options.setup, options.settings, options.base, options.head}) {
    texts.insert(texts.end(), words.begin(), words.end());
  }
  const auto holds_it = [&](const std::string& folder) { return lies_in(path, folder); };
  // Of a folder's files, those with measurements are read.
  const bool may_be_read = content == Content::measurements && path.ends_with(".json");
  return std::ranges::any_of(texts, [&](const auto& text) { return names_file(text, path); }) ||
         (may_be_read && std::ranges::any_of(options.operands, holds_it));
}

}  // namespace

void check_replaceable(const std::string& path, Format format, const Options& options) {
  check_writable(path);
  if (is_stream(path)) return;
  const Content content = content_of(start_of_file(path), format);
  if (is_input(path, content, options)) {
    throw InputError(
        fmt::format("-o {}: that would overwrite an input; choose another name", path));
  }
  if (content == Content::foreign) {
    throw InputError(fmt::format(
        "-o {}: that would overwrite a file that slowdiff did not write; choose another name, or "
        "remove it first",
        path));
  }
}

bool is_a_conclusion(const std::string& path, Format format) {
  return content_of(start_of_file(path), format) == Content::conclusion;
}

bool has_result(const Document& document) {
  if (const auto* report = std::get_if<Report>(&document)) {
    return std::ranges::count(report->cases, Status::ok, &Case::status) > 0;
  }
  if (const auto* history = std::get_if<History>(&document)) return !history->cases.empty();
  const auto* bisection = std::get_if<Bisection>(&document);
  if (bisection != nullptr && !bisection->steps.empty()) return true;
  const Diff& diff = bisection != nullptr ? bisection->diff : std::get<Diff>(document);
  return std::ranges::any_of(diff.cases, [](const CaseDiff& one) { return one.base || one.head; });
}

void check_holds_no_result(const std::string& path, Format format) {
  if (!holds_result(path, format)) return;
  throw InputError(fmt::format(
      "-o {}: the old file stays, since it holds a result and this run has none; remove it to "
      "have it replaced",
      path));
}

void check_loses_no_result(const std::string& path, Format format, const Document& document) {
  if (has_result(document)) return;
  const auto* diff = std::get_if<Diff>(&document);
  const auto fails = [](const CaseDiff& one) {
    return one.verdict != Verdict::skipped || one.lost;
  };
  const bool is_verdict =
      diff != nullptr && !diff->partial && std::ranges::any_of(diff->cases, fails);
  if (is_verdict && content_of(start_of_file(path), format) == Content::conclusion) return;
  check_holds_no_result(path, format);
}

}  // namespace slowdiff
