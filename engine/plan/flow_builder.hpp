// The moves that algorithms are written in. Splits and input views shape the next stage's load; merges and output
// views shape the last stage's store.
#pragma once

#include <map>
#include <vector>

#include "engine/plan/flow.hpp"

namespace wingbeat::engine {

enum class Element { same, real, complex };

class FlowBuilder {
 public:
  FlowBuilder(const std::vector<int64_t>& extents, bool is_complex);

  Flow& flow() { return flow_; }

  // Slowest first. A dimension that was split early, and is still in pieces, gives the same digits again.
  std::vector<Dim> split(Dim whole, const std::vector<int64_t>& extents);
  Dim view_in(Dim whole, View view, int64_t extent, Element element = Element::same);

  void merge(Dim whole, const Sum& parts);
  Dim view_out(Dim line, View view, int64_t extent, Element element = Element::same);
  // Has `split` give these digits for a dimension that no array holds whole.
  void set_pieces(Dim whole, std::vector<Dim> digits) { pieces_[whole] = std::move(digits); }
  Dim new_dim(int64_t extent);

  // The next stage starts after this boundary.
  void cross(Boundary boundary) { next_.before = boundary; }
  void add_stage(Dim unit, std::vector<Step> steps);

  // A convolution is the stages since `mark`, a filter on the spectrum of `line`, and the same stages transposed,
  // their signs multiplied by `sign`. Only definitions made since the mark are undone.
  struct Mark {
    size_t stage = 0;
    size_t definitions = 0;
    std::vector<Dim> live;
    bool is_complex = true;
  };
  Mark mark() const { return {flow_.stages.size(), next_.read.size(), live_, is_complex_}; }
  void convolve(const Mark& mark, Dim line, Step filter, int sign);
  // The same, with a step in the middle that knows its own index.
  void mirror(const Mark& mark, Step middle_step, int sign);
  // After a mirror at stage `middle`, has the way back store through this view where the way there read `line`.
  void return_through(size_t middle, Dim line, const View& view, int64_t extent);

  Flow finish(bool backwards);

 private:
  void seal_array();
  void replace(const std::vector<Dim>& old_dims, const std::vector<Dim>& new_dims);

  Flow flow_;
  std::vector<Dim> live_;
  bool is_complex_;
  Stage next_;
  std::map<Dim, std::vector<Dim>> pieces_;
};

// Replaces the definition's whole by its parts, and returns the weight that the whole had (0 if it is absent).
int64_t substitute(Sum& sum, Dim whole, const Sum& parts);

}  // namespace wingbeat::engine
