// The options that choose the arithmetic: compute=, accuracy=, widths= and instrument.
#pragma once

#include <string>

#include "engine/problem/options.hpp"
#include "engine/problem/problem.hpp"

namespace wingbeat::engine {

void read_precision(const Options& options, Problem& problem);
void validate_precision(const Problem& problem);
// For the operators that compute only in f32 and f64, and count nothing.
void check_hardware_arithmetic(const Problem& problem);
std::string precision_text(const Problem& problem);

// Such as "f32" or "e5m10".
std::string compute_name(const Problem& problem);

// The problem whose mapping this one takes. It is not instrumented, and one emulated format stands for all.
Problem mapping_twin(Problem problem);

// The hardware's arithmetic that an emulated float must agree with, if any: that which its format fits, or the data's
// own when one kernel serves every format.
Scalar imitated_arithmetic(const Problem& problem);

}  // namespace wingbeat::engine
