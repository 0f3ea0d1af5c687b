#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tools/python/native/bindings.hpp"
#include "tools/python/native/launch.hpp"
#include "tools/python/native/lifetime.hpp"
#include "wingbeat/wingbeat.hpp"

namespace wingbeat::python {
namespace {

// An operand's number, its address and its size in bytes.
using Bindings = std::vector<std::tuple<wingbeat_operand, uintptr_t, size_t>>;

void* pointer_to(uintptr_t address) { return reinterpret_cast<void*>(address); }

std::vector<wingbeat_binding> for_c(const Bindings& bindings) {
  std::vector<wingbeat_binding> result;
  for (const auto& [operand, address, bytes] : bindings) result.push_back({operand, pointer_to(address), bytes});
  return result;
}

int gpu_named(const std::string& device) {
  if (device == "emulator") return kHost;
  return device == "cuda" ? current_gpu() : std::stoi(device.substr(device.find(':') + 1));
}

class LivePlan {
 public:
  // The options name `device` too, so the library has checked it before it is read here.
  LivePlan(const Problem& problem, const Options& options, const std::string& device)
      : plan_(problem, options), workspace_bytes_(plan_.workspace_bytes()), gpu_(gpu_named(device)) {
    if (gpu_ == kHost) return;
    lease_.emplace(retired_plans(), std::make_shared<Plan>(plan_), gpu_);
    retired_plans().sweep();
  }

  const Plan& plan() const { return plan_; }
  const wingbeat_plan* handle() const { return plan_.handle(); }
  int gpu() const { return gpu_; }

  // These three return whether a graph captured the work.
  bool run(const Addresses& at, size_t argument_bytes, uintptr_t stream) const {
    return enqueue(stream, [&](wingbeat_stream on) {
      if (at.scales == 0 && at.argument == 0) {
        return wingbeat_execute(plan_.handle(), pointer_to(at.input), pointer_to(at.output), pointer_to(at.workspace),
                                workspace_bytes_, on);
      }
      // As for wingbeat_execute, whoever made the launch has seen to the arrays' sizes.
      std::array<wingbeat_binding, 5> bindings{{{WINGBEAT_INPUT, pointer_to(at.input), SIZE_MAX},
                                                {WINGBEAT_OUTPUT, pointer_to(at.output), SIZE_MAX},
                                                {WINGBEAT_WORKSPACE, pointer_to(at.workspace), workspace_bytes_}}};
      size_t count = 3;
      if (at.scales != 0) bindings.at(count++) = {WINGBEAT_SCALES, pointer_to(at.scales), SIZE_MAX};
      if (at.argument != 0) bindings.at(count++) = {WINGBEAT_ARRAY_ARGUMENT, pointer_to(at.argument), argument_bytes};
      return wingbeat_execute_bound(plan_.handle(), bindings.data(), count, on);
    });
  }
  bool run_bound(const Bindings& bindings, uintptr_t stream) const {
    return enqueue(stream, [&](wingbeat_stream on) {
      return wingbeat_execute_bound(plan_.handle(), for_c(bindings).data(), bindings.size(), on);
    });
  }
  bool prepare_filter(uintptr_t filter, uintptr_t prepared, uintptr_t workspace, size_t bytes, uintptr_t stream) const {
    return enqueue(stream, [&](wingbeat_stream on) {
      return wingbeat_prepare_filter(plan_.handle(), pointer_to(filter), pointer_to(prepared), pointer_to(workspace),
                                     bytes, on);
    });
  }
  void run_host(const Bindings& bindings) const {
    detail::check(wingbeat_execute_host(plan_.handle(), for_c(bindings).data(), bindings.size()));
  }

 private:
  template <class Execute>
  bool enqueue(uintptr_t stream, Execute execute) const {
    detail::check(execute(stream_at(stream)));
    if (!lease_) return false;
    if (!is_legacy(stream_at(stream))) return lease_->lifetime().note_use(stream_at(stream)) == Lifetime::Use::captured;
    lease_->lifetime().note_default_stream();
    return false;
  }

  Plan plan_;
  size_t workspace_bytes_;
  int gpu_;
  std::optional<Lease> lease_;
};

Launch launch_of(const LivePlan& plan, const nb::object& allocate, const nb::object& allocate_workspace,
                 const nb::object& address, const nb::object& stream, const nb::object& keep,
                 const nb::object& allocate_scales, size_t argument_bytes) {
  const auto run = [&plan, argument_bytes, owner = nb::find(plan)](const Addresses& at, uintptr_t on) {
    const nb::gil_scoped_release unlocked;
    return plan.run(at, argument_bytes, on);
  };
  return {run, allocate, allocate_scales, allocate_workspace, address, stream, keep};
}

// Attributes go by their numbers, so a new one needs no new binding.
template <class Result, class Holder = LivePlan, class Function>
auto plan_query(Function function) {
  return [function](const Holder& holder, wingbeat_plan_attribute attribute) {
    return detail::result_of<Result>(function, holder.handle(), attribute);
  };
}

template <class Result, class Function>
auto problem_query(Function function) {
  return [function](const Problem& problem, wingbeat_problem_attribute attribute) {
    return detail::result_of<Result>(function, problem.handle(), attribute);
  };
}

void bind_problem(nb::module_& module) {
  nb::class_<Problem>(module, "Problem")
      .def(
          "__init__",
          [](Problem* self, const std::string& text, const std::string& load, const std::string& store,
             const std::vector<double>& window, const std::string& between) {
            new (self) Problem(text, {load, store, window, between});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg() = "")
      .def("derive", &Problem::with)
      .def("has_option", &Problem::has_option)
      .def("moduli", &Problem::moduli)
      .def("roots", &Problem::roots)
      .def("text", problem_query<const char*>(wingbeat_problem_get_text))
      .def("integer", problem_query<int64_t>(wingbeat_problem_get_integer))
      .def("integers",
           [](const Problem& problem, wingbeat_problem_attribute attribute) {
             return detail::list_of<int64_t>(wingbeat_problem_get_list, problem.handle(), attribute);
           })
      .def("operand_text",
           [](const Problem& problem, wingbeat_operand operand, wingbeat_operand_attribute attribute) {
             return detail::result_of<const char*>(wingbeat_operand_get_text, problem.handle(), operand, attribute);
           })
      .def("operand_integer",
           [](const Problem& problem, wingbeat_operand operand, wingbeat_operand_attribute attribute) {
             return detail::result_of<int64_t>(wingbeat_operand_get_integer, problem.handle(), operand, attribute);
           })
      .def("operand_integers",
           [](const Problem& problem, wingbeat_operand operand, wingbeat_operand_attribute attribute) {
             return detail::list_of<int64_t>(wingbeat_operand_get_list, problem.handle(), operand, attribute);
           });
}

}  // namespace

void bind_plans(nb::module_& module) {
  bind_problem(module);
  module.def("finish_compiling", finish_compiling, WithoutGil());
  nb::class_<Plan>(module, "Preview", nb::is_weak_referenceable())
      .def_static("of", &Plan::preview, WithoutGil())
      .def("text", plan_query<const char*, Plan>(wingbeat_plan_get_text))
      .def("integer", plan_query<int64_t, Plan>(wingbeat_plan_get_integer));
  nb::class_<Launch>(module, "Launch", nb::is_weak_referenceable())
      .def("__call__", &Launch::operator(), nb::arg(), nb::arg().none(), nb::arg().none());
  nb::class_<LivePlan>(module, "Plan", nb::is_weak_referenceable())
      .def(nb::init<const Problem&, const Options&, const std::string&>(), WithoutGil())
      .def_prop_ro("gpu", &LivePlan::gpu)
      .def("launch", launch_of, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg())
      .def("run_bound", &LivePlan::run_bound, WithoutGil())
      .def("prepare_filter", &LivePlan::prepare_filter, WithoutGil())
      .def("run_host", &LivePlan::run_host, WithoutGil())
      .def("text", plan_query<const char*>(wingbeat_plan_get_text))
      .def("integer", plan_query<int64_t>(wingbeat_plan_get_integer))
      .def("real", plan_query<double>(wingbeat_plan_get_real))
      .def(
          "candidates", [](const LivePlan& live) { return live.plan().candidates(); }, WithoutGil());
}

}  // namespace wingbeat::python
