#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace slowdiff {

// True of DB_PASSWORD, env.API_KEY and --auth-token, and not of MAX_TOKENS or TOKEN_FILE.
bool is_secret_name(std::string_view name);

// "***" and eight digits that are the same on every machine, so that masked ids still match.
// A mask, or an empty value, is returned as it is.
std::string mask_of(std::string_view name, std::string_view value);
bool is_mask(std::string_view value);

// Whether `text` gives a secret variable a value that holds `part`: "{t}" in `TOKEN={t} cmd`.
bool is_in_secret(std::string_view text, std::string_view part);

// Finds secrets in text: by their names, as in TOKEN=x, and by the values that it has learned.
class Secrets {
 public:
  // Learns the value if the name is a secret's, and otherwise the secrets within the value.
  void learn(std::string_view name, std::string_view value);
  void learn_secret(std::string_view name, std::string_view value);
  // `setting` is NAME=VALUE, whatever the value holds.
  void learn_setting(std::string_view setting);
  // From a command line, an id or code.
  void learn_from(std::string_view text);

  // Masking a text twice changes nothing more.
  std::string masked(std::string_view text) const;

 private:
  std::string without_values(std::string text) const;

  std::map<std::string, std::set<std::string>, std::less<>> values_by_name_;
};

}  // namespace slowdiff
