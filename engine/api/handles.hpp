// What the C ABI's opaque types hold.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/api/attributes.hpp"
#include "engine/runtime/plan.hpp"

struct wingbeat_problem {
  std::string written;  // Canonical text would forget which defaults were spelled out.
  wingbeat::engine::Problem value;
  wingbeat::engine::api::Attributes attributes;
  wingbeat::engine::api::Attributes input;
  wingbeat::engine::api::Attributes output;
};

struct wingbeat_options {
  std::optional<std::string> device;
  std::optional<std::string> mapping;
  std::optional<std::string> architecture;
};

struct wingbeat_plan {
  wingbeat::engine::Problem problem;
  wingbeat::engine::DeviceSpec spec;
  wingbeat::engine::ByteSpan input_span;
  wingbeat::engine::ByteSpan output_span;
  wingbeat::engine::api::Attributes attributes;
  std::optional<wingbeat::engine::Plan> loaded;  // Absent in a preview.

  // Filled on first request, since most plans are never asked.
  mutable std::mutex candidates_mutex;
  mutable std::vector<std::string> candidates;
  mutable std::vector<const char*> candidate_pointers;
};
