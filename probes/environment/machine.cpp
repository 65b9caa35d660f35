#include "probes/environment/machine.hpp"

#include <fmt/chrono.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <set>

#include "probes/environment/cgroup.hpp"
#include "probes/environment/system_files.hpp"
#include "support/descriptor.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// Whole names only: a prefix such as CUDA_ would one day catch a token.
constexpr std::array speed_variable_names{
    // Threads
    "OMP_NUM_THREADS", "OMP_DYNAMIC", "OMP_PLACES", "OMP_PROC_BIND", "OMP_SCHEDULE",
    "OMP_THREAD_LIMIT", "OMP_WAIT_POLICY", "GOMP_CPU_AFFINITY", "GOMP_SPINCOUNT", "KMP_AFFINITY",
    "KMP_BLOCKTIME", "NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "RAYON_NUM_THREADS",
    "JULIA_NUM_THREADS", "GOMAXPROCS", "TF_NUM_INTEROP_THREADS", "TF_NUM_INTRAOP_THREADS",
    // BLAS and SIMD dispatch
    "OPENBLAS_CORETYPE", "OPENBLAS_NUM_THREADS", "OPENBLAS_THREAD_TIMEOUT", "GOTO_NUM_THREADS",
    "BLIS_ARCH_TYPE", "BLIS_NUM_THREADS", "MKL_CBWR", "MKL_DEBUG_CPU_TYPE", "MKL_DYNAMIC",
    "MKL_ENABLE_INSTRUCTIONS", "MKL_NUM_THREADS", "MKL_THREADING_LAYER", "FLEXIBLAS",
    "ATEN_CPU_CAPABILITY", "DNNL_MAX_CPU_ISA", "ONEDNN_MAX_CPU_ISA", "NPY_DISABLE_CPU_FEATURES",
    "OPENSSL_ia32cap",
    // The loader, allocators and the locale
    "LD_BIND_NOW", "LD_LIBRARY_PATH", "LD_PRELOAD", "GLIBC_TUNABLES", "MALLOC_ARENA_MAX",
    "MALLOC_CHECK_", "MALLOC_CONF", "MALLOC_MMAP_MAX_", "MALLOC_MMAP_THRESHOLD_", "MALLOC_PERTURB_",
    "MALLOC_TOP_PAD_", "MALLOC_TRIM_THRESHOLD_", "GOGC", "LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE",
    "TZ",
    // Python
    "PYTHON_GIL", "PYTHON_JIT", "PYTHONDEVMODE", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED",
    "PYTHONMALLOC", "PYTHONOPTIMIZE", "PYTHONTRACEMALLOC", "PYTHONUNBUFFERED",
    "NUMPY_MADVISE_HUGEPAGE", "NUMBA_DISABLE_JIT", "TORCHDYNAMO_DISABLE",
    // GPUs
    "CUDA_CACHE_DISABLE", "CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_DEVICE_ORDER", "CUDA_FORCE_PTX_JIT",
    "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING", "CUDA_VISIBLE_DEVICES",
    "CUBLAS_WORKSPACE_CONFIG", "NVIDIA_TF32_OVERRIDE", "NCCL_ALGO", "NCCL_IB_DISABLE",
    "NCCL_P2P_DISABLE", "NCCL_PROTO", "PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF",
    "PYTORCH_NO_CUDA_MEMORY_CACHING", "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE"};

std::optional<double> kibibyte_field(const std::string& path, std::string_view name) {
  const auto count = leading_number(field_of(read_file(path).value_or(""), name));
  return count ? std::optional(*count * 1024) : std::nullopt;
}

// "0-2,8" gives 0, 1, 2 and 8.
std::vector<int> cpus_in(std::string_view list) {
  std::vector<int> cpus;
  for (const std::string_view range : split_nonempty(list, ',')) {
    const auto last =
        static_cast<int>(leading_number(range.substr(range.find('-') + 1)).value_or(-1));
    for (auto cpu = static_cast<int>(leading_number(range).value_or(0)); cpu <= last; ++cpu) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

std::set<std::string> of_each_cpu(const std::string& folder, std::string_view list,
                                  const char* file) {
  std::set<std::string> values;
  for (const int cpu : cpus_in(list)) {
    values.insert(first_line(fmt::format("{}cpu{}/{}", folder, cpu, file)));
  }
  values.erase("");
  return values;
}

std::string widest_simd(const std::string& cpuinfo) {
  const std::string flags = " " + field_of(cpuinfo, "flags") + field_of(cpuinfo, "Features") + " ";
  for (const auto& [flag, name] : {std::pair{" avx512f ", "AVX-512"},
                                   {" avx2 ", "AVX2"},
                                   {" avx ", "AVX"},
                                   {" sse4_2 ", "SSE4.2"},
                                   {" sse2 ", "SSE2"},
                                   {" sve2 ", "SVE2"},
                                   {" sve ", "SVE"},
                                   {" asimd ", "NEON"}}) {
    if (flags.find(flag) != std::string::npos) return name;
  }
  return "";
}

std::string cpu_model(const std::string& cpuinfo) {
  std::string model = field_of(cpuinfo, "model name");
  const std::string part = field_of(cpuinfo, "CPU part");
  if (model.empty() && !part.empty()) {
    model = fmt::format("Arm implementer {}, part {}", field_of(cpuinfo, "CPU implementer"), part);
  }
  return std::string(trim(model));
}

// "on" or "off" for a file that holds a number; nothing if it is missing.
std::string switch_state(const std::string& path, bool zero_is_on = false) {
  const std::optional<double> value = leading_number(first_line(path));
  if (!value) return "";
  return (*value == 0) == zero_is_on ? "on" : "off";
}

void add_cpu(Environment& facts, const std::string& root) {
  const std::string cpuinfo = read_file(root + "/proc/cpuinfo").value_or("");
  const std::string folder = root + "/sys/devices/system/cpu/";
  const std::string online = first_line(folder + "online");
  const std::string allowed =
      field_of(read_file(root + "/proc/self/status").value_or(""), "Cpus_allowed_list");
  facts["cpu.model"] = cpu_model(cpuinfo);
  facts["cpu.simd"] = widest_simd(cpuinfo);
  facts["cpu.affinity"] = allowed;
  if (!online.empty()) facts["cpu.count"] = std::to_string(cpus_in(online).size());
  if (const auto cores = of_each_cpu(folder, online, "topology/thread_siblings_list").size()) {
    facts["cpu.cores"] = std::to_string(cores);
  }
  const auto governors = of_each_cpu(folder, allowed, "cpufreq/scaling_governor");
  facts["cpu.governor"] = join({governors.begin(), governors.end()}, ", ");
  facts["cpu.smt"] = switch_state(folder + "smt/active");
  const std::string intel_turbo = switch_state(folder + "intel_pstate/no_turbo", true);
  facts["cpu.turbo"] = intel_turbo.empty() ? switch_state(folder + "cpufreq/boost") : intel_turbo;
  if (cpuinfo.find(" hypervisor") != std::string::npos) facts["cpu.virtual"] = "yes";
}

void add_memory(Environment& facts, const std::string& root) {
  if (const auto total = kibibyte_field(root + "/proc/meminfo", "MemTotal")) {
    facts["memory.total"] = format_bytes(*total);
  }
  const std::string modes = first_line(root + "/sys/kernel/mm/transparent_hugepage/enabled");
  if (const std::size_t open = modes.find('['); open != std::string::npos) {
    facts["memory.huge_pages"] = modes.substr(open + 1, modes.find(']') - open - 1);
  }
  const CgroupLimits limits = cgroup_limits(root);
  if (limits.memory_bytes) facts["memory.limit"] = format_bytes(*limits.memory_bytes);
  if (limits.cpus) facts["cpu.quota"] = format_count(*limits.cpus);
}

void add_system(Environment& facts, const std::string& root) {
  utsname names{};
  uname(&names);
  facts["cpu.architecture"] = names.machine;
  facts["os.kernel"] = fmt::format("{} {}", names.sysname, names.release);
  facts["os.name"] = field_of(read_file(root + "/etc/os-release").value_or(""), "PRETTY_NAME");
  std::erase(facts["os.name"], '"');
  facts["os.aslr"] = switch_state(root + "/proc/sys/kernel/randomize_va_space");
}

void add_run(Environment& facts, const std::string& root) {
  const std::string load = first_line(root + "/proc/loadavg");
  facts["run.load_average"] = load.substr(0, load.find(' '));
  if (const auto bytes = available_memory_bytes(root)) {
    facts["run.available_memory"] = format_bytes(static_cast<double>(*bytes));
  }
  facts["run.time"] = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

}  // namespace

Environment machine_environment(const std::string& root) {
  Environment facts;
  add_cpu(facts, root);
  add_memory(facts, root);
  add_system(facts, root);
  add_run(facts, root);
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });

  std::map<std::string, std::string> variables;
  for (const char* name : speed_variable_names) {
    if (const char* value = std::getenv(name)) variables[name] = value;
  }
  facts.merge(speed_variables(variables));
  return facts;
}

Environment speed_variables(const std::map<std::string, std::string>& variables) {
  Environment recorded;
  for (const std::string name : speed_variable_names) {
    if (variables.contains(name)) recorded["env." + name] = variables.at(name);
  }
  return recorded;
}

std::optional<std::uint64_t> available_memory_bytes(const std::string& root) {
  std::vector<double> bounds;
  if (const auto bytes = kibibyte_field(root + "/proc/meminfo", "MemAvailable")) {
    bounds.push_back(*bytes);
  }
  if (const auto bytes = cgroup_limits(root).free_memory_bytes) bounds.push_back(*bytes);
  for (const auto& [resource, field] : {std::pair{RLIMIT_AS, "VmSize"}, {RLIMIT_DATA, "VmData"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const double used = kibibyte_field(root + "/proc/self/status", field).value_or(0);
    bounds.push_back(std::max(0.0, static_cast<double>(limit.rlim_cur) - used));
  }
  if (bounds.empty()) return std::nullopt;
  return static_cast<std::uint64_t>(*std::min_element(bounds.begin(), bounds.end()));
}

}  // namespace slowdiff
