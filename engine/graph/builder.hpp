// The moves that algorithms are written in. Splits and input views shape the next stage's load; merges and output
// views shape the last stage's store.
#pragma once

#include <map>
#include <vector>

#include "engine/graph/graph.hpp"

namespace wingbeat::engine {

enum class Element { same, real, complex };

// What will become of the stages that a builder is given.
struct Course {
  bool runs_backwards = false;
  bool is_mirrored = false;  // The same moves are made again for the opposite direction, and must give the same digits.
};

// Adds a step to the graph's last stage, and then the stages of the way back. The first of those has that stage's
// digits, and goes on in its registers. `arrays` are those that the others read. The last stage's array is left unset.
void join_halves(Graph& graph, Step middle_step, std::vector<Stage> back, const std::vector<Array>& arrays);

class GraphBuilder {
 public:
  // The extents are the input's: the batch axes first, and the first of those a launch argument.
  GraphBuilder(const std::vector<int64_t>& extents, bool is_complex, Course given);

  Graph& graph() { return graph_; }

  // Returns the digits, slowest first. A dimension that is already split gives its existing digits.
  std::vector<Dim> split(Dim whole, const std::vector<int64_t>& extents);
  Dim view_in(Dim whole, View view, int64_t extent, Element element = Element::same);
  void merge(Dim whole, const Sum& parts, std::optional<View> view = std::nullopt);
  Dim view_out(Dim line, View view, int64_t extent, Element element = Element::same);

  // A new digit, along which the next stage reads the same values again.
  Dim repeat(int64_t times);

  // Declares a dimension that exists only as these digits, so that `split` returns them.
  void set_pieces(Dim whole, std::vector<Dim> digits) { pieces_[whole] = std::move(digits); }
  Dim new_dim(int64_t extent);

  // The next stage starts after this boundary.
  void cross(Boundary boundary) { next_.before = boundary; }
  void add_stage(Dim unit, std::vector<Step> steps);

  // A point that `mirror` can return to.
  struct Mark {
    size_t stage = 0;
    size_t definitions = 0;
    std::vector<Dim> live;
    bool is_complex = true;
  };
  Mark mark() const { return {graph_.stages.size(), next_.read().definitions.size(), live_, is_complex_}; }

  // Adds a step to the last stage, then undoes everything since the mark: the same stages follow in reverse,
  // transposed, with their signs multiplied by `sign`. This builds a convolution: transform, product, inverse
  // transform.
  void mirror(const Mark& mark, Step middle_step, int sign);
  // `mirror`, where the middle step multiplies by a table that is indexed by the bins of `line`.
  void mirror_around_filter(const Mark& mark, Dim line, Step filter, int sign);

  // Runs all the stages so far backwards, so that the graph starts from their result and has come to the mark. That
  // must lie before the first stage.
  void turn_back(const Mark& mark);

  // Makes a mirrored graph's result differ in length from its input. From stage `middle` on, what would be stored to
  // `line` goes through `view` to a new dimension of this extent.
  void replace_result(size_t middle, Dim line, const View& view, int64_t extent);

  // From stage `first` on, a line that no stage transforms any more has only this extent. That stage reads it by
  // `view`.
  void narrow(size_t first, Dim line, const View& view, int64_t extent);

  // Names the first array "input" and the last "output", after reversing the graph if it runs backwards.
  Graph finish();

  const Course course;
  // Where the twiddle between two passes goes, before any reversal by `finish`.
  Cross cross_twiddle = Cross::folded;
  bool has_teams = false;

 private:
  void seal_array();
  void return_to(const Mark& mark);
  void replace(const std::vector<Dim>& old_dims, const std::vector<Dim>& new_dims);

  Graph graph_;
  std::vector<Dim> live_;  // The dimensions that the values have now.
  bool is_complex_;
  Stage next_;
  bool is_sealed_ = false;  // Whether the array that `next_` reads exists yet.
  std::map<Dim, std::vector<Dim>> pieces_;
};

}  // namespace wingbeat::engine
