// The contents of a number-theoretic transform's tables.
#pragma once

#include <cstddef>
#include <vector>

#include "codelets/field_tables.hpp"
#include "engine/math/prime_field.hpp"
#include "engine/operators/ntt/table_steps.hpp"

namespace wingbeat::engine {

// One modulus in the form that the codelets' multipliers take it, and its residues as their factors.
class FieldConstants {
 public:
  // `stored` is the caller's type.
  FieldConstants(const Field& field, Scalar stored, const Natural& modulus);

  // The field's own, which open a copy of the tables.
  void write_constants(std::byte* to) const;
  void write_factor(const Natural& residue, std::byte* table, int64_t entry = 0) const;

  const wb::field_tables::FactorForm& form() const { return form_; }
  const PrimeField& prime() const { return prime_; }
  // What each residue must have been multiplied by: the word's range, for a reduction that divides by it.
  const Natural& prescale() const { return prescale_; }
  // What the product of two plain residues comes divided by.
  Natural product_divisor() const;

 private:
  std::vector<Natural> multiplier_constants() const;
  void write_reduction(std::byte* to) const;
  std::byte* write_word(const Natural& word, std::byte* to) const;

  const Field& field_;
  Scalar stored_;
  PrimeField prime_;
  wb::field_tables::FactorForm form_;
  Natural prescale_;
};

// One modulus's copy of a schedule's tables.
class FieldTables : public FieldConstants {
 public:
  FieldTables(const Problem& problem, const Field& field, size_t modulus);
  FieldTables(const FieldTables&) = delete;
  FieldTables& operator=(const FieldTables&) = delete;

  void write(const Table& table, std::byte* to) const;

  // For a GPU to do the same, with words of up to 64 bits.
  FieldSteps steps(const Table& table) const { return residues_.steps(table); }

 private:
  ResidueTables residues_;
};

// Fills each modulus's copy of the schedule's tables.
void write_field_tables(const Problem& problem, const Schedule& schedule, std::byte* to);

}  // namespace wingbeat::engine
