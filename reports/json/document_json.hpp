#pragma once

#include <optional>
#include <string>

#include "reports/model/document.hpp"
#include "support/value.hpp"

namespace slowdiff {

std::string to_json(const Document& document);

// Decodes each case as soon as it has been read, and ignores unknown fields. Throws InputError,
// naming `file`, for wrong ones or a newer version.
class DocumentReader {
 public:
  explicit DocumentReader(const std::string& file) : file_(file) {}

  // Takes an item of the top object's "cases", if that is known to be one of our documents.
  bool take_case(const Value& top, const Value& item);
  Document finish(const Value& top);

 private:
  const std::string& file_;
  std::optional<Document> document_;
};

// Whether its "format" says that slowdiff wrote it.
bool is_slowdiff_document(const Value& top);

}  // namespace slowdiff
