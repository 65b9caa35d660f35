#include "app/cli/command.hpp"

namespace slowdiff {

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      run_command(),      //
      diff_command(),     //
      ab_command(),       //
      bisect_command(),   //
      trace_command(),    //
      show_command(),     //
      history_command(),  //
      merge_command(),    //
      list_command(),     //
      doctor_command(),   //
      generate_command(),
  };
  return all;
}

}  // namespace slowdiff
