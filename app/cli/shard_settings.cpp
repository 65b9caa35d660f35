#include "app/cli/shard_settings.hpp"

#include "app/git/repository.hpp"
#include "support/error.hpp"
#include "support/secrets.hpp"

namespace slowdiff {
namespace {

// Any value may fill a secret variable, so all are masked. The order of the keys is irrelevant.
std::string digest_of(const std::vector<std::string>& settings) {
  std::map<std::string, std::string> by_key;
  for (const std::string& setting : settings) {
    by_key[setting.substr(0, setting.find('='))] += setting + '\n';
  }
  std::string text;
  for (const auto& [key, lines] : by_key) text += lines;
  return text.empty() ? "none" : mask_of("settings", text);
}

std::optional<std::string> checked_out_commit() {
  try {
    return Git{Repository().root()}.run({"rev-parse", "--verify", "HEAD"});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

ShardSettings shard_settings(const Options& options) {
  if (!options.shard) return {};
  ShardSettings settings{{"--set", digest_of(options.settings)},
                         {"--base", digest_of(options.base)},
                         {"--head", digest_of(options.head)}};
  if (const auto commit = options.git ? std::nullopt : checked_out_commit()) {
    settings["commit"] = *commit;
  }
  return settings;
}

}  // namespace slowdiff
