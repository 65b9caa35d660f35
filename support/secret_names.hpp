#pragma once

#include <string_view>

// What a name, or the look of a value, says about whether it is a secret.
namespace slowdiff {

enum class NameKind {
  plain,
  key,       // --key or sig: mostly harmless, as in `sort --key=2`
  password,  // --pass or --auth: as often a mode or a number
  secret,    // DB_PASSWORD, env.API_KEY or --auth-token, but not MAX_TOKENS or TOKEN_FILE
};

NameKind kind_of_name(std::string_view name);

// False of --no-password and --ask-token, after which the next word is something else.
bool takes_a_value(std::string_view flag);

// Each of these three implies the one before it.

// It is no switch, small number, path, next flag, or word of a sentence about a flag.
bool could_be_secret(std::string_view value);
// It mixes letters with digits or signs, as "hunter2" does, and is no known term such as "oauth2".
bool looks_like_password(std::string_view value);
// It is long, and no person would have made it up.
bool looks_random(std::string_view value);

// It starts as the tokens of a well-known service do, as with "ghp_".
bool is_issued_token(std::string_view word);

// A default such as "postgres", which would hide every other use of that word.
bool is_common_value(std::string_view value);

}  // namespace slowdiff
