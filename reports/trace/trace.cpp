#include "reports/trace/trace.hpp"

#include <algorithm>
#include <charconv>

#include "reports/model/trace_names.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_names = 250'000;
constexpr std::size_t most_name_bytes = 64 << 20;
static_assert(most_names < 1 << 20, "TraceEvent::track must hold every id");
static_assert(sizeof(TraceEvent) == 40);

constexpr char track_separator = '\n';
constexpr std::size_t longest_inputs = 200;

}  // namespace

NameTable::NameTable() {
  for (const std::string_view name : {other_names, idle_outside_ranges, idle_with_work_queued}) {
    id(name);
  }
}

std::uint32_t NameTable::id(std::string_view text) {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  if (texts_.size() >= most_names || bytes_ + text.size() > most_name_bytes) return overflow;
  const auto next = static_cast<std::uint32_t>(texts_.size());
  bytes_ += text.size();
  ids_.emplace(texts_.emplace_back(text), next);
  return next;
}

std::uint32_t Trace::track_id(std::string_view process, std::string_view thread) {
  std::string key(process);
  key += track_separator;
  key += thread;
  return tracks_.id(key);
}

Track Trace::track(std::uint32_t id) const {
  const std::string_view key = tracks_[id];
  const auto separator = key.find(track_separator);
  return {key.substr(0, separator), key.substr(separator + 1)};
}

std::uint32_t Trace::inputs_id(OperatorInputs inputs) {
  // Scalars have no shape, and many operators take a dozen.
  std::string key = replaced(inputs.shapes.substr(0, 2 * longest_inputs), ", []", "");
  if (key.starts_with("[[], ")) key.erase(1, 4);
  if (key == "[]" || key == "[[]]") key.clear();
  if (key.size() > longest_inputs) key.replace(longest_inputs, key.npos, "…");
  key += track_separator;
  key += inputs.types.substr(0, longest_inputs);
  key += track_separator;
  key += inputs.strides.substr(0, longest_inputs);
  return inputs_.id(key);
}

OperatorInputs Trace::inputs(std::uint32_t id) const {
  if (id == NameTable::overflow) return {};
  const std::vector<std::string_view> parts = split(inputs_[id], track_separator);
  return parts.size() == 3 ? OperatorInputs{parts[0], parts[1], parts[2]} : OperatorInputs{};
}

std::uint32_t Trace::kernel_detail_id(const KernelDetail& detail) {
  if (const auto found = kernel_detail_ids_.find(detail); found != kernel_detail_ids_.end()) {
    return found->second;
  }
  if (kernel_details.size() >= most_names) return 0;
  kernel_details.push_back(detail);
  return kernel_detail_ids_[detail] = static_cast<std::uint32_t>(kernel_details.size() - 1);
}

void Trace::name_range(std::string_view text, TraceEvent& range) {
  constexpr std::string_view sequence = ", seq = ", sizes = ", sizes = ";
  // XLA's are as "Thunk:#name=jit(f)/dot,hlo_op_id=7#", with numbers that differ between runs.
  if (const auto at = text.find(":#"); at != text.npos && text.ends_with('#')) {
    text.remove_prefix(text.find('=', at) + 1);
    text = text.substr(0, text.find_first_of(",#"));
  }
  const std::size_t end = std::min(text.find(sequence), text.find(", op_id = "));
  range.name = names.id(text.substr(0, end));
  range.kind = end == text.npos ? EventKind::annotation : EventKind::operation;
  if (text.starts_with(step_prefix)) range.kind = EventKind::step;
  if (range.kind != EventKind::operation) return;
  text.remove_prefix(end);
  if (text.starts_with(sequence)) {
    const auto read = std::from_chars(text.begin() + sequence.size(), text.end(), range.sequence);
    range.sequence += read.ec == std::errc{};
  }
  if (const auto at = text.find(sizes); at != text.npos) {
    text.remove_prefix(at + sizes.size());
    range.detail = inputs_id({text.substr(0, text.find(", input_op_ids"))});
  }
}

}  // namespace slowdiff
