#include "engine/device/cuda/cuda_kernel.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "engine/common/error.hpp"
#include "engine/device/shipped.hpp"

namespace wingbeat::engine {
namespace {

constexpr int kFirstToOverlap = 90;
constexpr int kPortableCluster = 8;

// The driver takes some 60 ms to compile this, the first time on a machine.
constexpr std::string_view kEmptyPtx = ".version 7.8\n.target sm_90\n.address_size 64\n.entry wingbeat_kernel(){ret;}";

class LaunchConfig {
 public:
  LaunchConfig(const CUlaunchConfig& shape, unsigned blocks, unsigned cluster, CUstream stream) : config_(shape) {
    config_.gridDimX = blocks;
    config_.hStream = stream;
    config_.attrs = attributes_.data();
    if (cluster == 1) return;
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {cluster, 1, 1};
    // Spreading each cluster over as many SMs as it has blocks takes 1% longer on average, and up to 7%.
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE).clusterSchedulingPolicyPreference =
        CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING;
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

  void allow_overlap() {
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
  }
  const CUlaunchConfig* get() const { return &config_; }

 private:
  CUlaunchAttributeValue& add(CUlaunchAttributeID id) {
    CUlaunchAttribute& attribute = attributes_.at(config_.numAttrs++);
    attribute.id = id;
    return attribute.value;
  }

  CUlaunchConfig config_;
  std::array<CUlaunchAttribute, 3> attributes_{};
};

CUlaunchConfig block_shape(int threads, int rows, int shared_bytes) {
  return {.gridDimY = 1,
          .gridDimZ = 1,
          .blockDimX = static_cast<unsigned>(threads / rows),
          .blockDimY = static_cast<unsigned>(rows),
          .blockDimZ = 1,
          .sharedMemBytes = static_cast<unsigned>(shared_bytes)};
}

void allow_clusters_of(int blocks, const Context& context, CUfunction function) {
  if (blocks <= kPortableCluster) return;
  const SetupScope scope(context);
  context.driver->check(
      context.driver->cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
      "allow a kernel large clusters");
}

// The library may have no cubin for this GPU, or one that is too new for the driver.
std::optional<Module> load_empty_kernel(const DeviceSpec& spec, SharedModules& modules) {
  const std::string label(EmptyKernel::name);
  if (std::optional<Module> loaded = modules.find(label)) return loaded;
  for (const std::string_view image : {shipped_cubin(label, spec.architecture), kEmptyPtx}) {
    try {
      if (!image.empty()) return modules.load(label, image, spec.shared_bytes_per_block);
    } catch (const Error& error) {
      if (error.fault() != Fault::device) throw;
      log_text(LogLevel::debug, error.what());
    }
  }
  return std::nullopt;
}

}  // namespace

CudaKernel::CudaKernel(Context context, const DeviceSpec& spec, Module module, const KernelSource& source, int threads,
                       int shared_bytes)
    : context_(std::move(context)),
      module_(std::move(module)),
      label_(source.label),
      shape_(block_shape(threads, source.cufftdx_threads > 0 ? threads / source.cufftdx_threads : 1, shared_bytes)),
      cluster_(static_cast<unsigned>(source.cluster)),
      waves_(static_cast<unsigned>(source.waves)),
      awaits_earlier_work_(source.awaits_earlier_work && spec.architecture >= kFirstToOverlap) {
  allow_clusters_of(source.cluster, context_, module_.function);
  if (cluster_ > 1 || waves_ == 0) return;
  const SetupScope scope(context_);
  int per_sm = 0;
  context_.driver->check(context_.driver->cuOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, module_.function,
                                                                                      threads, shape_.sharedMemBytes),
                         "count a kernel's blocks");
  lone_blocks_held_ = static_cast<unsigned>(std::max(per_sm, 1) * spec.sm_count);
}

void CudaKernel::launch(const Launch& what, CUstream stream, bool may_overlap) const {
  const unsigned held = blocks_held_on(stream, what.cluster_of(cluster_));
  held > 0 ? enqueue(what, stream, held, may_overlap) : launch_on_whole_gpu(what, stream);
}

// A green context's stream has only some of the SMs, so each launch asks. That takes about 0.2 us.
unsigned CudaKernel::blocks_held_on(CUstream stream, unsigned cluster) const {
  if (cluster == 1) return lone_blocks_held_;
  const Driver& driver = *context_.driver;
  int clusters = 0;
  driver.check(driver.cuOccupancyMaxActiveClusters(&clusters, module_.function,
                                                   LaunchConfig(shape_, cluster, cluster, stream).get()),
               "count a kernel's clusters");
  return static_cast<unsigned>(clusters) * cluster;
}

void CudaKernel::enqueue(const Launch& what, CUstream stream, unsigned blocks_held, bool may_overlap) const {
  const unsigned blocks = waves_ > 0 ? std::min(what.blocks, waves_ * blocks_held) : what.blocks;
  LaunchConfig config(shape_, blocks, what.cluster_of(cluster_), stream);
  if (may_overlap && awaits_earlier_work_) config.allow_overlap();
  void* argument = const_cast<void*>(what.argument);  // The driver only copies it.
  const Driver& driver = *context_.driver;
  driver.check(driver.cuLaunchKernelEx(config.get(), module_.function, &argument, nullptr), "launch a kernel");
}

// The plan has no workspace for any other hand-over. Events keep the launch in the stream's order, and in its capture.
void CudaKernel::launch_on_whole_gpu(const Launch& what, CUstream stream) const {
  const Driver& driver = *context_.driver;
  const StreamIn callers{current_context(driver), stream};
  const SetupScope scope(context_);
  CUstream made = nullptr;
  driver.check(driver.cuStreamCreate(&made, CU_STREAM_NON_BLOCKING), "make a stream for large clusters");
  const std::shared_ptr<CUstream_st> owner = owned(context_, made, driver.cuStreamDestroy);
  const unsigned held = blocks_held_on(made, cluster_);
  if (held == 0) fail(Fault::device, "the GPU no longer runs clusters of {} blocks: make the plan again", cluster_);
  if (!has_warned_.exchange(true)) {
    log(LogLevel::warning,
        "{} runs on the whole GPU, as the stream's green context cannot hold its clusters of {} blocks: make the plan "
        "while that context is current, and name no mapping",
        label_, cluster_);
  }
  join(driver, callers, {context_.handle, made});
  enqueue(what, made, held, false);
  join(driver, {context_.handle, made}, callers);
}

LargestClusters largest_clusters(const Context& context, const DeviceSpec& spec, SharedModules& modules) {
  const int most = spec.largest_cluster;
  if (most == 1) return {1, 1};
  const Driver& driver = *context.driver;
  CUcontext const current = current_context(driver);
  const bool is_in_green = current != nullptr && current != context.handle && can_run_on(context, nullptr);
  // MIG and MPS report fewer SMs, and MPS may limit a context other than the primary one.
  const bool has_whole_gpu = context.witness == 0 && spec.sm_count >= typical_card(spec.architecture).spec.sm_count;
  if (has_whole_gpu && !is_in_green) return {most, most};

  const std::optional<Module> empty = load_empty_kernel(spec, modules);
  if (!empty) return {has_whole_gpu ? most : 1, 1};
  allow_clusters_of(most, context, empty->function);
  const auto largest_in = [&](CUcontext asked) {
    const ContextScope scope(driver, asked);
    const LaunchConfig config(block_shape(1, 1, spec.shared_bytes_per_block), static_cast<unsigned>(most), 1, nullptr);
    int largest = 0;
    const CUresult result = driver.cuOccupancyMaxPotentialClusterSize(&largest, empty->function, config.get());
    return result == CUDA_SUCCESS ? std::clamp(largest, 1, most) : 1;
  };
  return {largest_in(context.handle), largest_in(is_in_green ? current : context.handle)};
}

}  // namespace wingbeat::engine
