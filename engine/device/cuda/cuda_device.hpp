#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/device/device.hpp"

namespace wingbeat::engine {

// Without an ordinal: the current context, else the first GPU's primary one.
std::shared_ptr<Device> open_cuda(std::optional<int> ordinal);

struct Gpu {
  std::string name;
  DeviceSpec spec;
};

// Makes no context.
Gpu describe_gpu(int ordinal);

}  // namespace wingbeat::engine
