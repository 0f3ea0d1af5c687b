// The discrete Hartley transform, as FFTW defines it: H[k] = Re X[k] - Im X[k] along each axis, where X is the DFT.
#include "engine/operators/list.hpp"

namespace wingbeat::engine {
namespace {

class Hartley final : public Transform {
 public:
  Hartley() : Transform({.name = "dht"}) {}

  // (1 - i) conj X[k] = H[k] - i H[n - k], which is the pair that `folded_bins` stores. Reading the line backwards
  // conjugates X and shifts it by one sample. The weights undo that shift, and turn by the angle of 1 - i.
  void add_axis(Line& line) const override {
    const int64_t n = line.n;
    const int64_t bins = n / 2 + 1;
    line.in({View::Kind::reversed, {n}}, n);
    line.real_dft(-1);
    line.out(weights(-1, 8 * n, bins, 8, n), bins);
    line.out({View::Kind::folded_bins, {n}}, n, Element::real);
    line.builder.graph().gain *= quad_sqrt(2);
  }
};

}  // namespace

const Transform& dht_operator() { return record<Hartley>(); }

}  // namespace wingbeat::engine
