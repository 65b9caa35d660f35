#pragma once

#include <cstdint>
#include <string>

// What tests steer the stand-in with. README.md lists the variables.
namespace stand_in {

inline constexpr char device_name[] = "CUDA stand-in (not a GPU)";

inline constexpr unsigned default_megahertz = 1000;

inline constexpr unsigned multiprocessors = 2, warps_per_multiprocessor = 64;

// From a process's first work until its exit, the card is busy for all that share it.
void mark_busy();

struct Clock {
  unsigned megahertz = 0;
  std::uint64_t reasons = 0;  // as NVML's mask
};
Clock clock_now();

// The value of CUDA_STAND_IN_<name>, or empty.
std::string setting(const char* name);
std::uint64_t number_setting(const char* name, std::uint64_t fallback);

// Appends a line to the file named by CUDA_STAND_IN_LOG.
void log(const std::string& line);

// Logs a call, and gives the status that CUDA_STAND_IN_FAIL asks of it: 0, or an error that is
// `usual_error` unless the setting names another.
int begin_call(const char* name, int usual_error);

// Explains on stderr what a real device would have refused, or silently got wrong.
void complain(const std::string& message);

}  // namespace stand_in
