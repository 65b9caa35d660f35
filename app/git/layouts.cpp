#include "app/git/layouts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "probes/environment/elf_file.hpp"
#include "probes/process/clock.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// Or as long as a pair takes. Slower links would leave too few pairs.
constexpr double longest_link_seconds = 0.5;
constexpr double link_timeout_seconds = 600;

}  // namespace

std::string Layouts::Program::next() const {
  return folder + "/" + link.name;
}

Layouts::Layouts(const Checkout& base, const Checkout& head)
    : scratch_{base.scratch("layouts"), head.scratch("layouts")},
      openings_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  add_programs(base, 0);
  add_programs(head, 1);
}

void Layouts::add_programs(const Checkout& checkout, int side) {
  std::map<std::string, Link> links;
  for (const std::string& path : checkout.programs()) links[path].output = path;
  for (const Link& link : checkout.links()) links[link.output] = link;
  for (const auto& [path, link] : links) {
    programs_.push_back({link, fmt::format("{}/{}", scratch_[side], programs_.size()), side});
    const std::string folder = std::filesystem::path(path).parent_path();
    watched_folders_[inotify_add_watch(openings_.get(), folder.c_str(), IN_OPEN)] = folder;
  }
}

bool Layouts::differ_between_sides(const std::vector<Program*>& programs) {
  std::array<std::set<std::string>, 2> code;
  for (const Program* program : programs)
    code[program->side].insert(ElfFile(program->link.output).checksum());
  return code[0] != code[1];
}

std::vector<Layouts::Program*> Layouts::take_opened() {
  std::set<std::string> paths;
  std::array<char, 65536> events;
  for (ssize_t size = 0; (size = read(openings_.get(), events.data(), events.size())) > 0;) {
    inotify_event event{};
    for (const char* at = events.data(); at < events.data() + size;
         at += sizeof event + event.len) {
      std::memcpy(&event, at, sizeof event);
      if (event.len > 0) paths.insert(watched_folders_[event.wd] + "/" + (at + sizeof event));
    }
  }
  std::vector<Program*> opened;
  for (Program& program : programs_) {
    if (paths.contains(program.link.output)) opened.push_back(&program);
  }
  return opened;
}

void Layouts::before_round(const std::string& id) {
  const auto use = uses_.find(id);
  if (use == uses_.end()) {
    take_opened();
    round_start_ = monotonic_seconds();
    return;
  }
  auto& [programs, why_fixed] = use->second;
  if (!link_all(programs, true, link_timeout_seconds) ||
      !std::ranges::all_of(programs, [](Program* one) { return install(*one); })) {
    why_fixed =
        programs[0]->link.is_by_go() ? "other layouts need Go 1.23" : "linking it again failed";
    after_last_round();
    if (!differ_between_sides(std::exchange(programs, {}))) why_fixed.clear();
  }
}

void Layouts::after_round(const std::string& id) {
  if (uses_.contains(id)) return;
  const double seconds = std::max(longest_link_seconds, monotonic_seconds() - round_start_);
  Use& use = uses_[id];
  std::vector<Program*> fixed;
  for (Program* program : take_opened())
    (program->link.argv.empty() ? fixed : use.programs).push_back(program);
  std::string why = why_not_reproduced(use.programs, seconds);
  if (!why.empty()) std::ranges::copy(std::exchange(use.programs, {}), std::back_inserter(fixed));
  if (!differ_between_sides(fixed)) return;
  use.why_fixed = !why.empty() ? why
                               : fmt::format("no linker wrote {} as it is, as after `strip`",
                                             file_name(fixed.back()->link.output));
}

// A link that gives the very bytes that ran has all its inputs, and nothing edited its output.
std::string Layouts::why_not_reproduced(const std::vector<Program*>& programs, double seconds) {
  if (programs.empty()) return "";
  const double start = monotonic_seconds();
  if (!link_all(programs, false, seconds)) {
    return monotonic_seconds() - start >= seconds ? "it takes too long to link"
                                                  : "linking it again failed, as it does with LTO";
  }
  for (Program* program : programs) {
    program->is_reproduced =
        program->is_reproduced || program->link.is_reproduced_in(program->next());
    if (!program->is_reproduced)
      return "linking " + file_name(program->link.output) +
             " again gives other bytes, as after `strip`";
  }
  return make_pads() ? "" : "the assembler is missing, or older than binutils 2.36";
}

bool Layouts::make_pads() {
  constexpr std::size_t count = 32, most_bytes = 256;
  // Cold code comes first in a program, so its pad moves main too. "R" keeps a section that nothing
  // refers to.
  constexpr std::array<std::array<const char*, 2>, 5> sections{
      {{"text.unlikely", "ax"}, {"text", "ax"}, {"rodata", "a"}, {"data", "aw"}, {"bss", "aw"}}};
  // Each section takes each size once, so that all offsets in a cache line are equally likely.
  std::array<std::vector<std::size_t>, sections.size()> sizes;
  for (std::vector<std::size_t>& own : sizes) {
    for (std::size_t i = 0; i < count; ++i) own.push_back(1 + i * most_bytes / count + i % 8);
    std::ranges::shuffle(own, random_);
  }
  while (pads_.size() < count) {
    const std::string stem = fmt::format("{}/pad{}", scratch_[0], pads_.size());
    std::ofstream source(stem + ".s");
    for (std::size_t i = 0; i < sections.size(); ++i) {
      source << fmt::format(".section .{}.pad,\"{}R\"\n.zero {}\n", sections[i][0], sections[i][1],
                            sizes[i][pads_.size()]);
    }
    source.close();
    Child assembler({.argv = {"as", "--noexecstack", stem + ".s", "-o", stem + ".o"},
                     .streams = Streams::keep_both});
    const auto status = assembler.wait(link_timeout_seconds);
    if (!status || !status->ok()) return false;
    pads_.push_back(stem + ".o");
  }
  return true;
}

bool Layouts::link_all(const std::vector<Program*>& programs, bool with_pads, double seconds) {
  const double end = monotonic_seconds() + seconds;
  const auto random_below = [&](std::size_t limit) { return random_() % limit; };
  std::deque<Child> linkers;
  for (const Program* program : programs) {
    std::error_code ignored;
    std::filesystem::create_directories(program->folder, ignored);
    linkers.emplace_back(with_pads ? program->link.again(program->next(), pads_, random_below)
                                   : program->link.again(program->next()));
  }
  return std::ranges::all_of(linkers, [&](Child& linker) {
    const auto status = linker.wait(std::max(0.0, end - monotonic_seconds()));
    return status && status->ok();
  });
}

// With the old file's times, so that a command that also builds finds nothing to do.
bool Layouts::install(Program& program) {
  const char* output = program.link.output.c_str();
  struct stat old{};
  if (stat(output, &old) != 0) return false;
  program.is_replaced = program.is_replaced || link(output, program.built().c_str()) == 0;
  const std::array times{old.st_atim, old.st_mtim};
  return program.is_replaced && utimensat(AT_FDCWD, program.next().c_str(), times.data(), 0) == 0 &&
         rename(program.next().c_str(), output) == 0;
}

void Layouts::after_last_round() {
  for (Program& program : programs_) {
    if (!std::exchange(program.is_replaced, false)) continue;
    std::error_code ignored;
    std::filesystem::rename(program.built(), program.link.output, ignored);
    std::filesystem::remove(program.built(), ignored);
  }
}

std::string Layouts::why_fixed(const std::string& id) const {
  const auto use = uses_.find(id);
  return use != uses_.end() ? use->second.why_fixed : "";
}

}  // namespace slowdiff
