// All of a plan that is a pure function of the problem and the DeviceSpec. Making one needs no GPU.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/common/device_spec.hpp"
#include "engine/common/kernel_source.hpp"
#include "engine/plan/geometry.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

enum class MappingOrigin { model, explicit_text };

struct Blueprint {
  Problem problem;  // As the caller wrote it.
  std::string mapping;
  MappingOrigin origin = MappingOrigin::model;
  std::string reason;
  double predicted_seconds = 0;
  int64_t workspace_bytes = 0;
  Schedule schedule;
  Geometry geometry;
  std::vector<KernelSource> kernels;  // One for each launch.
};

// An empty `mapping` leaves the choice to the cost model.
Blueprint make_blueprint(const Problem& problem, const DeviceSpec& spec, std::string_view mapping = {});

// Launches, passes, tables and workspace, for people to read.
std::string describe(const Blueprint& blueprint);

// Legal mappings, the model's favourite first.
std::vector<std::string> candidate_mappings(const Problem& problem, const DeviceSpec& spec);

}  // namespace wingbeat::engine
