// A file's whole numbers mean themselves modulo p. The library reduces any word, so these handle what no word holds.
#pragma once

#include <cstdint>

#include "tools/cli/arrangement.hpp"

namespace wingbeat::cli {

// The dtype of an operand's words, which are two's complement if the problem has the flag `sign_option`.
npy::Dtype word_dtype(const Problem& problem, npy::Dtype stored, const char* sign_option);

// A number that `word` can hold, and that equals `value` modulo `modulus`.
long double residue_of(long double value, uint64_t modulus, const npy::Dtype& word);

// Takes each of the input's elements by its row's modulus. It is empty where words are not residues: with no modulus,
// with load code, and for limbs.
npy::Wrap input_residues(const Arrangement& arrangement, const npy::Dtype& word);

}  // namespace wingbeat::cli
