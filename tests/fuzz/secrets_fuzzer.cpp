// Any text can be masked, and a value given at its end does not survive that. Nor does a command
// to a CI runner survive its escaping.

#include <cstdint>
#include <cstdlib>

#include "support/log_commands.hpp"
#include "support/secrets.hpp"
#include "support/strings.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  const std::string text(reinterpret_cast<const char*>(data), size), value = "the-planted-value";
  if (contains(text, "planted")) return 0;
  Secrets secrets;
  secrets.learn_from(text);
  secrets.learn("TOKEN", value);
  if (contains(secrets.masked(text + " " + value), value)) std::abort();
  if (contains(secrets.masked(text + " " + value, Secrets::Kind::harness_name), value))
    std::abort();
  if (contains(without_log_commands(text), "##[")) std::abort();
  return 0;
}
