#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace slowdiff {

enum class Streams {
  keep_stderr,  // stdin and stdout are /dev/null, and the end of stderr is kept
  keep_both,    // the end of stdout is kept with it
  inherit,      // the user's own terminal, as in a shell
};

struct ProcessSpec {
  std::vector<std::string> argv;
  std::string cwd;                         // empty: ours
  std::map<std::string, std::string> env;  // added to ours
  Streams streams = Streams::keep_stderr;
  std::map<int, int> descriptors;  // the child's number, and ours to give it
  // Stops short of exec until Child::release, so that a probe can attach first.
  bool held = false;
  bool is_workload = false;  // it gets our standard input, as standard_input.hpp describes
};

struct ExitStatus {
  int code = 0;
  int signal = 0;

  bool ok() const { return code == 0 && signal == 0; }
  // "exited with status 3", "was killed by SIGSEGV (Segmentation fault)"
  std::string describe() const;
};

// A process and all that it starts. None of them outlives this object, or slowdiff, however it
// dies: a keeper process stands between us and the child, adopts orphans, and kills the tree when
// its link to us closes. A program that cannot be started exits 127 and says why on stderr.
class Child {
 public:
  explicit Child(ProcessSpec spec);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const;
  // The root of the tree: its parent, and that of its orphans.
  pid_t keeper_pid() const;
  void release();

  // Waits for the child itself; absent on time-out. Throws Interrupted after Ctrl-C.
  std::optional<ExitStatus> wait(double timeout_seconds);
  // Readable once the child has exited.
  int exit_descriptor() const;

  // Ends the whole tree and waits for that. A ptrace tracer must reap its tracees meanwhile.
  void kill_tree();
  // The last few thousand bytes; complete after kill_tree.
  std::string output_tail() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace slowdiff
