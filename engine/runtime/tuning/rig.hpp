// Scratch data and a stream on which the plans of one problem are run, compared and timed.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/runtime/plan.hpp"
#include "engine/runtime/tuning/probe.hpp"

namespace wingbeat::engine {

// Code that may use its pointers and scalars cannot run without the caller's, so code that only converts stands in.
Problem with_runnable_code(Problem problem);

// Whether two right mappings must give finite outputs that are close. The caller's code and narrower types promise
// neither, and squares may overflow.
bool has_comparable_output(const Problem& problem);

// The planning form that stands in for a problem. It has the same kernels, a scale and matrices that keep values in
// range, and a batch that is cut down to its class and to a share of `free_bytes`.
Problem form_to_time(const Problem& problem, size_t free_bytes);

Plan load_candidate(const std::shared_ptr<Device>& device, const Problem& form, const Mapping& mapping);

// Of one execution, on scratch data.
double measured_seconds(const Plan& plan);

// The value below which this share of the samples lies.
double quantile(std::vector<double> samples, double share);

class Rig {
 public:
  // With several `copies` of its data, a plan that works in place takes them in turn, and so finds less of it in L2.
  explicit Rig(const std::shared_ptr<Device>& device, int64_t copies = 1);

  // Comes first. The plans given to the rest must be this form's.
  void set_problem(const Problem& form);

  // Runs the plan once, on fresh input and poisoned output and workspace. Throws Fault::device if it changes an input
  // that it should keep, or leaves anything in the output that is not finite.
  Digest check(const Plan& plan);

  // The seconds of one execution, from a few samples.
  double time(const Plan& plan);

  // The plans take turns for about `seconds`, so that drift affects all alike. Returns each one's time in each round.
  std::vector<std::vector<double>> race(std::span<const Plan* const> plans, double seconds);

 private:
  struct Buffer {
    DeviceMemory memory;
    int64_t capacity = 0;
    std::span<std::byte> used;
  };

  void reserve(Buffer& buffer, int64_t bytes);
  void prepare_filters();
  void execute(const Plan& plan, int execution = 0) const;
  Digest digest(Side side) const;
  TimedStream::Work sample_of(const Plan& plan);

  std::shared_ptr<Device> device_;
  std::unique_ptr<TimedStream> stream_;
  Probe probe_;
  int64_t most_copies_;
  int64_t copies_ = 1;
  Problem form_;
  Buffer input_;
  Buffer output_;
  Buffer workspace_;
  Buffer scales_;
  DeviceMemory filter_;  // Prepared. Null unless the form is a convolution.
  DeviceMemory record_;  // Of an instrumented form.
  FieldPointers fields_;
  std::byte* input_zero_ = nullptr;
  std::byte* output_zero_ = nullptr;
  Digest fresh_input_;
  int executions_ = 0;  // In one sample. The first plan sets it for all, so that all carry the same overhead.
  double sample_seconds_ = 0;
};

}  // namespace wingbeat::engine
