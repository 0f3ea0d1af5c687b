// What a cufftHandle stands for. Wingbeat serves it until it is handed over, and NVIDIA's library from then on.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/api/cufft/real_cufft.hpp"
#include "engine/api/cufft/request.hpp"
#include "engine/api/cufft/site.hpp"
#include "engine/api/cufft/status.hpp"
#include "engine/api/cufft/ways.hpp"

namespace wingbeat::cufft {

// Like cuFFT, this goes by the plan's types, whichever function is called.
struct Execution {
  void* input;
  void* output;
  int direction;
};

using RealCall = std::function<cufftResult()>;

// The work area that a plan for this request would report here.
size_t work_bytes_for(const Request& request);

// It serves one thread at a time.
class CufftPlan {
 public:
  // These are for a plan that is not handed over. They throw Failure, or Unserved.
  size_t make(Request request);
  bool is_made() const { return made_.has_value(); }
  size_t work_bytes() const;
  void set_stream(cudaStream_t stream) { stream_ = stream; }
  void set_auto_allocation(bool is_on) { allocates_ = is_on; }
  void set_work_area(void* area);
  void limit_work_area(cufftXtWorkAreaPolicy policy) const;
  void set_property(cufftProperty property, Size value);
  Size property(cufftProperty property) const;
  void execute(const Execution& execution);

  bool is_handed_over() const { return twin_ != nullptr; }

  // Brings a twin in NVIDIA's library to this plan's state, and makes the call. Only if that succeeds is it handed
  // over.
  cufftResult hand_over(const Unserved& cause, const RealCall& call);
  // The same for a question, after which Wingbeat goes on serving the plan.
  cufftResult ask_twin(const Unserved& cause, const RealCall& call);

  // These are for a plan that is handed over, and for the call that hands it over.
  template <class Function, class... Arguments>
  cufftResult call_twin(Function RealCufft::*function, Arguments... arguments) const {
    return real_cufft()->call(function, *twin_, arguments...);
  }
  cufftResult forward_execution(const Execution& execution, const RealCall& call);
  void note_request(Request request) { request_ = std::move(request); }

 private:
  struct Made {
    Site site;
    Ways ways;
    size_t work_bytes;
    Memory own_area;
  };

  const Made& made() const;
  void check_execution(const Execution& execution) const;
  cufftResult repeat_on_twin();
  cufftResult call_new_twin(const Unserved& cause, const RealCall& call);
  size_t twin_work_bytes() const;

  Request request_{};  // Without lengths until the plan is made.
  std::optional<Made> made_;
  bool allocates_ = true;
  void* work_area_ = nullptr;
  cudaStream_t stream_ = nullptr;
  bool is_patient_ = false;  // The one property, which only NVIDIA's library has a use for.

  std::shared_ptr<const cufftHandle> twin_;
  std::string twin_cause_;
  std::array<std::optional<Tally>, Way::kCount> twin_tallies_;
};

}  // namespace wingbeat::cufft
