#include "tools/cli/arrangement.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "engine/files/refuse.hpp"
#include "engine/npy/npy.hpp"

namespace wingbeat::cli {
namespace {

using Indices = std::vector<size_t>;

constexpr int64_t kLimbs = std::tuple_size_v<Limbs>;

bool contains(const Indices& indices, size_t index) { return std::count(indices.begin(), indices.end(), index) > 0; }

Shape pick(const Shape& values, const Indices& indices) {
  Shape picked(indices.size());
  std::transform(indices.begin(), indices.end(), picked.begin(), [&](size_t index) { return values[index]; });
  return picked;
}

Placement flat_placement(const Layout& layout, const Shape& shape, int64_t lowest_byte) {
  const auto array_offset = static_cast<size_t>(layout.first_byte - lowest_byte);
  return {shape,
          {npy::stored_dtype(layout.type_name, layout.is_complex), npy::packed_strides(shape)},
          array_offset,
          static_cast<size_t>(-lowest_byte),
          array_offset + static_cast<size_t>(npy::element_count(shape)) * layout.element_bytes};
}

// The scales are packed in the order of the batch and then SHAPE, which `order` gives as dimensions of their file.
Placement scales_placement(const Shape& shape, const Indices& order) {
  return {shape,
          {npy::Dtype{}, npy::packed_strides(shape, order)},
          0,
          0,
          static_cast<size_t>(npy::element_count(shape)) * sizeof(float)};
}

// Each file starts at its side's lowest byte. In place, what the input file has beyond the output is kept.
Arrangement arrange_flat(const Problem& problem, const Shape& file_shape) {
  const Layout in = problem.input();
  const Layout out = problem.output();
  if (static_cast<size_t>(npy::element_count(file_shape)) < in.bytes / in.element_bytes) {
    files::refuse("with explicit strides the input is a flat buffer: these reach over {} elements, and the file has {}",
                  in.bytes / in.element_bytes, npy::element_count(file_shape));
  }
  const bool shared = problem.is_in_place();
  const int64_t lowest = std::min(in.first_byte, out.first_byte);
  const Placement input = flat_placement(in, file_shape, shared ? lowest : in.first_byte);
  const int64_t input_end = lowest + static_cast<int64_t>(input.buffer_bytes);
  const size_t bytes = shared ? std::max(out.bytes, static_cast<size_t>(input_end - out.first_byte)) : out.bytes;
  const Shape output_shape{static_cast<int64_t>(bytes / out.element_bytes)};
  return {problem, input, flat_placement(out, output_shape, shared ? lowest : out.first_byte),
          problem.has_option("quantize")
              ? scales_placement({static_cast<int64_t>(problem.scales().bytes / sizeof(float))}, {0})
              : Placement{}};
}

Indices resolve_axes(const std::vector<int>& given, size_t rank, const Shape& file_shape) {
  const auto dimensions = static_cast<int>(file_shape.size());
  if (file_shape.size() < rank) {
    files::refuse("the problem has {} axes, and the file's shape {} has fewer", rank, npy::shape_text(file_shape));
  }
  if (!given.empty() && given.size() != rank) {
    files::refuse("--axes lists {}, and the problem's shape has {}: give one for each", given.size(), rank);
  }
  Indices axes;
  for (size_t index = 0; index < rank; ++index) {
    const int axis = given.empty() ? static_cast<int>(index) - static_cast<int>(rank) : given[index];
    if (axis < -dimensions || axis >= dimensions) {
      files::refuse("--axes names axis {}, which the file's shape {} does not have", axis, npy::shape_text(file_shape));
    }
    const auto resolved = static_cast<size_t>((axis + dimensions) % dimensions);
    if (contains(axes, resolved)) files::refuse("--axes names axis {} twice", resolved);
    axes.push_back(resolved);
  }
  return axes;
}

// A single count matches any axes with that product.
void check_batch(const Problem& problem, Shape file_batch) {
  Shape given = problem.batch();
  std::erase(given, 1);
  std::erase(file_batch, 1);
  const bool single = given.size() <= 1 || file_batch.size() <= 1;
  if (single ? npy::element_count(given) != npy::element_count(file_batch) : given != file_batch) {
    files::refuse(
        "batch={} does not match the file, whose other axes hold {} transform(s) in the shape {}: leave batch= out",
        fmt::join(problem.batch(), "x"), npy::element_count(file_batch), npy::shape_text(file_batch));
  }
}

// Moduli take turns along the last batch axis. A file whose shape suggests another would get wrong residues.
void check_axis_of_moduli(const Problem& problem, Shape file_batch) {
  const int64_t count = std::ssize(problem.moduli());
  std::erase(file_batch, 1);
  if (count < 2 || file_batch.size() < 2 || npy::element_count(file_batch) == 0) return;
  const bool has_exact = std::ranges::count(file_batch, count) > 0;
  const auto fits = [&](int64_t length) { return has_exact ? length == count : length % count == 0; };
  if (std::ranges::find_if(file_batch, fits) == file_batch.end() - 1) return;
  files::refuse(
      "the file's batch axes {} leave open along which the {} moduli vary: make that axis the last of them, and "
      "write batch={} to confirm it",
      npy::shape_text(file_batch), count, fmt::join(file_batch, "x"));
}

// The file's dimensions in the order that the buffers nest them. Neighbouring batch dimensions are one batch axis.
struct Nesting {
  Indices order;
  Shape batch;
  Indices batch_dimensions;  // The innermost one of each batch axis.
};

Nesting nest(const Indices& order, const Indices& axes, const Shape& shape) {
  Nesting nesting{order, {}, {}};
  bool merges = false;
  for (const size_t dimension : order) {
    if (contains(axes, dimension)) {
      merges = false;
    } else if (shape[dimension] != 1) {
      if (!merges) nesting.batch.push_back(1);
      nesting.batch.back() *= shape[dimension];
      nesting.batch_dimensions.resize(nesting.batch.size());
      nesting.batch_dimensions.back() = dimension;
      merges = true;
    }
  }
  return nesting;
}

// In place, a real row grows into a longer complex one, so it must be innermost and have room after it.
bool rows_change_size(const Problem& problem) {
  return problem.is_in_place() && problem.input().is_complex != problem.output().is_complex;
}

// The file's own order wherever strides can express it. Otherwise the conversion moves the batch outermost.
Nesting choose_nesting(const Problem& problem, const Indices& axes, const Indices& others, const Shape& shape) {
  Indices order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  Nesting direct = nest(order, axes, shape);
  if (direct.batch.size() <= WINGBEAT_MAX_RANK && !(rows_change_size(problem) && axes.back() != order.back())) {
    return direct;
  }
  order = others;
  order.insert(order.end(), axes.begin(), axes.end());
  return nest(order, axes, shape);
}

Placement shaped_placement(const Problem& problem, const Layout& layout, Shape shape, const Indices& axes,
                           const Indices& order) {
  for (size_t axis = 0; axis < axes.size(); ++axis) shape[axes[axis]] = layout.shape[axis];
  Shape room = shape;
  if (rows_change_size(problem) && !layout.is_complex) room[axes.back()] = 2 * (shape[axes.back()] / 2 + 1);
  const npy::Format format{npy::stored_dtype(layout.type_name, layout.is_complex), npy::packed_strides(room, order)};
  return {shape, format, 0, 0, static_cast<size_t>(npy::element_count(room)) * layout.element_bytes};
}

std::string layout_options(char side, const Shape& strides, const Indices& axes, const Nesting& nesting) {
  std::string text = fmt::format(" {}stride={}", side, fmt::join(pick(strides, axes), ","));
  if (nesting.batch.empty()) return text;
  return text + fmt::format(" {}dist={}", side, fmt::join(pick(strides, nesting.batch_dimensions), ","));
}

Arrangement arrange_shaped(const WrittenProblem& written, const Shape& file_shape, const Indices& axes) {
  const Problem& problem = written.problem;
  const Shape needed = problem.input().shape;
  if (pick(file_shape, axes) != needed) {
    files::refuse(
        "the problem takes an input of shape {}, and the file's shape {} has {} on axes {}: change SHAPE or --axes",
        npy::shape_text(needed), npy::shape_text(file_shape), npy::shape_text(pick(file_shape, axes)),
        fmt::join(axes, ","));
  }
  Indices others;
  for (size_t dimension = 0; dimension < file_shape.size(); ++dimension) {
    if (!contains(axes, dimension)) others.push_back(dimension);
  }
  (written.has_batch ? check_batch : check_axis_of_moduli)(problem, pick(file_shape, others));
  const Nesting nesting = choose_nesting(problem, axes, others, file_shape);
  const Placement input = shaped_placement(problem, problem.input(), file_shape, axes, nesting.order);
  const Placement output = shaped_placement(problem, problem.output(), file_shape, axes, nesting.order);
  const std::string options =
      fmt::format("batch={}", fmt::join(nesting.batch.empty() ? Shape{1} : nesting.batch, "x")) +
      layout_options('i', input.format.strides, axes, nesting) +
      layout_options('o', output.format.strides, axes, nesting);
  if (!problem.has_option("quantize")) return {problem.with(options), input, output};
  Shape scales = output.shape;
  scales[axes.back()] = problem.scales().shape.back();
  others.insert(others.end(), axes.begin(), axes.end());
  return {problem.with(options), input, output, scales_placement(scales, others)};
}

Arrangement arrange_elements(const WrittenProblem& written, const Shape& shape, const std::vector<int>& axes) {
  const char* const option = layout_option(written.problem);
  if (option == nullptr)
    return arrange_shaped(written, shape, resolve_axes(axes, written.problem.shape().size(), shape));
  if (!axes.empty()) files::refuse("--axes sets the strides itself: leave out either it or {}=", option);
  return arrange_flat(written.problem, shape);
}

void add_limb_axis(Placement& placement) {
  for (int64_t& stride : placement.format.strides) stride *= kLimbs;
  placement.format.strides.push_back(1);
  placement.shape.push_back(kLimbs);
}

// Several fields lie one after another in a buffer, and along the first axis of its file.
void add_field_axis(Placement& placement, int64_t fields) {
  if (fields == 1) return;
  placement.shape.insert(placement.shape.begin(), fields);
  placement.format.strides.insert(placement.format.strides.begin(),
                                  static_cast<int64_t>(placement.buffer_bytes / placement.format.dtype.bytes()));
  placement.buffer_bytes *= fields;
}

Arrangement arrange_fields(const WrittenProblem& written, Shape shape, const std::vector<int>& axes) {
  const int64_t fields = written.problem.input_fields();
  if (fields > 1 && (shape.empty() || shape[0] != fields)) {
    files::refuse("the {} input fields lie along the file's first axis, and its shape is {}: stack them", fields,
                  npy::shape_text(shape));
  }
  if (fields > 1) shape.erase(shape.begin());
  Arrangement arrangement = arrange_elements(written, shape, axes);
  if (has_limbs(written.problem)) add_limb_axis(arrangement.input);
  if (written.problem.output().type_name == "u256") add_limb_axis(arrangement.output);
  add_field_axis(arrangement.input, fields);
  add_field_axis(arrangement.output, written.problem.output_fields());
  return arrangement;
}

std::optional<Problem> with_empty_batch(const std::string& text) {
  try {
    return Problem(text + " batch=0");
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

const char* layout_option(const Problem& problem) {
  for (const char* option : {"istride", "ostride", "idist", "odist"}) {
    if (problem.has_option(option)) return option;
  }
  return nullptr;
}

WrittenProblem parse_for_file(const std::string& text) {
  try {
    const Problem problem(text);
    return {problem, problem.has_option("batch")};
  } catch (const Error&) {
    const std::optional<Problem> open = with_empty_batch(text);
    if (!open || layout_option(*open) != nullptr) throw;
    return {*open, false};
  }
}

bool has_limbs(const Problem& problem) { return problem.type_name() == "u256"; }

Arrangement arrange(const WrittenProblem& written, const Shape& file_shape, const std::vector<int>& axes) {
  if (written.problem.input().type_name == "none" || written.problem.output().type_name == "none") {
    files::refuse("itype=none and otype=none leave no array for a file: name a type, or call the library");
  }
  if (!has_limbs(written.problem)) return arrange_fields(written, file_shape, axes);
  if (file_shape.empty() || file_shape.back() != kLimbs) {
    files::refuse("u256 takes a last axis of {} uint64 limbs, low first, and the file's shape is {}: split each value",
                  kLimbs, npy::shape_text(file_shape));
  }
  try {
    return arrange_fields(written, Shape(file_shape.begin(), file_shape.end() - 1), axes);
  } catch (const files::Refusal& refusal) {
    files::refuse("not counting the file's last axis, of limbs, {}", refusal.what());
  }
}

}  // namespace wingbeat::cli
