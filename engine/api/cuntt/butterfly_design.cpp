// The backends of ButterflyConfig, except for CuFft.
#include <algorithm>
#include <numeric>

#include "engine/api/cuntt/design.hpp"
#include "engine/mapping/limits.hpp"
#include "engine/math/integers.hpp"

namespace cuntt::detail {
namespace {

using Precision = ButterflyPrecision;

constexpr uint32_t kLaneStages = 5;
constexpr uint32_t kMostWarpStages = 11;
constexpr uint32_t kStagesInAnyBlock = 12;
constexpr uint32_t kUsualTileElements = 4096;
constexpr uint32_t kUsualColumns = 16;

// The defaults of these counts suit some lengths only, and at the others they stand for "choose".
uint32_t resolve_stages(std::string_view field, uint32_t& value, uint32_t initial, uint32_t usual, uint32_t most) {
  if (value == initial && value > most) value = 0;
  return resolve_count(field, value, std::min(usual, most), most);
}

bool is_cufftdx(FftCore core) { return core >= FftCore::CufftDxBlock && core <= FftCore::CufftDxResident; }

bool has_radix_8(const Pass& pass) { return std::ranges::count(pass.stages, 8, &engine::Node::size) > 0; }

class Designer {
 public:
  Designer(ButterflyConfig& config, const engine::DeviceSpec& spec)
      : config_(config), spec_(spec), is_fft_(config.op == ButterflyOperator::Fft) {}

  Design design() {
    check_common_fields();
    if (config_.fft_core != FftCore::Scalar) config_.compute_unit = ComputeUnit::Radix8;
    unit_ = resolve_unit(config_.compute_unit);
    if (config_.backend == ButterflyBackend::OnlineReorder) {
      config_.stage_partition.empty() ? add_four_step() : add_segments();
    } else if (config_.backend == ButterflyBackend::Hierarchical) {
      add_hierarchy();
    } else if (config_.backend == ButterflyBackend::StagePipeline) {
      add_pipeline();
    } else {
      add_tile();
    }
    for (Pass& pass : design_.passes) {
      const bool is_linear = config_.shared_layout == SharedLayout::Linear;
      pass.options.shared = is_linear ? engine::SharedLayout::linear : engine::SharedLayout::swizzled;
    }
    if (config_.complex_multiply == ComplexMultiply::Gauss3) design_.multiply = engine::Multiply::gauss;
    if (config_.precision == Precision::Fp16Fp32 && !uses_tensor_cores_) {
      reject("precision fp16-fp32 needs fft_core wmma-dft8");
    }
    if (wants_radix_8_ && std::none_of(design_.passes.begin(), design_.passes.end(), has_radix_8)) {
      reject("a dft8 core needs three stages together in one pass");
    }
    return design_;
  }

 private:
  void check_common_fields() const {
    require_known("backend", butterfly_backend_name(config_.backend));
    require_known("complex_multiply", complex_multiply_name(config_.complex_multiply));
    require_known("shared_layout", shared_layout_name(config_.shared_layout));
    if (config_.complex_multiply == ComplexMultiply::Gauss3) require_fft("complex_multiply gauss3");
    const bool has_mappings =
        !config_.segment_mappings.empty() || !config_.boundaries.empty() || !config_.execution_group_mappings.empty();
    if (config_.stage_partition.empty() && has_mappings) {
      reject("segment_mappings, boundaries and execution_group_mappings need a stage_partition");
    }
    if (!config_.stage_partition.empty() && config_.backend != ButterflyBackend::OnlineReorder) {
      reject("stage_partition needs the backend online-reorder");
    }
  }

  void require_fft(std::string_view what) const {
    if (!is_fft_) reject("{} is for fft alone, not {}", what, butterfly_operator_name(config_.op));
  }

  // Stages commute unless they round, and then the planner starts from the highest bit. Backwards, the stages that a
  // backend calls the first still pair neighbours.
  bool starts_from_highest_bit() const { return !is_fft_ && !is_narrow(config_.precision); }

  void add_stages(Pass& pass, uint32_t count, FftCore core, LocalExchange exchange) const {
    require_known("local_exchange", local_exchange_name(exchange));
    const uint32_t unit = core == FftCore::Scalar ? unit_ : 3;
    const bool shuffles = exchange == LocalExchange::WarpRegister;
    if (shuffles && is_cufftdx(core)) reject("cuFFTDx makes its own exchanges: give local_exchange shared-memory");
    pass.add_stages(count, unit, shuffles ? kLaneStages + unit : 0);
  }

  void check_core(FftCore core) const {
    require_known("fft_core", fft_core_name(core));
    if (core == FftCore::TurboFftGenerated) {
      reject("fft_core turbofft-generated is unavailable, as it is another project's code: use another core");
    }
    const bool is_reordering = config_.backend == ButterflyBackend::OnlineReorder;
    if (is_cufftdx(core) && !is_reordering && config_.backend != ButterflyBackend::TemporalTile) {
      reject("fft_core {} takes a whole pass: use the backend temporal-tile or online-reorder", fft_core_name(core));
    }
    if (core == FftCore::CufftDxResident && (!is_reordering || !config_.stage_partition.empty())) {
      reject("fft_core cufftdx-resident joins two passes: use the backend online-reorder, with no stage_partition");
    }
    if (core != FftCore::Scalar) require_fft(fmt::format("fft_core {}", fft_core_name(core)));
    if (core == FftCore::WmmaDft8 && config_.precision != Precision::Fp16Fp32) {
      reject("fft_core wmma-dft8 rounds its operands to 16 bits, so it needs precision fp16-fp32");
    }
  }

  void set_core(Pass& pass, FftCore core) {
    check_core(core);
    pass.uses_cufftdx = is_cufftdx(core);
    wants_radix_8_ |= core != FftCore::Scalar && !pass.uses_cufftdx;
    uses_tensor_cores_ |= core == FftCore::WmmaDft8;
    if (core == FftCore::Scalar && is_fft_) pass.options.core = engine::UnitCore::scalar;
    if (core == FftCore::WmmaDft8 && has_radix_8(pass)) pass.options.core = engine::UnitCore::tensor;
    if (core == FftCore::CtaDft8 || core == FftCore::CufftDxBlock) pass.copies_in = pass.copies_out = true;
  }

  uint32_t tile_threads() {
    return resolve_count("tile_threads", config_.tile_threads, ButterflyConfig{}.tile_threads, engine::kMaxThreads);
  }

  void add_tile() {
    Pass& pass = design_.passes.emplace_back();
    if (config_.backend == ButterflyBackend::WarpHybrid) {
      const uint32_t shuffled = resolve_stages("warp_stages", config_.warp_stages, ButterflyConfig{}.warp_stages,
                                               kLaneStages, std::min(config_.log_n, kMostWarpStages));
      pass.add_stages(shuffled, unit_, shuffled);
      pass.add_stages(config_.log_n - shuffled, unit_);
      design_.runs_backwards = starts_from_highest_bit();
    } else {
      add_stages(pass, config_.log_n, config_.fft_core, config_.local_exchange);
    }
    set_core(pass, config_.fft_core);
    fill_block(pass, tile_threads());
  }

  void add_hierarchy() {
    const uint32_t usual = ButterflyConfig{}.local_stages;
    Pass local;
    add_stages(local, resolve_stages("local_stages", config_.local_stages, usual, usual, config_.log_n),
               config_.fft_core, config_.local_exchange);
    set_core(local, config_.fft_core);
    design_.passes = staged_passes(local, config_.log_n, tile_threads(), is_fft_);
    design_.runs_backwards = starts_from_highest_bit();
  }

  void add_pipeline() {
    const uint32_t warps = resolve_count("pipeline_warps", config_.pipeline_warps, ButterflyConfig{}.pipeline_warps,
                                         engine::kMaxThreads / engine::kWarpThreads);
    const int element_bytes = (config_.precision == Precision::Fp64 ? 8 : 4) * (is_fft_ ? 2 : 1);
    design_.passes = pipeline_passes({config_.log_n, unit_, warps, config_.stage_handoff, element_bytes},
                                     config_.stage_space, spec_);
    for (Pass& pass : design_.passes) set_core(pass, config_.fft_core);
  }

  // A tile is `lines` transforms, and `threads` times `ept` elements. Any two give the third, and `ept` yields first.
  void shape_block(Pass& pass, std::string_view prefix, uint32_t& threads, uint32_t& ept, uint32_t& lines) const {
    const int64_t length = pass.length();
    const auto field = [&](std::string_view name) { return fmt::format("{}{}", prefix, name); };
    require_range(field("threads"), threads, 0, engine::kMaxThreads);
    require_range("reorder_columns", config_.reorder_columns, 0, engine::kMaxTileElements);
    resolve_count(field("ept"), ept, FftSegmentMapping{}.ept, engine::kMaxTileElements);
    if (pass.uses_cufftdx) ept = std::min<int64_t>(ept, length / 2);
    int64_t usual = std::max<int64_t>(config_.reorder_columns, int64_t{threads} * ept / length);
    if (usual == 0) usual = std::clamp<int64_t>(kUsualTileElements / length, 1, kUsualColumns);
    const int64_t elements = length * resolve_count(field("units_per_cta"), lines, usual, engine::kMaxTileElements);
    if (threads == 0) {
      const bool needs_warps = pass.options.core == engine::UnitCore::tensor ||
                               std::ranges::count(pass.stages, engine::Boundary::warp, &engine::Node::before) > 0;
      const int64_t wanted = engine::round_up(engine::ceil_div(elements, ept), needs_warps ? engine::kWarpThreads : 1);
      threads = std::min<int64_t>(wanted, engine::kMaxThreads);
    }
    ept = std::min<int64_t>(engine::ceil_div(elements, threads), engine::kMaxTileElements);
    pass.options.columns = static_cast<int>(lines);
    pass.launch.threads = static_cast<int>(threads);
  }

  // `before` and `after` are one pass if the boundary is fused.
  void join(Pass& before, Pass& after, const FftBoundaryMapping& boundary) {
    require_known("cross_twiddle", cross_twiddle_mode_name(boundary.cross_twiddle));
    require_known("a boundary's layout", direct_boundary_name(boundary.layout));
    if (boundary.cross_twiddle == CrossTwiddleMode::Recurrence) {
      require_fft("cross_twiddle recurrence");
      if (&before == &after && before.options.core == engine::UnitCore::scalar) {
        reject(
            "the scalar core reads a fused boundary's roots from a table: give it cross_twiddle table, or use another "
            "core");
      }
      before.options.twiddles = engine::Twiddles::recurrence;
    }
    if (boundary.layout != DirectBoundary::Strided) require_fft("a tiled transpose");
    if (&before == &after && boundary.layout != DirectBoundary::Strided) {
      reject("a fused boundary has no transpose: give it the layout strided");
    }
    // Rounding after each stage fixes where every root is applied.
    if (&before != &after && is_fft_ && !is_narrow(config_.precision)) design_.cross = engine::Cross::store;
    before.copies_in |= boundary.layout == DirectBoundary::PrefixTiledTranspose;
    after.copies_out |= boundary.layout == DirectBoundary::TiledTranspose;
  }

  Pass& add_reordering_pass() {
    Pass& pass = design_.passes.emplace_back();
    if (is_fft_) pass.options.twiddles = engine::Twiddles::table;
    return pass;
  }

  void add_four_step() {
    require_range("log_n for online-reorder", config_.log_n, 2, kMaxLogN);
    const uint32_t initial = ButterflyConfig{}.local_stages;
    if (config_.local_stages == initial && config_.log_n > initial + kStagesInAnyBlock) config_.local_stages = 0;
    const uint32_t first =
        resolve_stages("local_stages", config_.local_stages, initial, config_.log_n / 2, config_.log_n - 1);
    for (const uint32_t stages : {first, config_.log_n - first}) {
      Pass& pass = add_reordering_pass();
      add_stages(pass, stages, config_.fft_core, config_.local_exchange);
      set_core(pass, config_.fft_core);
    }
    Pass& prefix = design_.passes.front();
    Pass& suffix = design_.passes.back();
    shape_block(prefix, "prefix_", config_.prefix_threads, config_.prefix_ept, config_.prefix_units_per_cta);
    suffix.shares_launch = config_.fft_core == FftCore::CufftDxResident;
    if (suffix.shares_launch) {
      config_.suffix_threads = config_.prefix_threads;
      config_.suffix_units_per_cta = config_.prefix_units_per_cta;
    }
    shape_block(suffix, "suffix_", config_.suffix_threads, config_.suffix_ept, config_.suffix_units_per_cta);
    join(prefix, suffix, {config_.cross_twiddle, config_.direct_boundary});
  }

  // Returns the pass that each segment belongs to.
  std::vector<size_t> resolve_segments() {
    const std::vector<uint32_t>& partition = config_.stage_partition;
    if (std::count(partition.begin(), partition.end(), 0) != 0 ||
        std::accumulate(partition.begin(), partition.end(), uint64_t{0}) != config_.log_n) {
      reject("stage_partition needs positive counts that sum to log_n, {}", config_.log_n);
    }
    const auto fill = [](std::string_view field, auto& list, size_t count, const auto& usual) {
      if (list.empty()) list.assign(count, usual);
      if (list.size() != count)
        reject("{} has {} entries, and stage_partition calls for {}", field, list.size(), count);
    };
    fill("segment_mappings", config_.segment_mappings, partition.size(),
         FftSegmentMapping{config_.fft_core, config_.local_exchange});
    fill("boundaries", config_.boundaries, partition.size() - 1,
         FftBoundaryMapping{config_.cross_twiddle, config_.direct_boundary});
    std::vector<size_t> groups{0};
    for (const FftBoundaryMapping& boundary : config_.boundaries) {
      require_known("a boundary's residency", fft_boundary_residency_name(boundary.residency));
      groups.push_back(groups.back() + (boundary.residency == FftBoundaryResidency::Fused ? 0 : 1));
    }
    if (config_.execution_group_mappings.empty()) config_.execution_group_mappings = shared_mappings(groups);
    fill("execution_group_mappings", config_.execution_group_mappings, groups.back() + 1, FftSegmentMapping{});
    return groups;
  }

  std::vector<FftSegmentMapping> shared_mappings(const std::vector<size_t>& groups) const {
    std::vector<FftSegmentMapping> mappings;
    for (size_t s = 0; s < groups.size(); ++s) {
      const FftSegmentMapping& own = config_.segment_mappings[s];
      if (groups[s] == mappings.size()) mappings.push_back(own);
      const FftSegmentMapping& first = mappings.back();
      if (own.core != first.core || own.exchange != first.exchange || own.threads != first.threads ||
          own.ept != first.ept) {
        reject(
            "segments {} and {} are fused, so they need one mapping: make theirs equal, or give "
            "execution_group_mappings",
            s - 1, s);
      }
    }
    return mappings;
  }

  void add_segments() {
    const std::vector<size_t> groups = resolve_segments();
    std::vector<Pass>& passes = design_.passes;
    for (size_t s = 0; s < groups.size(); ++s) {
      const FftSegmentMapping& mapping = config_.execution_group_mappings[groups[s]];
      check_core(config_.segment_mappings[s].core);
      add_stages(groups[s] == passes.size() ? add_reordering_pass() : passes.back(), config_.stage_partition[s],
                 mapping.core, mapping.exchange);
    }
    for (size_t p = 0; p < passes.size(); ++p) {
      FftSegmentMapping& mapping = config_.execution_group_mappings[p];
      uint32_t lines = 0;
      set_core(passes[p], mapping.core);
      shape_block(passes[p], "a segment's ", mapping.threads, mapping.ept, lines);
    }
    for (size_t s = 1; s < groups.size(); ++s)
      join(passes[groups[s - 1]], passes[groups[s]], config_.boundaries[s - 1]);
  }

  ButterflyConfig& config_;
  const engine::DeviceSpec& spec_;
  bool is_fft_;
  uint32_t unit_ = 1;
  bool wants_radix_8_ = false;
  bool uses_tensor_cores_ = false;
  Design design_;
};

}  // namespace

Design design_of(ButterflyConfig& config, const engine::DeviceSpec& spec) { return Designer(config, spec).design(); }

}  // namespace cuntt::detail
