#include "reports/import/read_document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "reports/import/foreign_files.hpp"
#include "reports/import/importer.hpp"
#include "reports/import/result_folder.hpp"
#include "reports/json/document_json.hpp"
#include "reports/model/masking.hpp"
#include "reports/stats/metric.hpp"
#include "support/error.hpp"
#include "support/json_among_logs.hpp"
#include "support/json_text.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Formats = std::span<const ImportFormat* const>;

constexpr std::size_t telling_bytes = 4096, most_log_bytes = 16 << 20;
constexpr std::string_view own_format = "\"slowdiff.report\"";

// Enough to tell the format: little of JSON, and much of what may begin with log lines.
std::string_view head_of(TextSource& text) {
  const std::string_view start = trim(text.ahead(telling_bytes));
  const bool is_json = opens_json(start.substr(0, start.find('\n')));
  return text.ahead(is_json || start.starts_with(sqlite_signature) ? telling_bytes
                                                                   : most_log_bytes);
}

[[noreturn]] void refuse_unknown(const Value& top, const std::string& path, Formats formats) {
  for (const char* key : {"benchmarks", "results"}) {
    const Value* list = top.find(key);
    if (!list || !list->items().empty() || list->is(Value::Kind::object)) continue;
    Field(*list, path)
        .fail(fmt::format(
            "\"{}\" is empty, so the file holds no timing; check that the benchmarks ran", key));
  }
  if (const auto what = describe_foreign_json(top)) throw InputError(path + ": " + *what);
  if (top.find("kernel") || top.find("command") || top.find("python") || top.find("plugin")) {
    throw InputError(path + ": looks like a scenario, not results; measure it with `slowdiff run`");
  }
  std::vector<std::string> names;
  for (const ImportFormat* format : formats) names.emplace_back(format->name);
  throw InputError(
      fmt::format("{}: not a result file that slowdiff knows; it reads its own, and those of {}",
                  path, join(names, ", ")));
}

class AnyFormatReader {
 public:
  AnyFormatReader(const std::string& path, Formats formats)
      : path_(path), formats_(formats), ours_(path) {}

  Document read() {
    TextSource text(path_);
    std::error_code ignored;
    const bool is_folder = path_ != "-" && std::filesystem::is_directory(path_, ignored);
    const std::string_view head = is_folder ? std::string_view() : head_of(text);
    start_ = head.substr(0, telling_bytes);
    const bool was_seen_whole = head.size() < most_log_bytes;
    const auto other = std::ranges::find_if(formats_, [&](const ImportFormat* format) {
      return format->read && format->sniff({path_, head, {}, {}, {}});
    });
    if (other != formats_.end() &&
        (is_folder || (*other)->is_binary || !holds_known_json(text.ahead(most_log_bytes)))) {
      return (*other)->read(path_, text);
    }
    if (is_folder) return read_result_folder(path_);
    try {
      return read_json(text);
    } catch (const InputError& error) {
      if (importer_) throw;
      const auto what = describe_foreign_bytes(start_, was_seen_whole);
      const std::string message = what ? text.name() + ": " + *what : error.what();
      if (is_unknown_json_ || !is_meant_as_json()) throw NoResults(message);
      throw InputError(message);
    }
  }

 private:
  Document read_json(TextSource& text) {
    // Some versions of PyTorch write a name's bytes as they are, quotes included.
    return finish(stream_json(text, std::bind_front(&AnyFormatReader::take, this), "traceEvents"));
  }

  // The log lines around a JSON result, or its own strings, may look like another format.
  bool holds_known_json(std::string_view head) const {
    if (!find_json_start(head, true)) return false;
    AnyFormatReader trial(path_, formats_);
    TextSource copy(std::string(head), path_);
    try {
      trial.read_json(copy);
      return true;
    } catch (const InputError&) {
      return trial.importer_ || contains(head, own_format);
    }
  }

  bool is_meant_as_json() const {
    return path_.ends_with(".json") || path_.ends_with(".json.gz") || contains(start_, own_format);
  }

  void choose_importer(const Value& top, std::string_view list, const Value& item) {
    for (const ImportFormat* format : formats_) {
      if (!format->read_json || !format->sniff({path_, start_, top, list, item})) continue;
      importer_ = format->read_json();
      imported_list_ = list;
      return;
    }
  }

  bool take(const Value& top, std::string_view list, const Value& item) {
    if (list == "cases") return ours_.take_case(top, item);
    if (!importer_) choose_importer(top, list, item);
    if (!importer_ || list != imported_list_) return false;
    importer_->add(Field(item, path_, list));
    return true;
  }

  Document finish(const Value& top) {
    refuse_repeated_lists(top);
    if (is_slowdiff_document(top)) return ours_.finish(top);
    if (!importer_) choose_importer(top, {}, {});
    is_unknown_json_ = !importer_;
    if (!importer_) refuse_unknown(top, path_, formats_);
    // Items before the first that showed the format, such as complexity fits.
    if (const Value* rest = top.find(imported_list_)) {
      for (const Value& item : rest->items()) importer_->add(Field(item, path_, imported_list_));
    }
    return importer_->finish(Field(top, path_));
  }

  // Their items are gone by now, so Field cannot see that they differed.
  void refuse_repeated_lists(const Value& top) const {
    for (const std::string_view list : {"cases", "benchmarks", "results", "traceEvents"}) {
      for (const auto& [key, value] : top.members()) {
        if (key != list || &value == top.find(list)) continue;
        Field(value, path_).fail(fmt::format("duplicate key \"{}\"; keep one list", list));
      }
    }
  }

  const std::string& path_;
  Formats formats_;
  std::string start_;
  DocumentReader ours_;
  std::unique_ptr<Importer> importer_;
  std::string imported_list_;
  bool is_unknown_json_ = false;
};

Document read_unmasked(const std::string& path, Formats formats) {
  Document document = AnyFormatReader(path, formats.empty() ? import_formats() : formats).read();
  if (auto* report = std::get_if<Report>(&document)) {
    for (Case& measured : report->cases) {
      if (measured.status != Status::ok || measured.seconds) continue;
      measured.seconds = estimate(measured, "wall");
    }
  }
  return document;
}

Report report_in(Document document, const std::string& path) {
  if (auto* report = std::get_if<Report>(&document)) return std::move(*report);
  const char* kind = std::holds_alternative<Diff>(document)      ? "diff"
                     : std::holds_alternative<History>(document) ? "history"
                                                                 : "bisection";
  throw NoResults(fmt::format(
      "{}: is a {}, not a report; give a file from `slowdiff run -o`, or view this one with "
      "`slowdiff show`",
      path, kind));
}

}  // namespace

Document read_document(const std::string& path, Formats formats) {
  Document document = read_unmasked(path, formats);
  Secrets known = known_secrets();  // a copy, so that no file's ids depend on those read before
  mask_secrets(document, known);
  return document;
}

Report read_report(const std::string& path, Formats formats) {
  return report_in(read_document(path, formats), path);
}

Report read_unmasked_report(const std::string& path) {
  return report_in(read_unmasked(path, {}), path);
}

}  // namespace slowdiff
