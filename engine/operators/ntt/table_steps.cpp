#include "engine/operators/ntt/table_steps.hpp"

#include <utility>

#include "engine/math/roots.hpp"
#include "engine/operators/convolve/definition.hpp"
#include "engine/operators/ntt/stages.hpp"
#include "engine/problem/fusion.hpp"

namespace wingbeat::engine {

using wb::field_tables::Products;
using wb::field_tables::Work;

ResidueTables::ResidueTables(const Problem& problem, size_t modulus, const PrimeField& prime, const Natural& prescale,
                             const Natural& filter_divisor)
    : problem_(problem), prime_(prime), prescale_(prescale), scale_(ntt_scale(problem, modulus)) {
  if (convolves(problem)) scale_ = prime.multiply(scale_, filter_divisor);
  for (size_t axis = 0; axis < problem.axes.size(); ++axis) {
    const Natural& twist = axes_.emplace_back(axis_roots(problem, modulus, axis)).twist;
    untwists_.push_back(problem.inverse || convolution_of(problem) || ends_of(problem).between ? prime.inverse(twist)
                                                                                               : twist);
  }
}

FieldSteps ResidueTables::steps(const Table& table) const {
  FieldSteps steps;
  if (table.kind == Table::Kind::roots) add_twiddles(table, steps);
  if (table.kind == Table::Kind::unit_roots) add_unit_roots(table, steps);
  if (table.kind == Table::Kind::bins_by_positions) add_bins_by_positions(table, steps);
  if (steps.works.empty()) add_chirp(table, steps);
  if (table.kind == Table::Kind::bluestein_filter) add_dft(table, steps);
  steps.scratch_residues += std::ssize(steps.given);
  Work& last = steps.works.back();
  last.entries = table.entries();
  last.to = -1;
  table.give_digits_to(last);
  return steps;
}

Natural ResidueTables::root(const Table& table, int sign) const {
  return table_root(problem_, prime_, axes_[table.axis].root, table, sign);
}

Natural ResidueTables::twist(const Table& table) const {
  return prime_.power(table.sign < 0 ? axes_[table.axis].twist : untwists_[table.axis], table.twist_power);
}

Natural ResidueTables::common_factor(const Table& table) const {
  return table.is_scaled ? prime_.multiply(scale_, prescale_) : prescale_;
}

// `factor_of_bit` is asked for 1, 2, 4, ... in turn.
template <class FactorOfBit>
Products ResidueTables::add_products(FieldSteps& steps, int64_t count, const Natural& first,
                                     FactorOfBit factor_of_bit) const {
  std::vector<Natural>& given = steps.given;
  const Products products{std::ssize(given), ceil_log2(count) / 2};
  const auto add_table = [&](const Natural& opening, int64_t first_bit, int64_t end_bit) {
    const size_t start = given.size();
    given.push_back(opening);
    for (int64_t bit = first_bit; bit < end_bit; bit *= 2) {
      const Natural factor = factor_of_bit(bit);
      for (int64_t j = 0; j < bit / first_bit; ++j) given.push_back(prime_.multiply(given[start + j], factor));
    }
  };
  add_table(1, 1, int64_t{1} << products.low_bits);
  add_table(first, int64_t{1} << products.low_bits, count);
  return products;
}

Products ResidueTables::add_powers(FieldSteps& steps, int64_t count, const Natural& first, const Natural& ratio) const {
  return add_products(steps, count, first, [&, next = ratio](int64_t /*bit*/) mutable {
    return std::exchange(next, prime_.multiply(next, next));
  });
}

void ResidueTables::add_twiddles(const Table& table, FieldSteps& steps) const {
  const Natural w = root(table, table.sign);
  // Each bit of a reversed index stands for a power of its own.
  const Products columns = table.reversed_count == 0
                               ? add_powers(steps, table.count, twist(table), prime_.power(w, table.step))
                               : add_products(steps, table.count, twist(table), [&](int64_t bit) {
                                   return prime_.power(w, table.reversed_count / (2 * bit * table.step));
                                 });
  const std::vector<Natural> factors = std::exchange(steps.given, {});
  std::vector<Natural> row(factors.size(), common_factor(table));
  std::fill_n(row.begin(), int64_t{1} << columns.low_bits, 1);
  for (const int power : table.powers) {
    for (size_t j = 0; power > 0 && j < row.size(); ++j) row[j] = prime_.multiply(row[j], factors[j]);
    steps.given.insert(steps.given.end(), row.begin(), row.end());
  }
  steps.works.push_back(
      {.step = Work::Step::products, .count = table.count, .roots = columns, .row_gap = std::ssize(row)});
}

void ResidueTables::add_bins_by_positions(const Table& table, FieldSteps& steps) const {
  steps.works.push_back(
      {.step = Work::Step::bins_by_positions,
       .count = table.count,
       .roots = add_powers(steps, table.length, 1, root(table, table.sign)),
       .weights = add_powers(steps, table.count / (table.bins * table.step), common_factor(table), twist(table)),
       .done = table.bins,
       .radix = table.step,
       .reverses_bins = table.reversed_count > 0});
}

void ResidueTables::add_unit_roots(const Table& table, FieldSteps& steps) const {
  const int64_t order = table.length;
  const Natural w = root(table, table.sign);
  std::vector<Natural>& values = steps.given;
  values.resize(table.count, prescale_);
  for (int64_t k = 1; k < order; ++k) values[k] = prime_.multiply(values[k - 1], w);
  steps.works.push_back({.step = Work::Step::reorder, .count = table.count});
  if (table.count == order) return;
  const Natural half = prime_.inverse(2);
  for (int64_t k = 0; k < order; ++k) {
    const Natural& opposite = values[(order - k) % order];
    values[order + k] = prime_.multiply(prime_.add(values[k], opposite), half);
    values[2 * order + k] = prime_.multiply(prime_.subtract(values[k], opposite), half);
  }
}

// w^(j^2 / 2), twisted, or for a filter the opposite chirp over `count`. The order is odd, so halving an exponent is
// multiplying it by (order + 1) / 2.
void ResidueTables::add_chirp(const Table& table, FieldSteps& steps) const {
  const bool is_filter = table.kind == Table::Kind::bluestein_filter;
  const Natural half_root = prime_.power(root(table, is_filter ? -table.sign : table.sign), (table.length + 1) / 2);
  const Natural first = is_filter ? prime_.multiply(prime_.inverse(table.count), prescale_) : prescale_;
  steps.works.push_back({.step = is_filter ? Work::Step::wrapped_chirp : Work::Step::chirp,
                         .entries = table.count,
                         .length = table.length,
                         .count = table.count,
                         .roots = add_powers(steps, table.length, 1, half_root),
                         .weights = add_powers(steps, table.length, first, is_filter ? 1 : twist(table))});
}

void ResidueTables::add_dft(const Table& table, FieldSteps& steps) const {
  const int64_t count = table.count;
  const Products roots = add_powers(steps, count, 1, prime_.default_root(count));
  const int64_t all_roots = std::ssize(steps.given);
  int64_t values = all_roots + count;
  int64_t spare = values + count;
  steps.scratch_residues = 3 * count;
  steps.works.back().to = values;
  const auto add = [&](Work::Step step, int64_t to) -> Work& {
    return steps.works.emplace_back(
        Work{.step = step, .entries = count, .count = count, .from = values, .to = to, .all_roots = all_roots});
  };
  add(Work::Step::products, all_roots).roots = roots;
  int64_t done = 1;
  for (const int64_t radix : stockham_radices(count)) {
    Work& step = add(Work::Step::stockham, spare);
    step.radix = radix;
    step.done = std::exchange(done, done * radix);
    std::swap(values, spare);
  }
  add(Work::Step::reorder, -1);
}

}  // namespace wingbeat::engine
