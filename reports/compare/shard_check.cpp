#include "reports/compare/shard_check.hpp"

#include <fmt/core.h>

#include "support/error.hpp"

namespace slowdiff {

void ShardCheck::add(const std::vector<Shard>& shards, const std::string& file) {
  if (shards.empty()) {
    throw InputError(fmt::format(
        "{} is a shard but {} is not; leave it out, or run it with --shard", first_file_, file));
  }
  for (const Shard& shard : shards) add(shard, file);
}

void ShardCheck::refuse_missing() const {
  constexpr std::size_t most_named = 10;
  const std::size_t missing = first_.count - files_.size();
  if (missing == 0) return;
  std::string named;
  std::size_t count = 0;
  for (int index = 1; index <= first_.count && count < most_named; ++index) {
    if (files_.contains(index)) continue;
    named += fmt::format("{}{}/{}", count++ > 0 ? ", " : "", index, first_.count);
  }
  throw InputError(
      fmt::format("missing shard{} {}{}; run or add {} and merge again", missing == 1 ? "" : "s",
                  named, missing > most_named ? " and more" : "", missing == 1 ? "it" : "them"));
}

void ShardCheck::add(const Shard& shard, const std::string& file) {
  if (shard.count != first_.count) {
    throw InputError(
        fmt::format("{} is one of {} shards but {} is one of {}; merge one run's shards",
                    first_file_, first_.count, file, shard.count));
  }
  if (shard.suite != first_.suite) {
    throw InputError(
        fmt::format("{} and {} are shards of different suites; give every shard the same "
                    "scenarios and options",
                    first_file_, file));
  }
  refuse_other_settings(shard, file);
  if (const auto [other, is_new] = files_.emplace(shard.index, file); !is_new) {
    throw InputError(fmt::format("shard {}/{} is given twice, in {} and {}; leave one out",
                                 shard.index, shard.count, other->second, file));
  }
}

// A shard that lacks a setting, as one that ran outside a checkout, fits any value of it.
void ShardCheck::refuse_other_settings(const Shard& shard, const std::string& file) {
  for (const auto& [name, value] : shard.settings) {
    const Setting& first = settings_.try_emplace(name, Setting{value, file}).first->second;
    if (first.value == value) continue;
    if (name.ends_with("commit")) {
      throw InputError(
          fmt::format("{0} and {1} are shards of different commits: the {2} is {3:.8} in one and "
                      "{4:.8} in the other; run every shard on the same commits",
                      first.file, file, name, first.value, value));
    }
    throw InputError(fmt::format(
        "{0} and {1} are shards with different {2} values; run every shard with the same ones",
        first.file, file, name));
  }
}

}  // namespace slowdiff
