// The handlers of XLA's foreign function interface, through which JAX runs a transform. wingbeat/_jax_call.py writes
// the calls. Each holds all that its plan needs, so it also runs when it comes out of JAX's compilation cache.
#include <xla/ffi/api/ffi.h>

#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/python/native/bindings.hpp"
#include "tools/python/native/driver.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::python {
namespace {

namespace ffi = ::xla::ffi;

// A call's attributes.
struct Recipe {
  std::string problem;
  std::string mapping;  // The one that the workspace was sized for.
  std::string device;
  std::string start;
  bool is_staged = false;
  std::string load{};  // Attached code.
  std::string store{};
  std::string between{};

  bool operator==(const Recipe&) const = default;
};

struct Buffers {
  ffi::AnyBuffer input;
  std::optional<ffi::AnyBuffer> filter;
  ffi::AnyBuffer output;
  ffi::AnyBuffer workspace;
  ffi::AnyBuffer prepared_filter;
};

Binding binding_of(wingbeat_operand operand, const ffi::AnyBuffer& buffer) {
  return {operand, buffer.untyped_data(), buffer.size_bytes()};
}

// One recipe's plans, one for each device that has run it.
class Transform {
 public:
  explicit Transform(Recipe recipe)
      : recipe_(std::move(recipe)), problem_(recipe_.problem, {recipe_.load, recipe_.store, {}, recipe_.between}) {}

  // For all calls with this recipe. It lasts as long as the last executable that holds one.
  static std::shared_ptr<Transform> shared(const Recipe& recipe) {
    // Never destroyed, since XLA's threads may outlive static objects.
    static auto* const live = new std::pair<std::mutex, std::vector<std::weak_ptr<Transform>>>;
    auto& [mutex, transforms] = *live;
    const std::lock_guard lock(mutex);
    std::erase_if(transforms, [](const auto& each) { return each.expired(); });
    for (const auto& each : transforms) {
      if (auto known = each.lock(); known && known->recipe_ == recipe) return known;
    }
    auto transform = std::make_shared<Transform>(recipe);
    transforms.push_back(transform);
    return transform;
  }

  const Plan& plan_on(int gpu) {
    const std::lock_guard lock(mutex_);
    if (const auto found = plans_.find(gpu); found != plans_.end()) return found->second;
    Options options;
    options.device(recipe_.device).start(recipe_.start);
    // The mapping is named only if it has stopped being the default, or a recorded manifest would pin it.
    Plan plan(problem_, options);
    if (plan.mapping() != recipe_.mapping) plan = Plan(problem_, options.mapping(recipe_.mapping));
    return plans_.emplace(gpu, std::move(plan)).first->second;
  }

  void execute(int gpu, const Buffers& buffers, CUstream stream) {
    const Plan& plan = plan_on(gpu);
    std::vector<Binding> bindings{binding_of(WINGBEAT_INPUT, buffers.input),
                                  binding_of(WINGBEAT_OUTPUT, buffers.output)};
    if (buffers.filter && recipe_.is_staged) {
      bindings.push_back(binding_of(WINGBEAT_FILTER, *buffers.filter));
    } else if (buffers.filter) {
      // Preparing takes no sizes but the workspace's, so it cannot check these.
      if (buffers.filter->size_bytes() < plan.filter_bytes() ||
          buffers.prepared_filter.size_bytes() < plan.prepared_filter_bytes())
        throw Error(WINGBEAT_BAD_REQUEST, "this call was compiled for another version: compile it again");
      plan.prepare_filter(buffers.filter->untyped_data(), buffers.prepared_filter.untyped_data(),
                          buffers.workspace.untyped_data(), buffers.workspace.size_bytes(), stream);
      bindings.push_back(binding_of(WINGBEAT_PREPARED_FILTER, buffers.prepared_filter));
    }
    execute(gpu, std::move(bindings), buffers.workspace, stream);
  }

  void execute(int gpu, std::vector<Binding> bindings, const ffi::AnyBuffer& workspace, CUstream stream) {
    if (recipe_.is_staged) return plan_on(gpu).execute_host(bindings);
    bindings.push_back(binding_of(WINGBEAT_WORKSPACE, workspace));
    plan_on(gpu).execute(bindings, stream);
  }

 private:
  Recipe recipe_;
  Problem problem_;
  std::mutex mutex_;
  std::map<int, Plan> plans_;
};

ffi::ErrorCode code_of(wingbeat_status status) {
  switch (status) {
    case WINGBEAT_BAD_REQUEST:
      return ffi::ErrorCode::kInvalidArgument;
    case WINGBEAT_UNAVAILABLE:
      return ffi::ErrorCode::kFailedPrecondition;
    case WINGBEAT_OUT_OF_MEMORY:
      return ffi::ErrorCode::kResourceExhausted;
    default:
      return ffi::ErrorCode::kInternal;
  }
}

// No exception may cross into XLA.
template <class Action>
ffi::Error guarded(Action action) {
  try {
    action();
    return ffi::Error::Success();
  } catch (const Error& error) {
    return {code_of(error.status()), std::string("Wingbeat: ") + error.what()};
  } catch (const std::exception& error) {
    return ffi::Error::Internal(std::string("Wingbeat: ") + error.what());
  }
}

// What an executable holds for one call. JAX's CPU and CUDA backends each number such types for themselves.
template <bool kOnGpu>
struct Call {
  inline static ffi::TypeId id{};
  inline static ffi::TypeInfo info = ffi::MakeTypeInfo<Call>();

  // XLA makes a device's context current while it runs that device's share of an executable.
  static int gpu() { return kOnGpu ? current_gpu() : kHost; }

  std::shared_ptr<Transform> transform;
};

template <class State>
XLA_FFI_Error* instantiate(XLA_FFI_CallFrame* frame) {
  using Text = std::string_view;
  const auto make = [](ffi::Dictionary attributes) -> ffi::ErrorOr<std::unique_ptr<State>> {
    auto call = std::make_unique<State>();
    ffi::Error error = guarded([&] {
      const auto text = [&](Text name) {
        return attributes.contains(name) ? std::string(*attributes.get<Text>(name)) : "";
      };
      const Recipe recipe{
          text("problem"), text("mapping"), text("device"), text("start"), *attributes.get<bool>("is_staged"),
          text("load"),    text("store"),   text("between")};
      // `files` has the digests of those that the problem names. They may have changed since, and are read only now.
      call->transform = text("files").empty() ? Transform::shared(recipe) : std::make_shared<Transform>(recipe);
    });
    if (error.failure()) return ffi::Unexpected(std::move(error));
    return call;
  };
  static const auto* const handler = ffi::Ffi::BindInstantiate().Attrs().To(make).release();
  return handler->Call(frame);
}

// Making a plan waits for the GPU. Here no kernel of the executable is enqueued yet, so none can wait for this thread.
XLA_FFI_Error* initialize_on_gpu(XLA_FFI_CallFrame* frame) {
  const auto plan = [](Call<true>* call) { return guarded([&] { call->transform->plan_on(call->gpu()); }); };
  static const auto* const handler = ffi::Ffi::BindInitialize().Ctx<ffi::State<Call<true>>>().To(plan).release();
  return handler->Call(frame);
}

// The handler that calls `run` with what `binding` takes, then the call's state, and then on a GPU the stream.
template <bool kOnGpu, class Takes, class Run>
const auto* handler_of(Takes binding, Run run) {
  auto with_call = std::move(binding).template Ctx<ffi::State<Call<kOnGpu>>>();
  if constexpr (kOnGpu) {
    return std::move(with_call).template Ctx<ffi::PlatformStream<CUstream>>().To(run).release();
  } else {
    return std::move(with_call).To(run).release();
  }
}

template <bool kOnGpu>
XLA_FFI_Error* execute(XLA_FFI_CallFrame* frame) {
  using Buffer = ffi::AnyBuffer;
  using Result = ffi::Result<Buffer>;
  const auto run = [](Buffer input, std::optional<Buffer> filter, Result output, Result workspace, Result prepared,
                      Call<kOnGpu>* call, auto... stream) {
    return guarded([&] {
      call->transform->execute(call->gpu(), {input, filter, *output, *workspace, *prepared}, CUstream{stream...});
    });
  };
  static const auto* const handler = handler_of<kOnGpu>(
      ffi::Ffi::Bind().Arg<Buffer>().OptionalArg<Buffer>().Ret<Buffer>().Ret<Buffer>().Ret<Buffer>(), run);
  return handler->Call(frame);
}

// For a whole job. `operands` numbers its arguments and then its results, after which comes the workspace.
template <bool kOnGpu>
XLA_FFI_Error* execute_job(XLA_FFI_CallFrame* frame) {
  using Integers = ffi::Span<const int64_t>;
  const auto run = [](ffi::RemainingArgs given, ffi::RemainingRets results, ffi::Dictionary attributes,
                      Call<kOnGpu>* call, auto... stream) {
    return guarded([&] {
      const Integers operands = *attributes.get<Integers>("operands");
      const Integers scalars = attributes.contains("scalars") ? *attributes.get<Integers>("scalars") : Integers();
      const auto buffer = [&](size_t i) {
        return i < given.size() ? *given.get<ffi::AnyBuffer>(i) : **results.get<ffi::AnyBuffer>(i - given.size());
      };
      std::vector<Binding> bindings;
      for (size_t i = 0; i < operands.size(); ++i)
        bindings.push_back(binding_of(static_cast<wingbeat_operand>(operands[i]), buffer(i)));
      for (size_t i = 0; i < scalars.size(); ++i)
        bindings.push_back({static_cast<wingbeat_operand>(WINGBEAT_SCALAR_ARGUMENT + i), &scalars[i], sizeof(int64_t)});
      call->transform->execute(call->gpu(), std::move(bindings), buffer(operands.size()), CUstream{stream...});
    });
  };
  static const auto* const handler = handler_of<kOnGpu>(ffi::Ffi::Bind().RemainingArgs().RemainingRets().Attrs(), run);
  return handler->Call(frame);
}

nb::capsule capsule_of(XLA_FFI_Handler* handler) { return nb::capsule(reinterpret_cast<void*>(handler)); }

// The arguments of jax.ffi's register_ffi_type, and of its register_ffi_target for a transform and for a job.
template <bool kOnGpu>
nb::tuple registration() {
  nb::dict type;
  type["type_id"] = nb::capsule(&Call<kOnGpu>::id);
  type["type_info"] = nb::capsule(&Call<kOnGpu>::info);
  nb::dict stages;
  stages["instantiate"] = capsule_of(instantiate<Call<kOnGpu>>);
  if (kOnGpu) stages["initialize"] = capsule_of(initialize_on_gpu);
  nb::dict job_stages;
  job_stages.update(stages);
  stages["execute"] = capsule_of(execute<kOnGpu>);
  job_stages["execute"] = capsule_of(execute_job<kOnGpu>);
  return nb::make_tuple(type, stages, job_stages);
}

}  // namespace

void bind_xla(nb::module_& module) {
  module.def("xla_registration", [](bool on_gpu) { return on_gpu ? registration<true>() : registration<false>(); });
}

}  // namespace wingbeat::python
