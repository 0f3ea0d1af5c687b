// Which residues a number-theoretic transform's tables hold, as steps of codelets/field_tables.hpp.
#pragma once

#include <cstddef>
#include <vector>

#include "codelets/field_tables.hpp"
#include "engine/math/prime_field.hpp"
#include "engine/operators/ntt/definition.hpp"
#include "engine/schedule/schedule.hpp"

namespace wingbeat::engine {

struct FieldSteps {
  std::vector<Natural> given;  // The start of the scratch memory: about the square root of the table's length.
  int64_t scratch_residues = 0;
  std::vector<wb::field_tables::Work> works;
};

class ResidueTables {
 public:
  // Every entry is multiplied by `prescale`, and a convolution's scale also by `filter_divisor`.
  ResidueTables(const Problem& problem, size_t modulus, const PrimeField& prime, const Natural& prescale,
                const Natural& filter_divisor);

  FieldSteps steps(const Table& table) const;

 private:
  Natural root(const Table& table, int sign) const;
  Natural twist(const Table& table) const;
  Natural common_factor(const Table& table) const;
  template <class FactorOfBit>
  wb::field_tables::Products add_products(FieldSteps& steps, int64_t count, const Natural& first,
                                          FactorOfBit factor_of_bit) const;
  wb::field_tables::Products add_powers(FieldSteps& steps, int64_t count, const Natural& first,
                                        const Natural& ratio) const;
  void add_twiddles(const Table& table, FieldSteps& steps) const;
  void add_bins_by_positions(const Table& table, FieldSteps& steps) const;
  void add_unit_roots(const Table& table, FieldSteps& steps) const;
  void add_chirp(const Table& table, FieldSteps& steps) const;
  void add_dft(const Table& table, FieldSteps& steps) const;

  const Problem& problem_;
  const PrimeField& prime_;
  Natural prescale_;
  Natural scale_;
  std::vector<AxisRoots> axes_;
  std::vector<Natural> untwists_;
};

}  // namespace wingbeat::engine
