#pragma once

#include <string>
#include <vector>

#include "reports/model/document.hpp"

namespace slowdiff {

struct MergeInput {
  std::string file;
  Document document;
};

// Joins one or more reports, or diffs: all the shards of one suite, or whole runs of different
// cases. Throws InputError for a missing or doubled shard or case, and for files that do not fit.
Document merge_documents(std::vector<MergeInput> inputs);

}  // namespace slowdiff
