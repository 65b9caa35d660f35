#include "support/secrets.hpp"

#include <doctest/doctest.h>

#include <regex>

using namespace slowdiff;

namespace {

std::string without_digits(const std::string& text) {
  return std::regex_replace(text, std::regex(R"(\*\*\*[0-9a-f]{8})"), "#");
}

}  // namespace

TEST_CASE("a secret is known by the words of its name") {
  for (const std::string name :
       {"TOKEN", "DB_PASSWORD", "env.db_pass", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "HF_TOKEN_2",
        "SECRET_KEY_BASE", "STRIPE_KEY", "MYSQL_PWD", "GH_PAT", "--api-key", "authToken",
        "password", "REDISCLI_AUTH", "CACHE_PASSWORD"}) {
    CHECK_MESSAGE(is_secret_name(name), name);
  }
  for (const std::string name : {"TOKENIZERS_PARALLELISM",
                                 "MAX_TOKENS",
                                 "tokens",
                                 "eos_token",
                                 "TOKEN_FILE",
                                 "TOKEN_LIMIT",
                                 "PWD",
                                 "OLDPWD",
                                 "SSH_AUTH_SOCK",
                                 "AUTHOR",
                                 "MONKEY",
                                 "KEYBOARD",
                                 "SORT_KEY",
                                 "KEY_SIZE",
                                 "--key",
                                 "pass",
                                 "PASSES",
                                 "BYPASS",
                                 "PATH",
                                 "password_length",
                                 "token_dim",
                                 "",
                                 "_"}) {
    CHECK_MESSAGE(!is_secret_name(name), name);
  }
}

TEST_CASE("a mask never changes, since stored ids hold it") {
  CHECK(mask_of("TOKEN", "x") == "***2bdca098");
  CHECK(mask_of("env.TOKEN", "x") == mask_of("TOKEN", "x"));
  CHECK(mask_of("TOKEN", "y") != mask_of("TOKEN", "x"));
  CHECK(mask_of("PASSWORD", "x") != mask_of("TOKEN", "x"));
  const std::string long_key(2000, 'k');
  CHECK(mask_of("TOKEN", long_key + "1") != mask_of("TOKEN", long_key + "2"));
  CHECK(mask_of("TOKEN", "1" + long_key) != mask_of("TOKEN", "2" + long_key));
}

TEST_CASE("a value is masked to its end, and no further") {
  const std::pair<std::string, std::string> cases[] = {
      {"TOKEN=x cmd a=1", "TOKEN=# cmd a=1"},
      {"export TOKEN=x,y=z; cmd", "export TOKEN=#; cmd"},
      {R"(TOKEN='a b' PASSWORD="c \" d" API_KEY=e\ f cmd)", "TOKEN=# PASSWORD=# API_KEY=# cmd"},
      {R"(env 'TOKEN=a b'\''c' cmd)", "env 'TOKEN=#' cmd"},
      {"sh -c 'TOKEN=x cmd'", "sh -c 'TOKEN=# cmd'"},
      {"cmd --auth-token=x -v", "cmd --auth-token=# -v"},
      {"s/env.TOKEN=a b,c,n=1", "s/env.TOKEN=#,n=1"},
      {"env.TOKEN=a env.N=1", "env.TOKEN=# env.N=1"},
      {R"(os.environ["TOKEN"] = "x"; {'password': 'y'})",
       R"(os.environ["TOKEN"] = "#"; {'password': '#'})"},
      {"URL=postgres://me:p@ss@db:5432/x", "URL=postgres://me:#@db:5432/x"}};
  for (const auto& [text, expected] : cases) {
    const std::string masked = Secrets().masked(text, Secrets::Kind::id);
    CHECK(without_digits(masked) == expected);
    CHECK(Secrets().masked(masked, Secrets::Kind::id) == masked);
    CHECK(Secrets().masked(masked) == masked);
  }
}

TEST_CASE("text that holds no value is left alone") {
  for (const std::string text : {"TOKEN= cmd",
                                 R"(TOKEN="$CI_TOKEN" cmd)",
                                 "TOKEN=$(cat f) cmd",
                                 "TOKEN={t} cmd",
                                 "=",
                                 ":'",
                                 "MAX_TOKENS=5 sort --key=2",
                                 "http://host:80/a@b",
                                 "bad token: \"x\"",
                                 "if token == 3",
                                 "docker run -u 1000:1000 -p 8080:80 image",
                                 "mkdir -p build/x86_64",
                                 "opt --pass=mem2reg",
                                 "git@host:o/r.git",
                                 "--token-file key.pem",
                                 "psql --no-password db",
                                 "error: --password requires a value",
                                 "--- PASS: TestSha256Of4Blocks",
                                 "unexpected token: identifier",
                                 "pip install hf_transfer",
                                 "grep password src/main2.c",
                                 "cc -pthread -pedantic-errors a.c"}) {
    CHECK(Secrets().masked(text) == text);
  }
}

TEST_CASE("a known value is masked away from its name") {
  Secrets secrets;
  secrets.learn_setting("env.DB_PASSWORD=correct horse");
  secrets.learn_from("TOKEN='abcd' API_KEY=a MAX_TOKENS=4096 cmd");
  CHECK(secrets.masked("a login with correct horse or abcd, not abcde, took 4096") ==
        "a login with *** or ***, not abcde, took 4096");
  CHECK(secrets.masked("DB_PASSWORD=correct horse failed") == "DB_PASSWORD=*** failed");
}

TEST_CASE("a known value is masked in the forms that programs give it") {
  Secrets secrets;
  secrets.inherit("API_KEY=made/up\"Key0123456789");
  CHECK(secrets.masked("?k=made%2Fup%22Key0123456789") == "?k=***");
  CHECK(secrets.masked(R"(["made/up\"Key0123456789"])") == R"(["***"])");
  CHECK(secrets.masked("bad key ...Key01234567") == "bad key ...***");
}
