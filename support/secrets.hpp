#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/known_values.hpp"

namespace slowdiff {

// True of DB_PASSWORD, env.API_KEY and --auth-token, and not of MAX_TOKENS or TOKEN_FILE.
bool is_secret_name(std::string_view name);

// "***" and eight digits that are the same on every machine, so that masked ids still match.
// A mask, or an empty value, is returned as it is.
std::string mask_of(std::string_view name, std::string_view value);
bool is_mask(std::string_view value);
inline constexpr std::size_t mask_size = 11;

// Whether `text` gives a secret a value that holds `part`: "{t}" in `TOKEN={t} cmd`.
bool is_in_secret(std::string_view text, std::string_view part);

// Finds secrets in text: by their spelling, as in TOKEN=x, and by the values that it has learned.
class Secrets {
 public:
  enum class Kind {
    message,       // a secret becomes "***", and so does a long piece of a known one
    id,            // it gets digits too, which keep ids apart
    harness_name,  // the same, but only for a known value: Lex/token=ident holds none
    symbol,        // a function, a kernel or a file: only a known value that cannot be mistaken
  };

  // NAME=VALUE from our own environment. Its digits depend on the name alone, so they outlast a
  // change of the value, and publish nothing about it.
  void inherit(std::string_view setting);
  // Learns the value if the name is a secret's, and otherwise the secrets within the value.
  void learn(std::string_view name, std::string_view value);
  void learn_secret(std::string_view name, std::string_view value);
  // `setting` is NAME=VALUE, whatever the value holds.
  void learn_setting(std::string_view setting);
  // From a command line, an id or code.
  void learn_from(std::string_view text);
  // A benchmark's name, which messages may then quote as it is.
  void learn_harmless(std::string_view name);

  // Masking a text twice changes nothing more.
  std::string masked(std::string_view text, Kind kind = Kind::message) const;
  // The value of a parameter or a fact.
  std::string masked_value(std::string_view name, std::string_view value, Kind kind) const;
  // A value that is a secret as a whole.
  std::string mask(std::string_view name, std::string_view value) const;

 private:
  struct Hidden {
    std::size_t begin, end;
    std::string_view name;
    bool is_spelled = false;
  };

  std::vector<Hidden> spelled_in(std::string_view text, Kind kind) const;
  std::vector<Hidden> hidden_in(std::string_view text, Kind kind) const;

  KnownValues values_;
  std::set<std::string> harmless_;
  std::string inherited_name_;  // while it is being learned
};

// The secrets that this process has been given, starting with its own environment. There is one
// set, as there is one standard error: any message may repeat what a program said.
Secrets& known_secrets();

// A cut can part a secret from what shows it to be one. So text that is on its way to the output
// is cut by these two, which mask it first. Text that fits is returned as it is.
std::string masked_start(std::string_view text, std::size_t bytes);
// It starts with a whole line, unless that would lose half of it.
std::string masked_tail(std::string_view text, std::size_t bytes);
// How far beyond the cut they look.
inline constexpr std::size_t masking_context_bytes = 16384;

}  // namespace slowdiff
