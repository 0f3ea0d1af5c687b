#include "engine/runtime/tables.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include "engine/common/error.hpp"
#include "engine/common/host_limits.hpp"
#include "engine/math/roots.hpp"
#include "engine/npy/dtype.hpp"
#include "engine/problem/fusion.hpp"
#include "engine/problem/precision.hpp"
#include "engine/runtime/bluestein_tables.hpp"
#include "include/wingbeat/emulated_float.hpp"

namespace wingbeat::engine {
namespace {

template <class Wide>
using Values = std::vector<std::complex<Wide>>;

template <class Wide>
Values<Wide> rader_filter(const Table& table) {
  Values<Wide> kernel(table.count);
  const std::vector<int32_t> order = generator_powers(static_cast<int32_t>(table.length));
  for (int64_t j = 0; j < table.count; ++j)
    kernel[j] = root_of_unity<Wide>(int64_t{table.sign} * order[(table.count - j) % table.count], table.length);
  Values<Wide> spectrum = host_dft(std::move(kernel));
  for (std::complex<Wide>& bin : spectrum) bin /= Wide(table.count);
  return in_stored_order(table, spectrum);
}

template <class Wide>
Values<Wide> values_of(const Table& table) {
  if (table.kind == Table::Kind::rader_filter) return rader_filter<Wide>(table);
  Values<Wide> values;
  values.reserve(table.entries());
  for (const int power : table.powers) {
    for (int64_t j = 0; j < table.count; ++j)
      values.push_back(root_of_unity<Wide>((table.step * j + table.start) * power * table.sign, table.length));
  }
  return values;
}

std::array<double, 2> limbs_of(long double value) { return two_limbs<double>(value); }
std::array<double, 2> limbs_of(double value) { return {value, 0}; }
std::array<double, 2> limbs_of(F64x2 value) { return {value.high, value.low}; }

uint16_t half_bits(double value) {
  uint16_t bits = 0;
  npy::write_scalar({npy::Dtype::Kind::floating, sizeof bits}, value == 0 ? 0 : value,
                    reinterpret_cast<std::byte*>(&bits));
  return bits;
}

template <class Wide, class Narrow>
void write_complex(const Table& table, std::byte* to, Narrow narrow) {
  if (is_bluesteins(table)) {
    return write_all(bluestein_values<Wide>(table), to, [&](const auto& value) {
      return std::array{narrow(value.re), narrow(value.im)};
    });
  }
  write_all(values_of<Wide>(table), to, [&](const std::complex<Wide>& value) {
    return std::array{narrow(value.real()), narrow(value.imag())};
  });
}

// The entries start from the same values as those of the hardware's format that is just wide enough.
void write_emulated(const Precision& precision, const Table& table, std::byte* to) {
  const auto to_format = [format = FloatFormat{precision.exponent_bits, precision.mantissa_bits}](auto value) {
    const auto [nearest, rest] = limbs_of(value);
    return format.round(nearest, rest);
  };
  if (precision.mantissa_bits < std::numeric_limits<float>::digits) return write_complex<double>(table, to, to_format);
  write_complex<long double>(table, to, to_format);
}

void write_window(const Problem& problem, const Schedule& schedule, const Table& table, std::byte* to) {
  const double scale = table.is_scaled ? static_cast<double>(problem.op->scale(problem) * schedule.gain) : 1;
  const std::vector<double>& values = *ends_of(problem).window->values;
  switch (real_of(problem)) {
    case Scalar::u32:
      return write_all(values, to, [](double value) { return static_cast<uint32_t>(static_cast<int64_t>(value)); });
    case Scalar::u64:
      return write_all(values, to, [](double value) { return static_cast<int64_t>(value); });
    case Scalar::f32:
      return write_all(values, to, [&](double value) { return static_cast<float>(value * scale); });
    case Scalar::f32x2:
      return write_all(values, to, two_limbs<float, double>);
    case Scalar::f64x2:
      return write_all(values, to, two_limbs<double, double>);
    default:
      return write_all(values, to, [](double value) { return value; });
  }
}

void write_roots(const Ring& ring, const Table& table, std::byte* to) {
  if (is_emulated(ring.precision)) return write_emulated(ring.precision, table, to);
  if (ring.compute == Scalar::f64x2) return write_complex<Quad>(table, to, two_limbs<double, Quad>);
  if (ring.compute == Scalar::f32x2)
    return write_complex<long double>(table, to, [](auto x) { return two_limbs<float>(static_cast<long double>(x)); });
  if (ring.compute == Scalar::f64)
    return write_complex<long double>(table, to, [](auto x) { return static_cast<double>(x); });
  if (ring.compute == Scalar::f32)
    return write_complex<double>(table, to, [](double x) { return static_cast<float>(x); });
  write_complex<double>(table, to, half_bits);
}

void write_table(const Problem& form, const Schedule& schedule, const Table& table, std::byte* to) {
  if (table.kind == Table::Kind::window) {
    write_window(form, schedule, table, to);
  } else if (table.kind == Table::Kind::rader_order) {
    write_all(generator_powers(static_cast<int32_t>(table.length)), to, std::identity{});
  } else if (schedule.ring.is_complex) {
    write_roots(schedule.ring, table, to);
  }
}

}  // namespace

void check_host_room(const Schedule& schedule, int64_t host_bytes) {
  // A filter's DFT keeps three arrays, of values wider than the ring's.
  const int64_t bin_bytes = 3 * (schedule.ring.field                   ? sizeof(uint64_t)
                                 : bytes_of(schedule.ring.compute) > 4 ? 32
                                                                       : 16);
  for (const auto& [table, byte] : schedule.tables) {
    const bool is_filter = table.kind == Table::Kind::bluestein_filter || table.kind == Table::Kind::rader_filter;
    const int64_t needed = schedule.table_bytes + (is_filter ? table.count * bin_bytes : 0);
    if (needed <= host_bytes) continue;
    fail(Fault::out_of_memory,
         "out of host memory: computing the tables takes {} bytes, and this process may use {}; use a length with "
         "smaller prime factors",
         needed, host_bytes);
  }
}

std::vector<std::byte> compute_tables(const Problem& form, const Schedule& schedule) {
  static const int64_t host_bytes = host_memory_bytes();
  check_host_room(schedule, host_bytes);
  std::vector<std::byte> bytes(schedule.table_bytes);
  form.op->write_tables(form, schedule, bytes.data());
  for (const auto& [table, byte] : schedule.tables) write_table(form, schedule, table, bytes.data() + byte);
  return bytes;
}

void fill_tables(Device& device, const Problem& form, const Schedule& schedule, std::byte* to) {
  const auto is_the_devices = [&](const PlacedTable& placed) {
    return is_made_on_device(device, schedule.ring, placed.table);
  };
  if (std::ranges::none_of(schedule.tables, is_the_devices)) return device.upload(to, compute_tables(form, schedule));
  // A complex ring has no tables of the operator's own.
  for (auto placed = schedule.tables.begin(); placed != schedule.tables.end(); ++placed) {
    if (is_the_devices(*placed) && make_on_device(device, schedule.ring, placed->table, to + placed->byte)) continue;
    if (is_the_devices(*placed)) check_host_room(schedule, host_memory_bytes());
    std::vector<std::byte> bytes((placed + 1 == schedule.tables.end() ? schedule.table_bytes : placed[1].byte) -
                                 placed->byte);
    write_table(form, schedule, placed->table, bytes.data());
    device.upload(to + placed->byte, bytes);
  }
}

}  // namespace wingbeat::engine
