#pragma once

#include <string>

#include "reports/model/document.hpp"
#include "reports/model/value.hpp"

namespace slowdiff {

Value to_json(const Document& document);

// Ignores unknown fields. Throws InputError, naming `file`, for wrong ones or a newer version.
Document document_from_json(const Value& json, const std::string& file);

}  // namespace slowdiff
