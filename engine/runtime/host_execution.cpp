#include "engine/runtime/host_execution.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "engine/common/collect.hpp"
#include "engine/common/error.hpp"

namespace wingbeat::engine {
namespace {

// Device memory that lasts as long as this does. Pointers, here and on the host, address index zero.
class Staging {
 public:
  explicit Staging(Device& device) : device_(device) {}

  // Null for an empty span.
  std::byte* room_for(const ByteSpan& span) {
    if (span.size == 0) return nullptr;
    const int64_t before = -aligned_span(span).first;
    return memory_.emplace_back(device_.allocate(before + span.first + span.size)).get() + before;
  }

  std::byte* copy_of(const void* host, const ByteSpan& span) {
    std::byte* const copy = room_for(span);
    if (copy != nullptr)
      device_.upload(copy + span.first, {static_cast<const std::byte*>(host) + span.first, size_of(span)});
    return copy;
  }

  // Arrays of one span that lie in one another's gaps share a copy, or else each would bring back the others' old
  // values.
  std::vector<std::byte*> copies_of(const std::vector<std::byte*>& hosts, const ByteSpan& span) {
    std::map<std::byte*, std::byte*> copies;
    for (std::byte* const host : hosts) copies[host] = nullptr;
    for (auto first = copies.begin(); first != copies.end();) {
      auto last = first;
      while (std::next(last) != copies.end() && std::next(last)->first - last->first < span.size) ++last;
      std::byte* const start = first->first;
      std::byte* const copy = copy_of(start, {span.first, span.size + (last->first - start)});
      for (++last; first != last; ++first) first->second = copy + (first->first - start);
    }
    return collect(hosts, [&](std::byte* host) { return copies.at(host); });
  }

  void copy_back(void* host, const void* copy, const ByteSpan& span) const {
    if (host == nullptr || span.size == 0) return;
    device_.download({static_cast<std::byte*>(host) + span.first, size_of(span)},
                     static_cast<const std::byte*>(copy) + span.first);
  }

  void copy_back_if_changed(std::span<std::byte> host, const void* copy) const {
    std::vector<std::byte> after(host.size());
    copy_back(after.data(), copy, {0, std::ssize(after)});
    if (!std::ranges::equal(after, host)) std::ranges::copy(after, host.begin());
  }

 private:
  static size_t size_of(const ByteSpan& span) { return static_cast<size_t>(span.size); }

  Device& device_;
  std::vector<DeviceMemory> memory_;
};

// The device's buffers are apart whatever the host's are, so the plan's own checks would not see these mistakes.
void check_host_placement(const OperandSpans& spans, const Operands& host) {
  if (spans.is_in_place) {
    if (host.input != host.output)
      reject("an inplace problem takes one array: pass the same pointer as input and output");
  } else if (overlap(region_of(host.input, spans.input, true, false),
                     region_of(host.output, spans.output, false, true))) {
    reject("the input and the output overlap: pass separate arrays, or add inplace to the problem");
  }
}

}  // namespace

DeviceMemory prepared_filters(const Plan& preparer, const void* filters_on_device, void* stream) {
  Device& device = preparer.device();
  const auto workspace_bytes = static_cast<size_t>(preparer.blueprint().workspace_bytes);
  const DeviceMemory workspace = workspace_bytes > 0 ? device.allocate(workspace_bytes) : nullptr;
  DeviceMemory prepared = device.allocate(byte_span(preparer.blueprint().problem, Side::output).size);
  preparer.execute(filters_on_device, prepared.get(), workspace.get(), workspace_bytes, stream);
  device.synchronise(stream);
  return prepared;
}

DeviceMemory prepared_from_host(const Plan& preparer, std::span<const std::byte> filters) {
  const DeviceMemory on_device = preparer.device().allocate(filters.size());
  preparer.device().upload(on_device.get(), filters);
  return prepared_filters(preparer, on_device.get(), nullptr);
}

void execute_on_host(const Plan& plan, const Operands& host, const Plan* preparer) {
  const OperandSpans& spans = plan.spans();
  check_host_placement(spans, host);
  if (has_several_fields(plan.blueprint().problem)) check_fields(host, spans, 0);
  const DeviceMemory prepared = preparer == nullptr
                                    ? nullptr
                                    : prepared_from_host(*preparer, {static_cast<const std::byte*>(host.filter),
                                                                     static_cast<size_t>(spans.given_filter.size)});
  Staging staging(plan.device());
  const CodeArguments given = host.arguments != nullptr ? *host.arguments : CodeArguments{};
  CodeArguments arguments = given;
  for (std::span<std::byte>& array : arguments.arrays)
    array = {staging.copy_of(array.data(), {0, std::ssize(array)}), array.size()};
  const auto host_field = [&](Side side, int field) {
    return field > 0             ? host.fields->at(side).at(field)
           : side == Side::input ? const_cast<void*>(host.input)
                                 : host.output;
  };
  FieldPointers fields;
  for (int field = 0; field < spans.field_count(Side::input); ++field)
    fields.at(Side::input).at(field) = staging.copy_of(host_field(Side::input, field), input_array_span(spans));
  std::byte* const input = fields.at(Side::input)[0];
  std::vector<std::byte*> outputs(spans.field_count(Side::output), input);
  for (int field = 0; !spans.is_in_place && field < std::ssize(outputs); ++field) {
    outputs[field] = spans.output.has_gaps ? static_cast<std::byte*>(host_field(Side::output, field))
                                           : staging.room_for(spans.output);
  }
  if (!spans.is_in_place && spans.output.has_gaps) outputs = staging.copies_of(outputs, spans.output);
  std::ranges::copy(outputs, fields.at(Side::output).begin());
  const Operands staged{.input = input,
                        .output = fields.at(Side::output)[0],
                        .workspace = staging.room_for({0, plan.blueprint().workspace_bytes}),
                        .workspace_bytes = static_cast<size_t>(plan.blueprint().workspace_bytes),
                        .filter = prepared ? prepared.get() : staging.copy_of(host.filter, spans.filter),
                        .statistics = staging.room_for(spans.statistics),
                        .scales = staging.room_for(spans.scales),
                        .arguments = &arguments,
                        .fields = &fields};
  plan.execute(staged, nullptr);
  plan.device().synchronise(nullptr);
  for (size_t i = 0; i < given.arrays.size(); ++i)
    staging.copy_back_if_changed(given.arrays.at(i), arguments.arrays.at(i).data());
  staging.copy_back(host.scales, staged.scales, spans.scales);
  staging.copy_back(host.statistics, staged.statistics, spans.statistics);
  for (int field = 0; field < spans.field_count(Side::output); ++field)
    staging.copy_back(host_field(Side::output, field), fields.at(Side::output).at(field), spans.output);
}

}  // namespace wingbeat::engine
