#pragma once

// What slowdiff and python/hook/sitecustomize.py agree on, to record PyTorch's operators in a
// folder. A process that can do so leaves PID.ready there, and later PID.json, or else PID.txt with
// the reason.
namespace slowdiff::operator_recording {

inline constexpr int toggle_signal = 43;             // a real-time one, which programs leave alone
inline constexpr const char* calls_file = "/calls";  // how many a recording holds, if not one

}  // namespace slowdiff::operator_recording
