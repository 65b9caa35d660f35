#include "app/cli/output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "app/cli/old_file.hpp"
#include "app/runner/progress.hpp"
#include "reports/model/masking.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/log_commands.hpp"
#include "support/output_file.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

struct FormatName {
  Format format;
  const char* name;
  const char* extension;
};

constexpr std::array<FormatName, 5> format_names{{{Format::table, "table", nullptr},
                                                  {Format::json, "json", ".json"},
                                                  {Format::markdown, "markdown", ".md"},
                                                  {Format::junit, "junit", ".xml"},
                                                  {Format::html, "html", ".html"}}};

Format format_named(const std::string& name) {
  std::vector<std::string> names;
  for (const FormatName& known : format_names) {
    if (name == known.name) return known.format;
    names.emplace_back(known.name);
  }
  throw InputError(fmt::format("--format: unknown format \"{}\"; {}", name, suggest(name, names)));
}

std::optional<Format> format_by_extension(const std::string& path) {
  for (const FormatName& known : format_names) {
    const std::size_t length = known.extension != nullptr ? std::strlen(known.extension) : 0;
    if (length > 0 && path.size() >= length &&
        strcasecmp(path.c_str() + path.size() - length, known.extension) == 0) {
      return known.format;
    }
  }
  return std::nullopt;
}

Format format_of_file(const std::string& path) {
  if (const auto format = format_by_extension(path)) return *format;
  if (path.starts_with("/dev/")) return Format::json;
  throw InputError(fmt::format(
      "-o {}: the name must end in .json, .md, .xml or .html, which chooses the format", path));
}

void keep_a_copy(const Document& document) {
  const char* folder = std::getenv("TMPDIR");
  std::string path = std::string(folder != nullptr ? folder : "/tmp") + "/slowdiff-XXXXXX.json";
  const Descriptor file(mkstemps(path.data(), 5));
  if (file && write_all(file.get(), render(document, Format::json))) {
    complain("the result is kept in " + path);
  } else if (file) {
    unlink(path.c_str());
  }
}

}  // namespace

Output::Output(const Options& options)
    : options_(options), format_(format_named(options.format.value_or("table"))) {
  for (const std::string& path : options.outputs) {
    files_.push_back({path, format_of_file(path)});
    check_replaceable(path, files_.back().format, options);
  }
}

ExitCode Output::emit(Document document, const GateResult& gate) const {
  mask_secrets(document, known_secrets());
  std::vector<std::string> failures;
  for (const File& file : files_) {
    try {
      // The workload may have written it meanwhile.
      check_replaceable(file.path, file.format, options_);
      check_loses_no_result(file.path, file.format, document);
      replace_file(file.path, render(document, file.format));
    } catch (const InputError& error) {
      failures.emplace_back(error.what());
    }
  }
  const bool file_failed = !failures.empty();
  try {
    print(render(document, format_, standard_output_terminal()));
  } catch (const InputError& error) {
    failures.emplace_back(error.what());
  }
  if (!gate.reason.empty()) complain(gate.reason);
  for (const std::string& failure : failures) complain(failure);
  if (file_failed && has_result(document)) keep_a_copy(document);
  const bool says_more =
      gate.code == ExitCode::slower || (gate.code != ExitCode::fine && !has_result(document));
  return failures.empty() || says_more ? gate.code : ExitCode::bad_input;
}

bool is_our_output(const Options& options, const std::string& path) {
  const auto is_it = [&](const std::string& output) { return is_same_file(path, output); };
  const std::optional<Format> format = format_by_extension(path);
  return std::ranges::any_of(options.outputs, is_it) || is_it("/dev/stdout") ||
         is_it("/dev/stderr") || (format && is_a_conclusion(path, *format));
}

bool wants_json(const Options& options, std::string_view command) {
  const Format format = format_named(options.format.value_or("table"));
  if (format != Format::table && format != Format::json) {
    throw InputError(fmt::format("--format: {} prints a table or json", command));
  }
  return format == Format::json;
}

void emit_plain(const Options& options, const std::string& table, const std::string& json) {
  const Output checked(options);
  const std::string inert_json = without_log_commands(json, Escape::json);
  for (const std::string& path : options.outputs) {
    if (format_of_file(path) != Format::json) {
      throw InputError(fmt::format("-o {}: this command writes only .json", path));
    }
    check_holds_no_result(path, Format::json);
    replace_file(path, inert_json);
  }
  print(checked.format() == Format::json ? inert_json : without_log_commands(table));
}

Terminal standard_output_terminal() {
  const char* no_color = std::getenv("NO_COLOR");
  return {
      .columns = terminal_columns(STDOUT_FILENO),
      .color = is_capable_terminal(STDOUT_FILENO) && (no_color == nullptr || *no_color == '\0')};
}

void print(const std::string& text) {
  // A reader that has seen enough, such as head, is no error.
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE) {
    throw InputError(fmt::format("cannot write to stdout: {}", std::strerror(errno)));
  }
}

void complain(const std::string& message) {
  const std::string shown = printable_lines(known_secrets().masked(message));
  write_all(STDERR_FILENO, without_log_commands("slowdiff: " + shown + "\n"));
}

}  // namespace slowdiff
