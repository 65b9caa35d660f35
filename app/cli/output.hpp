#pragma once

#include <string>
#include <vector>

#include "app/cli/options.hpp"
#include "reports/compare/gate.hpp"
#include "reports/render/render.hpp"

namespace slowdiff {

// Where a command's result goes: --format and -o. Secrets are masked here, before any rendering.
class Output {
 public:
  // Refuses a wrong format, an unwritable file, or one that holds other data, before any work.
  explicit Output(const Options& options);

  Format format() const { return format_; }

  // If a file cannot be written after all, the rest still goes out, a copy is kept elsewhere, and
  // the result is bad_input unless the gate's code is lower. Says the gate's reason on stderr.
  ExitCode emit(Document document, const GateResult& gate = {}) const;

 private:
  struct File {
    std::string path;
    Format format;
  };

  Options options_;
  Format format_;
  std::vector<File> files_;
};

// For commands whose result is no Document. Throws InputError unless --format is table or json.
bool wants_json(const Options& options, std::string_view command);
// Prints the one that --format chose, and writes the JSON to each -o.
void emit_plain(const Options& options, const std::string& table, const std::string& json);

// Its width, and whether it takes colour.
Terminal standard_output_terminal();
// Throws InputError if stdout does not take it.
void print(const std::string& text);
// "slowdiff: MESSAGE" on stderr.
void complain(const std::string& message);

// Whether this run writes that file, or an earlier one left its verdict there.
bool is_our_output(const Options& options, const std::string& path);

}  // namespace slowdiff
