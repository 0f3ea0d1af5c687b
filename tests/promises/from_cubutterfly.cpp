// A program written from 1.0's page on the cuButterfly API, whose structs and enums cross into the library.
#include <cuntt/butterfly.hpp>
#include <cuntt/ntt.hpp>
#include <stdexcept>

#include "expect.h"

namespace {

void select_automatically() {
  cuntt::ButterflyConfig config;
  config.op = cuntt::ButterflyOperator::Fft;
  config.log_n = 4;
  config.auto_select = true;
  const cuntt::ButterflyPlan plan(config);
  std::vector<cuntt::Complex32> output;
  EXPECT(plan.execute(std::vector<cuntt::Complex32>(16, {1, 2}), output).kernel_ms > 0);
  EXPECT(is_near(output[0].real, 16) && is_near(output[0].imag, 32) && is_near(output[5].real, 0));
  EXPECT(plan.selection().automatic && plan.data_size() == 128 && plan.problem() == "fft 16 f32");
}

void name_a_design_point() {
  cuntt::ButterflyConfig config;
  config.op = cuntt::ButterflyOperator::Fft;
  config.precision = cuntt::ButterflyPrecision::Fp64;
  config.log_n = 6;
  config.batch = 2;
  config.inverse = true;
  config.backend = cuntt::ButterflyBackend::OnlineReorder;
  config.local_stages = 3;
  config.compute_unit = cuntt::ComputeUnit::Radix8;
  config.complex_multiply = cuntt::ComplexMultiply::Gauss3;
  config.fft_core = cuntt::FftCore::ThreadDft8;
  const cuntt::ButterflyPlan plan(config);
  std::vector<cuntt::Complex64> input(128, {0, 0});
  std::vector<cuntt::Complex64> output;
  input[64 + 16] = {64, 0};  // Bin 16 of the second row, whose inverse is i^j.
  plan.execute(input, output);
  EXPECT(is_near(output[1].imag, 0) && is_near(output[65].imag, 1) && is_near(output[126].real, -1));
  EXPECT(plan.config().fft_core == cuntt::FftCore::ThreadDft8 && plan.config().local_stages == 3);
  EXPECT(plan.selection().confidence == "explicit" && plan.mapping().find("multiply=gauss") != std::string::npos);
}

void apply_matrices() {
  cuntt::ButterflyConfig config;
  config.op = cuntt::ButterflyOperator::Structured2x2;
  config.log_n = 2;
  config.stage_matrices = {{1, 0, -1, 2}};
  config.backend = cuntt::ButterflyBackend::TemporalTile;
  std::vector<float> values{1, 2, 3, 4};
  std::vector<float> output;
  cuntt::ButterflyPlan(config).execute(values, output);
  cuntt::reference_structured_2x2(values, config.stage_matrices);
  EXPECT(output == std::vector<float>{1, 3, 5, 7} && values == output);
}

void transform_residues() {
  cuntt::PlanConfig config;
  config.log_n = 2;
  config.modulus = 17;
  config.word_bits = 32;
  config.backend = cuntt::Backend::Hybrid2D;
  config.modular_multiply = cuntt::ModularMultiply::Barrett;
  config.output_order = cuntt::OutputOrder::BitReversed;
  std::vector<std::uint64_t> output;
  cuntt::Plan(config).execute({0, 1, 2, 3}, output);
  EXPECT(cuntt::find_primitive_power_of_two_root(2, 17) == 13 && output == std::vector<std::uint64_t>{6, 15, 6, 7});

  config.modulus = 15;
  bool is_refused = false;
  try {
    const cuntt::Plan plan(config);
  } catch (const std::invalid_argument&) {
    is_refused = true;
  }
  EXPECT(is_refused);
}

void read_capabilities() {
  const std::vector<cuntt::ButterflyCapability> all = cuntt::butterfly_capabilities();
  EXPECT(all.size() == 6 && all.back().backend == cuntt::ButterflyBackend::CuFft && all.back().max_log_n == 30);
  EXPECT(cuntt::parse_butterfly_backend("stage-pipeline") == cuntt::ButterflyBackend::StagePipeline);
  EXPECT(cuntt::parse_fft_core("cufftdx-resident") == cuntt::FftCore::CufftDxResident);
  EXPECT(cuntt::parse_backend("compact-stage") == cuntt::Backend::CompactStage);
}

}  // namespace

int main() try {
  select_automatically();
  name_a_design_point();
  apply_matrices();
  transform_residues();
  read_capabilities();
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 1;
}
