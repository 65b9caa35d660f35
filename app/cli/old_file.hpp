#pragma once

#include <string>

#include "app/cli/options.hpp"
#include "reports/render/render.hpp"

// What -o may replace. The checks throw InputError, with the remedy.
namespace slowdiff {

// Refuses an input of this command, and any file that slowdiff did not write.
void check_replaceable(const std::string& path, Format format, const Options& options);

// Whether it is a diff or the like, which slowdiff wrote.
bool is_a_conclusion(const std::string& path, Format format);

// Whether anything in it was measured or compared.
bool has_result(const Document& document);

// For content that has no result.
void check_holds_no_result(const std::string& path, Format format);
// The same for a document that has none. But a failed diff replaces a diff, whose verdict would
// otherwise stand for the wrong code.
void check_loses_no_result(const std::string& path, Format format, const Document& document);

}  // namespace slowdiff
