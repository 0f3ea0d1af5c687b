// A configuration in the engine's terms: its workload as problem text, and its design point as a list of passes, which
// is all that the backends differ in.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cuntt/butterfly_config.hpp"
#include "cuntt/ntt.hpp"
#include "engine/common/device_spec.hpp"
#include "engine/common/error.hpp"
#include "engine/mapping/mapping.hpp"

namespace cuntt::detail {

// The checks and the exceptions that all of the cuButterfly API shares.
namespace engine = wingbeat::engine;
using engine::reject;

inline constexpr uint32_t kMaxLogN = 30;
inline constexpr const char* kUnknownName = "unknown";

// `name` is what the enum's name function gave for the field.
inline void require_known(std::string_view field, std::string_view name) {
  if (name == kUnknownName) reject("{} holds a number that is none of its enum's values", field);
}

inline void require_range(std::string_view field, uint64_t value, uint64_t least, uint64_t most) {
  if (value < least || value > most) reject("{} is {}, and must be from {} to {}", field, value, least, most);
}

// Turns the engine's one exception into those that the API promises.
template <class Body>
decltype(auto) with_standard_errors(const Body& body) {
  try {
    return body();
  } catch (const engine::Error& error) {
    if (error.fault() == engine::Fault::bad_request) throw std::invalid_argument(error.what());
    throw std::runtime_error(error.what());
  }
}

// These types are narrowed after every stage.
inline bool is_narrow(ButterflyPrecision precision) {
  return precision == ButterflyPrecision::Fp16 || precision == ButterflyPrecision::Bf16;
}

// These check the workload's fields, and fill in those that follow from others.
std::string problem_text(ButterflyConfig& config);
std::string problem_text(PlanConfig& config);

// The in-place scaling that turns an unnormalised inverse into the configuration's.
std::string scaling_text(const ButterflyConfig& config);

void check_matrices(const std::vector<ButterflyMatrix2x2>& matrices, uint32_t log_n);
void check_modulus(uint64_t modulus, uint32_t log_n);
void check_reduced(const std::vector<uint64_t>& values, uint64_t modulus);

struct Pass {
  engine::Formula stages;
  bool copies_in = false;  // The tile is staged in shared memory on its way.
  bool copies_out = false;
  bool uses_cufftdx = false;   // In place of the stages, with the block's threads shared equally among the columns.
  bool shares_launch = false;  // With the pass before it.
  engine::PassOptions options;
  engine::LaunchOptions launch;

  // Appends `count` radix-2 stages, `unit` at a time. Shuffles join up to `warp_stages` of them in a row.
  void add_stages(uint32_t count, uint32_t unit, uint32_t warp_stages = 0);
  int64_t length() const { return engine::length_of(stages); }
};

struct Design {
  std::vector<Pass> passes;
  bool runs_backwards = false;
  engine::Arithmetic arithmetic = engine::Arithmetic::unspecified;
  engine::Cross cross = engine::Cross::folded;
  engine::Multiply multiply = engine::Multiply::four;

  std::string mapping_text() const;
};

// The radix-2 stages in one unit. Auto becomes Radix8.
uint32_t resolve_unit(ComputeUnit& unit);

// Zero becomes `usual`. Either way the result is checked to lie from 1 to `most`.
uint32_t resolve_count(std::string_view field, uint32_t& value, uint32_t usual, uint32_t most);

// Gives the pass its threads, and enough lines that each thread has a unit.
void fill_block(Pass& pass, uint32_t threads);

// `local` on neighbouring elements, then a launch for each stage that is left.
std::vector<Pass> staged_passes(const Pass& local, uint32_t log_n, uint32_t threads, bool reverses_bits);

struct Pipeline {
  uint32_t log_n = 0;
  uint32_t unit = 1;
  uint32_t warps = 0;
  StageHandoff handoff = StageHandoff::NamedBarrier;
  int element_bytes = 0;
};

// One pass if the buffers between the teams fit a block, else several. It fills in a zero `stage_space`.
std::vector<Pass> pipeline_passes(const Pipeline& pipeline, uint32_t& stage_space, const engine::DeviceSpec& spec);

// These check the physical fields, and fill in those that are left to the plan. The workload is already resolved.
Design design_of(ButterflyConfig& config, const engine::DeviceSpec& spec);
Design design_of(PlanConfig& config, const engine::DeviceSpec& spec);

}  // namespace cuntt::detail
