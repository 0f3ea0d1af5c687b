#include <algorithm>
#include <cstdint>
#include <span>

#include "engine/api/handles.hpp"
#include "engine/problem/geometry.hpp"

using namespace wingbeat::engine;
using namespace wingbeat::engine::api;

namespace {

const Plan& loaded(const wingbeat_plan* plan) {
  if (!required(plan, "plan")->loaded) reject("a preview cannot be executed: make the plan with wingbeat_plan_create");
  return *plan->loaded;
}

// One that is not bound stays zero.
struct Bindings {
  wingbeat_binding input{};
  wingbeat_binding output{};
  wingbeat_binding workspace{};
};

std::byte* address_of(const wingbeat_binding& binding) {
  return static_cast<std::byte*>(const_cast<void*>(binding.pointer));
}

wingbeat_binding& slot_for(Bindings& operands, wingbeat_operand operand) {
  if (operand == WINGBEAT_INPUT) return operands.input;
  if (operand == WINGBEAT_OUTPUT) return operands.output;
  if (operand == WINGBEAT_WORKSPACE) return operands.workspace;
  reject("this plan has no operand {}: bind WINGBEAT_INPUT, WINGBEAT_OUTPUT and WINGBEAT_WORKSPACE", operand);
}

void check_room(const wingbeat_binding& binding, ByteSpan span, std::string_view name) {
  if (span.size == 0) return;
  if (binding.pointer == nullptr) reject("the {} is NULL or not bound: pass an array of {} bytes", name, span.size);
  if (binding.bytes < static_cast<size_t>(span.size)) {
    reject("the {} has {} bytes, and the problem needs {}", name, binding.bytes, span.size);
  }
}

Bindings operands_of(const wingbeat_plan& plan, const wingbeat_binding* bindings, size_t count) {
  Bindings operands;
  for (const wingbeat_binding& binding : std::span(count > 0 ? required(bindings, "bindings") : bindings, count)) {
    wingbeat_binding& slot = slot_for(operands, binding.operand);
    if (slot.operand != 0) reject("operand {} is bound twice: bind it once", binding.operand);
    slot = binding;
  }
  check_room(operands.input, plan.input_span, "input");
  check_room(operands.output, plan.output_span, "output");
  return operands;
}

// The device buffers are apart whatever the host's are, so the plan's own checks would not see these mistakes.
void check_host_placement(const wingbeat_plan& plan, const Bindings& host) {
  const auto input = reinterpret_cast<intptr_t>(host.input.pointer);
  const auto output = reinterpret_cast<intptr_t>(host.output.pointer);
  if (plan.problem.in_place) {
    if (input != output) reject("an inplace problem takes one array: pass the same pointer as input and output");
    return;
  }
  const int64_t gap = (output + plan.output_span.first) - (input + plan.input_span.first);
  if (gap < plan.input_span.size && -gap < plan.output_span.size) {
    reject("the input and the output overlap: pass separate arrays, or add inplace to the problem");
  }
}

bool output_has_gaps(const wingbeat_plan& plan) {
  int64_t bytes = element_bytes(plan.problem, Side::output);
  for (const Dimension& dimension : dimensions_of(plan.problem, Side::output)) bytes *= dimension.extent;
  return bytes < plan.output_span.size;
}

ByteSpan hull(ByteSpan a, ByteSpan b) {
  const int64_t first = std::min(a.first, b.first);
  return {first, std::max(a.first + a.size, b.first + b.size) - first};
}

std::span<std::byte> host_bytes(const wingbeat_binding& binding, ByteSpan span) {
  return {address_of(binding) + span.first, static_cast<size_t>(span.size)};
}

// Device memory for a span, with index zero aligned for wide accesses.
class Staging {
 public:
  Staging(Device& device, ByteSpan span)
      : lead_((kAlignment - 1 - span.first) / kAlignment * kAlignment),
        memory_(device.allocate(static_cast<size_t>(lead_ + span.first + span.size))) {}
  std::byte* origin() const { return memory_.get() + lead_; }

 private:
  static constexpr int64_t kAlignment = 256;
  int64_t lead_;
  DeviceMemory memory_;
};

void transform_host_arrays(const wingbeat_plan& handle, const Plan& plan, const Bindings& host) {
  Device& device = plan.device();
  const bool in_place = handle.problem.in_place;
  const ByteSpan uploaded = in_place ? hull(handle.input_span, handle.output_span) : handle.input_span;
  const Staging input(device, uploaded);
  const Staging output = in_place ? input : Staging(device, handle.output_span);
  const auto workspace_bytes = static_cast<size_t>(plan.blueprint().workspace_bytes);
  const DeviceMemory workspace = workspace_bytes > 0 ? device.allocate(workspace_bytes) : nullptr;

  const std::span<std::byte> result = host_bytes(host.output, handle.output_span);
  std::byte* const device_result = output.origin() + handle.output_span.first;
  device.upload(input.origin() + uploaded.first, host_bytes(host.input, uploaded));
  if (!in_place && output_has_gaps(handle)) device.upload(device_result, result);
  plan.execute(input.origin(), output.origin(), workspace.get(), workspace_bytes, nullptr);
  device.synchronise(nullptr);
  device.download(result, device_result);
}

}  // namespace

wingbeat_status wingbeat_execute(const wingbeat_plan* plan, const void* input, void* output, void* workspace,
                                 size_t workspace_bytes, wingbeat_stream stream) {
  return guarded([&] { loaded(plan).execute(input, output, workspace, workspace_bytes, stream); });
}

wingbeat_status wingbeat_execute_bound(const wingbeat_plan* plan, const wingbeat_binding* bindings, size_t count,
                                       wingbeat_stream stream) {
  return guarded([&] {
    const Plan& executable = loaded(plan);
    const auto [input, output, workspace] = operands_of(*plan, bindings, count);
    executable.execute(input.pointer, address_of(output), address_of(workspace), workspace.bytes, stream);
  });
}

wingbeat_status wingbeat_execute_host(const wingbeat_plan* plan, const wingbeat_binding* bindings, size_t count) {
  return guarded([&] {
    const Plan& executable = loaded(plan);
    const Bindings host = operands_of(*plan, bindings, count);
    if (host.workspace.operand != 0) reject("executing on host arrays provides its own workspace: do not bind one");
    if (plan->output_span.size == 0) return;
    check_host_placement(*plan, host);
    transform_host_arrays(*plan, executable, host);
  });
}
