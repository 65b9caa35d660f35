#include <array>
#include <cstdio>
#include <filesystem>

#include "scenarios/command_text.hpp"
#include "tests/scenarios/planning.hpp"
#include "tests/support/scratch_folder.hpp"

using namespace slowdiff;

namespace {

std::string output_of(const Argv& argv) {
  FILE* pipe = popen(command_line(argv).c_str(), "r");
  REQUIRE(pipe != nullptr);
  std::array<char, 4096> buffer{};
  const std::size_t length = fread(buffer.data(), 1, buffer.size(), pipe);
  CHECK(pclose(pipe) == 0);
  return {buffer.data(), length};
}

Argv typed(const Words& words, const Words& settings = {}) {
  return argv_of(plan_command(words, {}, {.settings = settings}));
}

}  // namespace

TEST_CASE("a string without shell syntax is split into words") {
  CHECK(typed({R"(prog  -x 'a b' "c \" d" e\ f '' a#b --k=v)"}) ==
        Argv{"prog", "-x", "a b", "c \" d", "e f", "", "a#b", "--k=v"});
  CHECK(typed({"prog {v} x{v}y {w} '${v}'"}, {"v=a; b"}) ==
        Argv{"prog", "a; b", "xa; by", "{w}", "${v}"});
  CHECK(typed({"prog", "a | {v}"}, {"v=1"}) == Argv{"prog", "a | 1"});
  CHECK(plan_command({"sh", "-c", "exit 3"}, {}, {})[0].id == "sh -c 'exit 3'");
  CHECK_REFUSED(typed({" "}), "names no program");
}

TEST_CASE("shell syntax gets a shell") {
  for (const char* text : {"a | b", "a > f", "a && b", "a; b", "a *.c", "a $HOME", "a \"$x\"",
                           "a ~/f", "A=1 b", "exit 3", "cd d", "a\nb", "a `b`", "a # c"}) {
    CHECK(command_argv(text) == Argv{"/bin/sh", "-c", text});
  }
}

TEST_CASE("a value is one word of text wherever it stands in a script") {
  for (const std::string value :
       {"a  b", "", "*", "it's \"$(echo x)\" `echo y` \\ $HOME; z", "2"}) {
    const Params params{{"v", {value}}};
    for (const char* script :
         {"printf '[%s]' {v} | cat", "printf '[%s]' '{v}'", R"(printf '[%s]' "{v}")",
          R"(printf '[%s]' {v}>&1)", R"x(printf '[%s]' "$(printf %s {v})")x",
          R"x(printf '[%s]' "$( (printf %s '{v}') )")x", R"(printf '[%s]' "`printf %s {v}`")",
          R"(printf '[%s]' ${unset:-{v}})", R"(printf '[%s]' "${unset:-{v}}")",
          "# it's a comment\nf() { printf '[%s]' {v}; }; set -- x; f y",
          "tr -d '\\n' <<END\n[{v}]\nEND\n: {v}", "tr -d '\\n' <<-'END'\n\t[{v}]\n\tEND\n: {v}"}) {
      CAPTURE(std::string(script));
      CHECK(output_of(shell_command(script, params)) == "[" + value + "]");
    }
  }
  CHECK(output_of(shell_command("v=7; echo ${v} $(( ({v} + 1) * 2 )) {v}", {{"v", {"4"}}})) ==
        "7 10 4\n");
  CHECK_REFUSED(shell_command("echo $(({v}))", {{"v", {"a[1]"}}}), "whole number");
  CHECK_REFUSED(shell_command("cat <<'E'\n{v}\nE", {{"v", {"E\nls"}}}), "here-document");
}

TEST_CASE("paths start from the file, and move to the checkout") {
  const ScratchFolder scratch;
  const std::string& root = scratch.path();
  for (const char* file : {"repo/bench/prog", "repo/data", "repo/script", "tree/script", "tool"}) {
    scratch.write(file, "");
  }
  std::filesystem::create_symlink("/bin/sh", root + "/repo/python");
  const std::string path = root + "/repo/bench/s.json";
  const PlanOptions git{.relocation = Relocation{root + "/repo", root + "/tree"}};

  const std::string plugin = R"({"plugin": "lib.so"})";
  CHECK(plan_text(plugin, {}, path)[0].cwd == root + "/repo/bench");
  CHECK(plan_text(plugin, git, path)[0].cwd == root + "/tree/bench");
  CHECK(std::get<PluginWorkload>(plan_text(plugin, git, path)[0].workload).path ==
        root + "/tree/bench/lib.so");
  CHECK(plan_text(plugin, {}, "/dev/fd/63")[0].cwd == std::filesystem::current_path().string());
  CHECK(plan_text(plugin, git, root + "/outside.json")[0].cwd == root + "/tree");

  const auto interpreter = [&](const PlanOptions& options) {
    const auto cases = plan_text(R"({"python": {"interpreter": "{p}", "stmt": "pass"},
                                     "params": {"p": "../python"}})",
                                 options, path);
    return std::get<PythonWorkload>(cases[0].workload).interpreter;
  };
  CHECK(interpreter({}) == root + "/repo/python");
  CHECK(interpreter(git) == root + "/tree/python");
  CHECK(interpreter({.side_settings = {"p=./dev"}}) == std::filesystem::absolute("dev").string());

  CHECK(argv_of(plan_text(R"({"command": "./prog"})", git, path)) == Argv{"./prog"});
  CHECK(argv_of(plan_text(R"({"command": "./prog", "cwd": "/"})", {}, path)) ==
        Argv{root + "/repo/bench/prog"});
  CHECK(argv_of(plan_text(R"({"command": "../../tool"})", {}, path)) == Argv{"../../tool"});
  CHECK(argv_of(plan_command({root + "/repo/built", root + "/repo/script", root + "/repo/data"}, {},
                             git)) ==
        Argv{root + "/tree/built", root + "/tree/script", root + "/repo/data"});
}
