#include "app/device_code/code_changes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "app/device_code/device_code.hpp"
#include "app/device_code/kernel_sources.hpp"
#include "app/device_code/nvidia_tools.hpp"
#include "reports/compare/match.hpp"
#include "reports/findings/causes/kernel_code.hpp"
#include "reports/import/kernel_resources.hpp"
#include "reports/import/sass_listing.hpp"
#include "reports/model/tools.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using PairsOfCubins = std::vector<KernelPair*>;
using SideOfPair = const KernelCode* KernelPair::*;

// One side of some pairs, which all lie in one cubin. nvdisasm starts at once.
class Disassembly {
 public:
  Disassembly(CubinExtractor& extractor, const PairsOfCubins& pairs, SideOfPair side)
      : run_("nvdisasm",
             {"-c", "-gi", "-ndf", "-fun", indices_of(pairs, side),
              extractor.path_of((pairs.front()->*side)->cubin)},
             extractor.folder()) {}

  void read() {
    SassListing listing(kernel_frame_in);
    run_.for_each_line([&](std::string_view line) { listing.read_line(line); });
    functions_ = std::move(listing).finish();
  }

  CodeByLine code_of(const KernelCode& kernel) const {
    CodeByLine code;
    for (const auto& [name, index] : kernel.functions) {
      const auto function = functions_.find(name);
      if (function == functions_.end()) throw InputError("nvdisasm did not list " + name);
      for (const auto& [line, tally] : function->second) code[line].add(tally);
    }
    return code;
  }

 private:
  static std::string indices_of(const PairsOfCubins& pairs, SideOfPair side) {
    std::set<std::string> indices;
    for (const KernelPair* pair : pairs) {
      for (const auto& [name, index] : (pair->*side)->functions)
        indices.insert(std::to_string(index));
    }
    return join({indices.begin(), indices.end()}, ",");
  }

  NvidiaToolRun run_;
  std::map<std::string, CodeByLine> functions_;
};

void describe_pair(KernelPair& pair, const std::array<CodeByLine, 2>& code,
                   KernelSources* sources) {
  for (CodeChange& change :
       kernel_code_changes(kernel_name_of(pair.head->symbol), code[0], code[1], pair.time)) {
    change.finding.with("architecture", pair.head->architecture);
    if (sources != nullptr)
      sources->quote(change, code, {pair.base->cubin.file, pair.head->cubin.file});
    pair.findings.push_back(std::move(change.finding));
  }
  const auto has_lines = [](const CodeByLine& side) {
    return std::ranges::any_of(side, [](const auto& line) { return line.first.place.line > 0; });
  };
  if (pair.findings.empty()) {
    pair.note = "its machine code differs only in order, registers or operands";
  } else if (!has_lines(code[1])) {
    pair.note = "it has no line table, so no line is named; compile with -lineinfo";
  }
}

}  // namespace

void find_code_changes(std::vector<KernelPair>& pairs, bool may_be_quoted) {
  std::map<std::pair<CubinPlace, CubinPlace>, PairsOfCubins> by_cubins;
  for (KernelPair& pair : pairs) {
    if (!pair.is_same()) by_cubins[{pair.head->cubin, pair.base->cubin}].push_back(&pair);
  }
  if (by_cubins.empty()) return;
  std::array<CubinExtractor, 2> extractors;
  KernelSources sources;
  for (const auto& [cubins, changed] : by_cubins) {
    try {
      Disassembly base(extractors[0], changed, &KernelPair::base);
      Disassembly head(extractors[1], changed, &KernelPair::head);
      base.read();
      head.read();
      for (KernelPair* pair : changed) {
        describe_pair(*pair, {base.code_of(*pair->base), head.code_of(*pair->head)},
                      may_be_quoted ? &sources : nullptr);
      }
    } catch (const InputError& error) {
      for (KernelPair* pair : changed) {
        if (pair->findings.empty())
          pair->note = std::string("its machine code changed, but was not read: ") + error.what();
      }
    }
  }
}

void add_code_changes(const Report& base, Report& head, bool may_be_quoted) {
  if (!tool_of(base).reads_device_code || !tool_of(head).reads_device_code) return;
  std::vector<KernelPair> pairs;
  std::vector<Case*> heads;
  for (const auto& [before, after] : match_cases(base, head)) {
    if (before == nullptr || after == nullptr || !before->code || !after->code) continue;
    pairs.push_back({before->code.get(), after->code.get()});
    heads.push_back(&head.cases[after - head.cases.data()]);
  }
  find_code_changes(pairs, may_be_quoted);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    heads[i]->code_changes[heads[i]->id] = std::move(pairs[i].findings);
    if (!pairs[i].note.empty()) heads[i]->unavailable["code"] = pairs[i].note;
  }
}

}  // namespace slowdiff
