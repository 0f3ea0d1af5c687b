#include "engine/distributed/request.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>
#include <sstream>

#include "engine/common/error.hpp"

namespace wingbeat::engine::distributed {
namespace {

constexpr std::array kWidths{16, 24, 32, 40, 48};
constexpr int kMostChunks = 64;
// Kernels hold a coordinate in 32 bits, and may look a little past the last one.
constexpr int64_t kLongestAxis = int64_t{1} << 30;

double norm_power_of(std::string_view norm, bool is_inverse) {
  if (norm == "ortho") return 0.5;
  return norm == (is_inverse ? "backward" : "forward") ? 1 : 0;
}

// Canonical text is words with one space between them, and spells out no default.
void read_options(Transform& transform) {
  std::istringstream words(transform.text);
  std::string word;
  std::string norm = "backward";
  for (words >> word >> word >> word; words >> word;) {
    const std::string name = word.substr(0, word.find('='));
    const std::string value = word.substr(std::min(word.size(), name.size() + 1));
    if (name == "norm") {
      norm = value;
    } else if (name == "scale") {
      std::from_chars(value.data(), value.data() + value.size(), transform.scale);
    } else if (name.ends_with("stride") || name.ends_with("dist")) {
      reject("a distributed problem takes no '{}', since each rank has its own layout: give strides in its box", name);
    } else if (name != "batch" && name != "inverse" && name != "inplace") {
      reject("a distributed problem takes no '{}': its options are batch, inverse, inplace, norm and scale", name);
    }
  }
  transform.norm_power = norm_power_of(norm, transform.is_inverse);
}

}  // namespace

Axes Transform::axes() const {
  Axes needed;
  for (int axis = first_axis(); axis < kAxes; ++axis) needed[axis] = shape[axis] > 1 || (is_real && axis == kLastAxis);
  return needed;
}

Box Transform::whole(Axes done) const {
  Box box{.upper = shape};
  if (is_real && is_complex(done)) box.upper[kLastAxis] = shape[kLastAxis] / 2 + 1;
  return box;
}

Transform transform_of(const wingbeat_problem* problem) {
  const auto text = [&](wingbeat_problem_attribute attribute) {
    return std::string(detail::result_of<const char*>(wingbeat_problem_get_text, problem, attribute));
  };
  const auto integer = [&](wingbeat_problem_attribute attribute) {
    return detail::result_of<int64_t>(wingbeat_problem_get_integer, problem, attribute);
  };
  const std::string name = text(WINGBEAT_PROBLEM_OPERATOR);
  const auto shape = detail::list_of<int64_t>(wingbeat_problem_get_list, problem, WINGBEAT_PROBLEM_SHAPE);
  const int64_t count = integer(WINGBEAT_PROBLEM_TRANSFORM_COUNT);
  Transform transform{.text = text(WINGBEAT_PROBLEM_TEXT),
                      .type = text(WINGBEAT_PROBLEM_TYPE),
                      .real_bytes = text(WINGBEAT_PROBLEM_TYPE) == "f64" ? 8 : 4,
                      .rank = static_cast<int>(shape.size()),
                      .shape = {1, 1, 1, 1},
                      .is_empty = count == 0,
                      .is_real = name == "rfft",
                      .is_inverse = integer(WINGBEAT_PROBLEM_INVERSE) != 0,
                      .is_in_place = integer(WINGBEAT_PROBLEM_IN_PLACE) != 0};
  if (name != "fft" && name != "rfft") reject("{} cannot be distributed: use fft or rfft", name);
  if (transform.type != "f32" && transform.type != "f64") {
    reject("{} cannot be distributed: use f32 or f64", transform.type);
  }
  if (transform.rank != 2 && transform.rank != 3) {
    reject("a distributed transform has two or three axes, and '{}' has {}", transform.text, transform.rank);
  }
  read_options(transform);
  std::copy(shape.begin(), shape.end(), transform.shape.begin() + transform.first_axis());
  transform.shape[transform.batch_axis()] = std::max<int64_t>(count, 1);
  if (count > kLongestAxis) reject("a distributed batch holds at most 2^30 transforms, not {}: split it", count);
  return transform;
}

void check_settings(const Settings& settings, const Transform& transform) {
  const auto is_finite_from = [](double least, double value) { return value >= least && std::isfinite(value); };
  if (settings.transport != "mpi" && settings.transport != "gpu-mpi" && settings.transport != "nccl") {
    reject("'{}' is not a transport: use mpi, gpu-mpi or nccl", settings.transport);
  }
  if (settings.decomposition != "auto" && settings.decomposition != "slabs" && settings.decomposition != "pencils") {
    reject("'{}' is not a decomposition: use auto, slabs or pencils", settings.decomposition);
  }
  if (settings.bits != 0 && std::find(kWidths.begin(), kWidths.end(), settings.bits) == kWidths.end()) {
    reject("values cannot be compressed to {} bits: use 16, 24, 32, 40 or 48, or 0 for no compression", settings.bits);
  }
  if (settings.bits >= 8 * transform.real_bytes) {
    reject("{} bits a value would not make {} smaller: use 16 or 24, or 0 for no compression", settings.bits,
           transform.type);
  }
  if (!is_finite_from(0, settings.tolerance)) {
    reject("a tolerance of {} is no relative error: give one such as 1e-8, or 0 for none", settings.tolerance);
  }
  if (settings.bits != 0 && settings.tolerance != 0) reject("both compression and a tolerance are given: choose one");
  if (settings.chunks < 0 || settings.chunks > kMostChunks) {
    reject("there cannot be {} chunks: use 1 to {}, or 0 for the default", settings.chunks, kMostChunks);
  }
  if (!is_finite_from(1, settings.link.bytes_per_second) || !is_finite_from(0, settings.link.message_seconds)) {
    reject("a link cannot move {} bytes a second with {} seconds a message: give figures such as 25e9 and 2e-6",
           settings.link.bytes_per_second, settings.link.message_seconds);
  }
}

std::string to_text(const Settings& settings) {
  return fmt::format("transport={} decomposition={} transposed={} compression={} tolerance={} chunks={} link={},{}",
                     settings.transport, settings.decomposition, settings.is_transposed, settings.bits,
                     settings.tolerance, settings.chunks, settings.link.bytes_per_second,
                     settings.link.message_seconds);
}

// Each of a group's 16 reals is off by at most 2^(1-bits) of the largest. A half spectrum weighs its bins up to twice
// as much as the whole does.
double error_bound(const Transform& transform, int bits, size_t exchanges) {
  if (bits == 0) return 0;
  const double each = std::ldexp(std::sqrt(wb::route::kGroupReals), 1 - bits);
  return std::expm1(static_cast<double>(exchanges) *
                    std::log1p(each * (transform.is_real ? std::numbers::sqrt2 : 1.0)));
}

int bits_for(const Transform& transform, const Settings& settings, size_t exchanges) {
  if (exchanges == 0) return 0;
  if (settings.tolerance == 0) return settings.bits;
  for (const int bits : kWidths) {
    if (bits < 8 * transform.real_bytes && error_bound(transform, bits, exchanges) <= settings.tolerance) return bits;
  }
  return 0;
}

}  // namespace wingbeat::engine::distributed
