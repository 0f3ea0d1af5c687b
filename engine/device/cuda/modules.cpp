#include "engine/device/cuda/modules.hpp"

#include <chrono>
#include <utility>

#include "engine/common/clock.hpp"
#include "engine/common/fresh_after_fork.hpp"
#include "engine/device/cuda/context_visit.hpp"

namespace wingbeat::engine {
namespace {

constexpr int kSharedBytesWithoutOptIn = 48 * 1024;

// Each wait for the GPU unloads one spare module. Loading another would stall the streams, so that comes afterwards.
constexpr size_t kSpares = 4;
// A wait covers the work that came before it. Little can have come during one that is this short.
constexpr std::chrono::microseconds kShortWait{250};

struct ModulesByContext {
  std::mutex mutex;
  std::map<uint64_t, std::weak_ptr<SharedModules>> all;
};

// The context is current. `cubin` is aligned, which one inside the library is not.
std::shared_ptr<CUmod_st> load_code(const Context& context, const std::string& cubin) {
  CUmodule loaded = nullptr;
  context.driver->check(context.driver->cuModuleLoadData(&loaded, cubin.data()), "load a kernel");
  return owned(context, loaded, context.driver->cuModuleUnload);
}

}  // namespace

Module load_module(const Context& context, std::string_view cubin, int shared_bytes) {
  const Driver& driver = *context.driver;
  const SetupScope scope(context);
  const std::shared_ptr<CUmod_st> code = load_code(context, std::string(cubin));
  Module module{code};
  // This also completes lazy loading, so the first launch has none to do.
  driver.check(driver.cuModuleGetFunction(&module.function, code.get(), kKernelName), "load a kernel");
  if (shared_bytes > kSharedBytesWithoutOptIn) {
    driver.check(
        driver.cuFuncSetAttribute(module.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes),
        "give a kernel its shared memory");
  }
  const auto query = [&](int& value, CUfunction_attribute which) {
    driver.check(driver.cuFuncGetAttribute(&value, which, module.function), "query a kernel");
  };
  query(module.resources.registers, CU_FUNC_ATTRIBUTE_NUM_REGS);
  query(module.resources.spilled_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  return module;
}

std::shared_ptr<SharedModules> SharedModules::of(const Context& context) {
  auto& contexts = fresh_after_fork<ModulesByContext>();
  const std::lock_guard lock(contexts.mutex);
  std::erase_if(contexts.all, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<SharedModules>& known = contexts.all[context.unique_id()];
  std::shared_ptr<SharedModules> modules = known.lock();
  if (!modules) known = modules = std::make_shared<SharedModules>(context);
  return modules;
}

std::optional<Module> SharedModules::find(const std::string& label) {
  const std::lock_guard lock(mutex_);
  const auto found = modules_.find(label);
  return found == modules_.end() ? std::nullopt : std::optional(found->second);
}

Module SharedModules::load(const std::string& label, std::string_view cubin, int shared_bytes) {
  const std::lock_guard lock(mutex_);
  // First, so that a failure leaves no spare for later plans to find, and they report it too.
  if (label == kSpareLabel) allow_visits(context_);
  if (!modules_.contains(label)) {
    Module module = load_module(context_, cubin, shared_bytes);
    // Starter kernels live in local memory, so they gain more from L1 than from further blocks.
    const SetupScope scope(context_);
    context_.driver->check(
        context_.driver->cuFuncSetAttribute(module.function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 50),
        "leave a kernel half of L1");
    modules_.emplace(label, std::move(module));
  }
  if (label == kSpareLabel) {
    spare_cubin_ = cubin;
    load_spares();
  }
  return modules_.at(label);
}

bool SharedModules::unload_spare() {
  std::shared_ptr<const void> spare;  // It goes after the lock's release.
  const std::lock_guard lock(mutex_);
  if (spares_.empty()) return false;
  spare = std::move(spares_.back());
  spares_.pop_back();
  return true;
}

// The lock is held. Their kernels are never asked for, since that would stall streams too.
void SharedModules::load_spares() {
  const SetupScope scope(context_);
  while (!spare_cubin_.empty() && spares_.size() < kSpares) spares_.push_back(load_code(context_, spare_cubin_));
}

void SharedModules::in_lull(const std::function<bool()>& is_patient, const std::function<void()>& loads) {
  // The two functions may wait for as long as the process is paused, so no visit spans them.
  while (is_patient()) {
    const ContextVisit visit(context_);
    const Clock::time_point began = Clock::now();
    if (!unload_spare() || Clock::now() - began < kShortWait) break;
  }
  loads();
  const ContextVisit visit(context_);
  const std::lock_guard lock(mutex_);
  load_spares();
}

}  // namespace wingbeat::engine
