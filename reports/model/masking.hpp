#pragma once

#include <set>
#include <string>

#include "reports/model/document.hpp"
#include "support/secrets.hpp"

namespace slowdiff {

// Parameters that are secret whatever their names, since they fill a secret variable.
using SecretKeys = std::set<std::string>;

// Masks what names one case. A harness's names lose only the values that `secrets` knows.
struct NameMasker {
  const Secrets& secrets;
  bool named_by_harness = false;
  SecretKeys keys;

  std::string name(std::string_view text) const;
  std::string value(const std::string& key, const std::string& text) const;
  Params params(Params given) const;
  std::string id(const std::string& text, const std::string& scenario, const Params& given) const;
};

// Masks all of its text. `known` first learns the secrets that its ids and facts show.
void mask_secrets(Document& document, Secrets& known);

// The fact's value is a version, whatever its name sounds like, as in "package.tiktoken".
bool names_software(std::string_view key);

}  // namespace slowdiff
