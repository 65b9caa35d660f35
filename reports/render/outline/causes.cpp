#include "reports/render/outline/causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "reports/model/names.hpp"
#include "reports/model/overlaps.hpp"
#include "reports/render/outline/hunk_lines.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_url = 500;
constexpr std::size_t longest_folded = 100;

// Any other kind reads well enough with spaces for its underscores.
constexpr std::pair<std::string_view, const char*> plain_kinds[] = {
    {"syscalls", "system calls"},
    {"hot_function", "time in code"},
    {"tail", "slow outliers"},
    {"onset", "late slowdown"},
    {"leak", "memory leak"},
    {"layout", "code layout"},
    {"gpu_transfer", "GPU copy"},
    {"gpu_sync", "waiting for the GPU"},
    {"gpu_collective", "GPU communication"},
    {"kernel_code", "machine code"}};

std::string evidence_text(const Finding& found, std::initializer_list<const char*> keys) {
  std::vector<std::string> texts;
  for (const char* key : keys) {
    if (const Value* value = found.evidence.find(key)) texts.emplace_back(value->text());
  }
  return join(texts, " ");
}

// What it blames, where a place does not tell.
std::string subject_of(const Finding& found) {
  return evidence_text(found, {"operator", "syscall", "key"});
}

bool has_line(const Finding& found) {
  return found.source && found.source->line > 0;
}

// A message begins with what changed. Where, why and how much follow.
std::string first_clause(const Finding& found) {
  int depth = 0;
  const std::string& text = found.message;
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    if (is_one_of(text[at], "([")) ++depth;
    if (is_one_of(text[at], ")]")) --depth;
    if (depth <= 0 && is_one_of(text[at], ",;") && text[at + 1] == ' ') return text.substr(0, at);
  }
  return text;
}

// As many of its words as fit, or else both ends of the first.
std::string first_words(const std::string& text, std::size_t width) {
  if (display_width(text) <= width) return text;
  const std::string start = wrap(text, width - 1).front();
  if (display_width(start) >= width) return shorten(start, width);
  return start.ends_with(':') ? start.substr(0, start.size() - 1) : start + "…";
}

// Some messages begin with their kind.
std::string after_kind(const Finding& found, const std::string& text) {
  const std::string kind = kind_in_words(found);
  return found.message.starts_with(kind) ? text : kind + ": " + text;
}

bool restates(const ListedFinding& cause, const Finding& first) {
  const Finding& found = *cause.finding;
  if (!cause.is_nested || !found.share || &found == &first) return false;
  // These tell what was changed, which no other view of the time does.
  if (found.kind == FindingKind::environment || found.evidence.find("hunk") != nullptr)
    return false;
  // What a changed line calls.
  if (found.kind == FindingKind::hot_function && first.kind == FindingKind::changed_code)
    return true;
  return has_line(found) && has_line(first) && found.source->where() == first.source->where();
}

void add_hunk(std::vector<Line>& lines, const Finding& found) {
  const std::vector<HunkLine> hunk = hunk_lines(found);
  if (hunk.empty()) return;
  const bool is_quoted = found.evidence.find("text") != nullptr;
  const bool has_more = std::ranges::any_of(hunk, [&](const HunkLine& line) {
    return line.is_changed() && !(line.is_blamed && is_quoted);
  });
  lines.push_back(
      {.text = whole_hunk(hunk), .verbatim = true, .changes = has_more ? changes_of(hunk) : ""});
}

}  // namespace

std::vector<ShownCause> causes_of(const CaseDiff& compared) {
  std::vector<ShownCause> causes;
  for (const ListedFinding& cause : listed(compared.findings)) {
    causes.push_back({cause.finding, cause.percent, cause.is_nested,
                      restates(cause, compared.findings.front())});
  }
  return causes;
}

std::string kind_in_words(const Finding& found) {
  const std::string kind = kind_of(found);
  for (const auto& [name, words] : plain_kinds) {
    if (name == kind) return words;
  }
  return replaced(replaced(kind, "gpu_", "GPU "), "_", " ");
}

std::string whole_message(const Finding& found) {
  constexpr std::string_view cut = "…\"";
  const std::string line = printable(evidence_text(found, {"text"}));
  const std::string& message = found.message;
  const std::size_t end = message.rfind(cut);
  if (end == npos) return message;
  for (std::size_t quote = message.find('"'); quote < end; quote = message.find('"', quote + 1)) {
    if (line.starts_with(std::string_view(message).substr(quote + 1, end - quote - 1)))
      return message.substr(0, quote + 1) + line + message.substr(end + cut.size() - 1);
  }
  return message;
}

std::string identity_of(const Finding& found) {
  const std::string blamed = join({found.source ? found.source->in_words() : "", subject_of(found),
                                   evidence_text(found, {"function", "name"})},
                                  "\n");
  // One operator can slow down in several ways.
  return join(
      {kind_of(found), blamed.empty() ? found.message : blamed, evidence_text(found, {"cause"})},
      "\n");
}

std::string cause_in_brief(const Finding& found, std::size_t width) {
  constexpr std::size_t least_words = 24;
  const std::string kind = printable(kind_in_words(found));
  if (!has_line(found)) {
    const std::size_t used = display_width(printable(after_kind(found, "")));
    const std::size_t room = std::max(width, used + least_words) - used;
    return printable(after_kind(found, first_words(printable(first_clause(found)), room)));
  }
  const std::string where = printable(found.source->where());
  const std::string subject = printable(subject_of(found));
  const std::string named = subject.empty() ? kind : kind + ": " + subject;
  for (const std::string& text :
       {named + " at " + where, named + " at " + file_name(where), kind + " at " + where}) {
    if (display_width(text) <= width) return text;
  }
  return kind + " at " + file_name(where);
}

std::optional<Hyperlink> link_to(const Finding& found, const Diff& diff) {
  if (!found.source) return std::nullopt;
  const auto entry = diff.source_links.find(found.source->where());
  if (entry == diff.source_links.end()) return std::nullopt;
  const std::string& url = entry->second;
  if (url.size() > longest_url || !(url.starts_with("https://") || url.starts_with("http://")))
    return std::nullopt;
  Hyperlink link{entry->first};
  for (const char byte : url) {
    const bool is_plain = std::isalnum(byte & 0xff) != 0 || is_one_of(byte, "-._~:/?#@%=&+,;");
    link.url += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", byte & 0xff);
  }
  return link;
}

std::vector<Line> cause_lines(const std::vector<ShownCause>& causes, const Diff& diff) {
  std::vector<std::string> folded;
  for (const ShownCause& cause : causes) {
    if (!cause.is_folded) continue;
    const std::string clause = printable(first_clause(*cause.finding));
    folded.push_back(after_kind(*cause.finding, first_words(clause, longest_folded)));
  }
  std::vector<Line> lines;
  const auto add = [&](const std::string& lead, std::string text, std::optional<Hyperlink> link) {
    lines.push_back({.text = std::move(text),
                     .tone = Tone::strong,
                     .lead = fmt::format("{:>4}", lead),
                     .link = std::move(link)});
  };
  for (const ShownCause& cause : causes) {
    const Finding& found = *cause.finding;
    if (!cause.is_folded) {
      const char* mark = cause.is_nested ? "↳" : "-";
      add(cause.percent ? fmt::format("{}%", *cause.percent) : mark,
          after_kind(found, whole_message(found)), link_to(found, diff));
      add_hunk(lines, found);
    } else if (!folded.empty()) {
      add("↳", "seen as " + join(std::exchange(folded, {}), "; "), std::nullopt);
    }
  }
  return lines;
}

}  // namespace slowdiff
