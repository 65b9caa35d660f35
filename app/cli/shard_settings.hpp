#pragma once

#include "app/cli/options.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// What this shard must have in common with the others, and ids need not show: digests of --set,
// --base and --head and, unless --git names the commits, the one that is checked out.
// Empty without --shard.
ShardSettings shard_settings(const Options& options);

}  // namespace slowdiff
