// How a file's array meets a problem: the batch and strides that follow from its shape, and where it lies in a buffer.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/npy/convert.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::cli {

using npy::Shape;

// One file's array within its host buffer. Offsets count bytes from the buffer's start.
struct Placement {
  Shape shape;
  npy::Format format;
  size_t array_offset = 0;
  size_t pointer_offset = 0;  // The problem's index zero, which negative strides put after the array's start.
  size_t buffer_bytes = 0;
};

// In place, the two placements are in one buffer, as large as the larger needs.
struct Arrangement {
  Problem problem;
  Placement input;
  Placement output;
  Placement scales{};  // With quantize=.
};

// A problem as the user wrote it, before the file is known.
struct WrittenProblem {
  Problem problem;
  bool has_batch = false;
};

// The first option that gives a stride or a distance, or null.
const char* layout_option(const Problem& problem);

// A list of moduli is valid only with a batch that it divides. If the text leaves that to the file, 0 stands in.
WrittenProblem parse_for_file(const std::string& text);

// Whether its files have a last axis of limbs.
bool has_limbs(const Problem& problem);

// `axes` are the file's axes that SHAPE lists, not counting one of limbs. If it is empty they are the last ones.
Arrangement arrange(const WrittenProblem& written, const Shape& file_shape, const std::vector<int>& axes);

}  // namespace wingbeat::cli
