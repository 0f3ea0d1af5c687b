// What happens between a caller's array and the transform: conversion, a window, the caller's code, quantisation.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/common/scalar.hpp"
#include "engine/graph/sum.hpp"

namespace wingbeat::engine {

enum class Detector { none, magnitude, power };

// The option that names a side's code, which is also the name of its function.
inline std::string_view code_option(Side side) { return side == Side::input ? "load" : "store"; }

struct EndSteps {
  Side side = Side::input;
  Scalar real = Scalar::f32;  // What the steps compute in.
  bool has_buffer = true;     // Otherwise the code does its own accesses.
  std::shared_ptr<const std::string> code;
  bool code_takes_complex = false;
  int64_t window_values = 0;
  Detector detector = Detector::none;
  std::optional<Scalar> quantized;

  // The size of a scale group: neighbours along the last axis that share a peak. 0 if no step needs peaks.
  int64_t scale_group = 0;
  int64_t scale_groups_per_batch_step = 0;

  // The caller's numbering of the elements, as sums of the array's dimensions.
  std::vector<int64_t> shape;
  Sum row;
  std::vector<Sum> positions;
};

}  // namespace wingbeat::engine
