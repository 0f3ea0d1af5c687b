#include "engine/runtime/filters.hpp"

namespace wingbeat::engine {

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

}  // namespace wingbeat::engine
