// A signal that ends a program runs no exit handler, so CUPTI's last records are asked for first.
// Each tracer shares a lock on one file until it has handed them over, and a byte there asks it to.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "probes/tracing/spool/record.hpp"

namespace slowdiff {

class HandOver {
 public:
  static constexpr const char* file_name = "hand-over";

  // It does nothing in a process that is not traced.
  HandOver() {
    const char* folder = std::getenv(spool_folder_variable);
    if (folder == nullptr) return;
    file_ =
        open((std::string(folder) + "/" + file_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  }
  HandOver(const HandOver&) = delete;
  HandOver& operator=(const HandOver&) = delete;
  ~HandOver() {
    flock(file_, LOCK_UN);  // closing would leave the lock with forked children
    close(file_);
  }

  // For a tracer, which has handed over once this is destroyed.
  void promise() const { flock(file_, LOCK_SH); }
  bool is_asked_for() const {
    struct stat status{};
    return fstat(file_, &status) == 0 && status.st_size == 1;
  }

  // Returns once every tracer has, or after some seconds.
  void ask() const {
    if (write(file_, "!", 1) != 1) return;
    for (int waits = 0; waits < 1000 && flock(file_, LOCK_EX | LOCK_NB) != 0; ++waits) usleep(5000);
  }

 private:
  int file_ = -1;
};

}  // namespace slowdiff
