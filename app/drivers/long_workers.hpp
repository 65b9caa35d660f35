#pragma once

#include "app/engine/turn.hpp"

namespace slowdiff {

// Long pairs of a statement, a plugin or a built-in, if its verdict needs them.
void run_workers_on(Turn& turn, Trial& trial, const CaseDiff& verdict);

}  // namespace slowdiff
