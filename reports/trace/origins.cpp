#include "reports/trace/origins.hpp"

#include <unordered_map>

#include "reports/trace/python_frames.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::string_view module_prefix = "nn.Module: ";

enum class Role : std::uint8_t { unknown, none, users_frame, module, backward, pytorch_op };

Role role_of(std::string_view name) {
  if (name.starts_with(module_prefix)) return Role::module;
  if (name.starts_with("aten::")) return Role::pytorch_op;
  // "AddmmBackward0", "autograd::engine::evaluate_function: AddmmBackward0"
  if (name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with("Backward") ||
      name.starts_with("autograd::engine::")) {
    return Role::backward;
  }
  return users_place(name) ? Role::users_frame : Role::none;
}

struct ContextHash {
  std::size_t operator()(const HostContext& context) const {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(&context), sizeof context});
  }
};

}  // namespace

class Origins::Builder {
 public:
  Builder(const Trace& trace, Origins& origins)
      : trace_(trace), origins_(origins), roles_(trace.names.size()) {
    id_of({});
  }

  Entry entry_of(const TraceEvent& event, std::uint32_t index) {
    if (!is_host_range(event.kind) && !is_api_call(event.kind)) return {};
    std::vector<Open>& stack = stacks_[event.track];
    while (!stack.empty() && stack.back().end_ns <= event.start_ns) stack.pop_back();
    Entry entry = stack.empty() ? Entry{} : stack.back().entry;
    if (is_api_call(event.kind)) return entry;

    HostContext context = origins_.contexts_[entry.context];
    Role& role = roles_[event.name];
    if (role == Role::unknown) role = role_of(trace_.names[event.name]);
    if (event.kind == EventKind::operation) {
      enter_operator(event, role, context);
      entry.call = index;
    } else if (role == Role::module) {
      context.outer_module = context.module;
      context.module = event.name;
    } else if (event.kind == EventKind::annotation) {
      context.range = event.name;
    } else if (role == Role::users_frame) {
      context.frame = event.name;
    }
    if (context != origins_.contexts_[entry.context]) entry.context = id_of(context);
    // Operators that add no node to the graph have the number of the next one that does.
    if (event.sequence != 0 && role != Role::backward) {
      forwards_of(event)[event.sequence] = entry.context;
    }
    stack.push_back({event.end_ns, entry});
    return entry;
  }

 private:
  struct Open {
    std::int64_t end_ns = 0;
    Entry entry;
  };
  using Forwards = std::unordered_map<std::uint32_t, std::uint32_t>;  // contexts by sequence number

  Forwards& forwards_of(const TraceEvent& event) {
    return forwards_[trace_.track(event.track).process];
  }

  void enter_operator(const TraceEvent& event, Role role, HostContext& context) {
    context.op = event.name;
    context.inputs = event.detail;
    if (role == Role::pytorch_op && context.called_op == 0) {
      context.called_op = event.name;
      context.called_inputs = event.detail;
    }
    if (role != Role::backward || event.sequence == 0) return;
    // An extension's forward pass is not recorded, so its number leads to some earlier operator.
    if (trace_.names[event.name].find("CppNode<") != std::string::npos) return;
    const Forwards& forwards = forwards_of(event);
    const auto found = forwards.find(event.sequence);
    if (found == forwards.end()) return;
    const HostContext& forward = origins_.contexts_[found->second];
    context.forward_op = forward.op;
    context.module = forward.module;
    context.outer_module = forward.outer_module;
    if (forward.frame != 0) context.frame = forward.frame;
  }

  std::uint32_t id_of(const HostContext& context) {
    const auto [entry, is_new] = ids_.try_emplace(context, origins_.contexts_.size());
    if (is_new) origins_.contexts_.push_back(context);
    return entry->second;
  }

  const Trace& trace_;
  Origins& origins_;
  std::vector<Role> roles_;                                      // by name
  std::unordered_map<std::uint32_t, std::vector<Open>> stacks_;  // by track
  std::unordered_map<std::string_view, Forwards> forwards_;      // by process
  std::unordered_map<HostContext, std::uint32_t, ContextHash> ids_;
};

Origins::Origins(const Trace& trace) {
  Builder builder(trace, *this);
  entries_.reserve(trace.events.size());
  for (const TraceEvent& event : trace.events) {
    entries_.push_back(builder.entry_of(event, static_cast<std::uint32_t>(entries_.size())));
  }
}

Origin origin_of(const HostContext& context, const Trace& trace) {
  const auto name = [&](std::uint32_t id) { return id == 0 ? std::string() : trace.names[id]; };
  const auto module = [&](std::uint32_t id) { return replaced(name(id), module_prefix, ""); };
  const OperatorInputs inputs = trace.inputs(context.inputs);
  return {.op = name(context.op),
          .shapes = std::string(inputs.shapes),
          .types = std::string(inputs.types),
          .forward_op = name(context.forward_op),
          .range = context.op == 0 ? name(context.range) : "",
          .module = join({module(context.outer_module), module(context.module)}, "/"),
          .source = users_place(name(context.frame))};
}

}  // namespace slowdiff
