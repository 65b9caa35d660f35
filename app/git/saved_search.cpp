#include "app/git/saved_search.hpp"

#include <unistd.h>

#include <filesystem>

#include "app/git/kept_build.hpp"
#include "app/runner/known_secrets.hpp"
#include "reports/json/document_json.hpp"
#include "reports/model/masking.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/output_file.hpp"
#include "support/secrets.hpp"

namespace slowdiff {

SavedSearch::SavedSearch(const std::string& identity) {
  namespace fs = std::filesystem;
  const std::string folder = own_cache_folder("bisections");
  if (folder.empty()) return;
  path_ = folder + "/" + digest_of_text(identity) + ".json";
  // By then the machine, or the tools on it, may be others.
  const auto too_old = fs::file_time_type::clock::now() - std::chrono::days(7);
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".json" && entry.last_write_time(error) < too_old)
      fs::remove(entry, error);
  }
}

std::optional<Bisection> SavedSearch::load() const {
  try {
    Document saved = DocumentReader(path_).finish(read_json_file(path_));
    if (auto* search = std::get_if<Bisection>(&saved)) return std::move(*search);
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void SavedSearch::save(const Bisection& search) const {
  if (path_.empty()) return;
  Document document = search;
  mask_secrets(document, known_secrets());
  try {
    replace_file(path_, to_json(document));
  } catch (const InputError&) {
    forget();  // a full disk must not end the search
  }
}

void SavedSearch::forget() const {
  unlink(path_.c_str());
}

}  // namespace slowdiff
