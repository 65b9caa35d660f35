#pragma once

#include "app/engine/trial.hpp"

// Whether a command prints the same on every run, and what.
namespace slowdiff {

// For `run`: now and then makes an untimed run for its digest.
void record_output(Case& measured, const CasePlan& plan, Worker& launcher);

// For `ab`, where the first few runs of both sides give digests. Call these around each of them.
void ask_for_output(const Trial& trial, std::size_t side, Worker& launcher);
void note_output(Trial& trial, std::size_t side, const Worker& launcher);

}  // namespace slowdiff
