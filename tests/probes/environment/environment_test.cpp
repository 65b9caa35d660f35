#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>

#include "probes/environment/cgroup.hpp"
#include "probes/environment/elf_file.hpp"
#include "probes/environment/libraries.hpp"
#include "probes/environment/machine.hpp"
#include "tests/support/scratch_folder.hpp"

using namespace slowdiff;

namespace {

std::string find_libc(const std::vector<std::string>& paths) {
  const auto found = std::find_if(paths.begin(), paths.end(), [](const std::string& path) {
    return library_key(path) == "library.libc";
  });
  REQUIRE(found != paths.end());
  return *found;
}

}  // namespace

TEST_CASE("a machine is described from its files, and what they lack is absent") {
  const ScratchFolder root;
  root.write("proc/cpuinfo", "model\t\t: 1\nmodel name\t: Zen 3  \nflags\t\t: sse2 avx avx2\n");
  root.write("proc/self/status", "Cpus_allowed:\t6\nCpus_allowed_list:\t1-2\n");
  root.write("proc/loadavg", "0.52 0.40 0.30 1/99 7\n");
  root.write("sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n");
  const std::string cpus = "sys/devices/system/cpu/";
  root.write(cpus + "online", "0-2,5\n");
  root.write(cpus + "intel_pstate/no_turbo", "0\n");
  root.write(cpus + "cpu0/cpufreq/scaling_governor", "performance\n");
  root.write(cpus + "cpu1/cpufreq/scaling_governor", "powersave\n");

  Environment facts = machine_environment(root.path());
  CHECK_FALSE(facts.contains("cpu.smt"));
  CHECK_FALSE(facts.contains("run.available_memory"));
  for (const auto& fact : Environment{{"cpu.model", "Zen 3"},
                                      {"cpu.simd", "AVX2"},
                                      {"cpu.count", "4"},
                                      {"cpu.affinity", "1-2"},
                                      {"cpu.governor", "powersave"},
                                      {"cpu.turbo", "on"},
                                      {"memory.huge_pages", "madvise"},
                                      {"run.load_average", "0.52"}}) {
    CHECK(facts[fact.first] == fact.second);
  }
}

TEST_CASE("only variables on the allow-list are recorded") {
  CHECK(speed_variables({{"OMP_NUM_THREADS", "2"}, {"OMP_TOKEN", "x"}, {"CUDA_API_KEY", "x"}}) ==
        Environment{{"env.OMP_NUM_THREADS", "2"}});
}

TEST_CASE("cgroup v2: an ancestor's limit binds, and page cache counts as free") {
  const ScratchFolder root;
  root.write("proc/meminfo", "MemAvailable:  1000 kB\n");
  CHECK(available_memory_bytes(root.path()) == 1024000);
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("proc/self/mountinfo", "30 24 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n");
  root.write("cg/job/step/memory.max", "max\n");
  root.write("cg/job/step/cpu.max", "max 100000\n");
  root.write("cg/job/memory.max", "9000\n");
  root.write("cg/job/memory.current", "8000\n");
  root.write("cg/job/memory.stat", "file 7000\ninactive_file 3000\nactive_file 2000\n");
  root.write("cg/job/cpu.max", "150000 100000\n");
  CHECK(available_memory_bytes(root.path()) == 6000);
  CHECK(cgroup_limits(root.path()).cpus == 1.5);
}

TEST_CASE("cgroup v1, in a container that mounts only its own group") {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/a/b\n3:cpu,cpuacct:/docker/a\n");
  root.write("proc/self/mountinfo",
             "1 0 0:1 /docker/a /mem ro - cgroup cgroup rw,memory\n"
             "2 0 0:2 /docker/a /cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
  root.write("mem/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("mem/b/memory.limit_in_bytes", "5000\n");
  root.write("mem/b/memory.usage_in_bytes", "4000\n");
  root.write("mem/b/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
  root.write("cpu/cpu.cfs_quota_us", "-1\n");
  root.write("cpu/cpu.cfs_period_us", "100000\n");
  CHECK(available_memory_bytes(root.path()) == 1500);
  CHECK_FALSE(cgroup_limits(root.path()).cpus);
}

TEST_CASE("a library keeps its key from version to version") {
  for (const auto& example : Environment{{"/l/libopenblasp-r0.3.21.so", "libopenblas"},
                                         {"/l/libopenblasp-r0-2d23e62b.3.17.so", "libopenblas"},
                                         {"/l/libopenblas.so.0", "libopenblas"},
                                         {"/l/libgomp-a34b3233.so.1", "libgomp"},
                                         {"/l/libc-2.31.so", "libc"},
                                         {"/l/libpython3.9.so.1.0", "libpython"},
                                         {"/l/ld-linux-x86-64.so.2", "ld-linux-x86-64"},
                                         {"/l/fast.cpython-311-x86_64-linux-gnu.so", "fast"}}) {
    CHECK(library_key(example.first) == "library." + example.second);
  }
}

TEST_CASE("a library is told by its build, not by its folder") {
  const std::string libc = find_libc(mapped_code_files(getpid()));
  CHECK(ElfFile(libc).build_id().size() >= 16);
  const ScratchFolder root;
  const std::string bytes = read_file(libc).value();
  for (const char* file : {"a/libx.so.1", "b/libx.so.1", "site-packages/x/_x.abi3.so", "prog"}) {
    root.write(file, bytes);
  }
  root.write("c/libx.so.1", read_file("/bin/sh").value());
  root.write("text.so", "INPUT(libx.so.1)");
  const auto described = [&](const char* file) {
    return describe_libraries({root.path() + "/" + file});
  };
  CHECK(described("a/libx.so.1").at("library.libx").starts_with("libx.so.1, build "));
  CHECK(described("a/libx.so.1") == described("b/libx.so.1"));
  CHECK(described("a/libx.so.1") != described("c/libx.so.1"));
  CHECK(ElfFile(libc).checksum() != ElfFile("/bin/sh").checksum());
  for (const char* file : {"site-packages/x/_x.abi3.so", "prog", "text.so", "missing.so"}) {
    CHECK(described(file).empty());
  }
}

TEST_CASE("a program's libraries are found as the loader would find them") {
  const std::string libc = find_libc(linked_libraries("sh", "/", {}));
  const ScratchFolder root;
  root.write("my libs/libc.so.6", read_file(libc).value());
  root.write("script", "#!/usr/bin/env sh\ntouch ran\n");
  CHECK(find_libc(linked_libraries("./script", root.path(), {{"LD_LIBRARY_PATH", "my libs"}})) ==
        root.path() + "/my libs/libc.so.6");
  CHECK_FALSE(read_file(root.path() + "/ran"));
  CHECK(linked_libraries("no-such-program", "/", {}).empty());
}
