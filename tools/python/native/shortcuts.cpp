// The path of a PyTorch call that is like an earlier one, which wingbeat/_torch_calls.py explains and sets up. It
// knows PyTorch only as the Python objects that it is handed.
#include "tools/python/native/bindings.hpp"
#include "tools/python/native/launch.hpp"
#include "wingbeat/library.hpp"

namespace wingbeat::python {
namespace {

// Lookups by such names hit the interpreter's caches.
nb::object interned(const char* name) { return nb::steal(PyUnicode_InternFromString(name)); }

bool is_true(nb::handle value) { return static_cast<bool>(nb::bool_(value)); }

nb::object call_launch(nb::handle launch, nb::handle x, nb::handle second) {
  const Launch* native = nullptr;
  return nb::try_cast(launch, native, false) ? (*native)(x, second, nb::none()) : launch(x, second, nb::none());
}

// The fields of a _Shortcut.
constexpr size_t kRequest = 0, kMatches = 1, kSurroundings = 2, kEntry = 3, kRecorded = 4;

struct Shortcuts {
  nb::dict known;
  nb::object kept, count_of, dispatch_modes, forward_ad, is_grad_enabled, is_out_of_memory, otherwise;
  nb::object level_name = interned("_current_level"), clock_name = interned("clock"),
             last_use_name = interned("last_use"), launch_name = interned("launch");
  // The last that was taken, which a loop takes again without looking it up.
  mutable nb::object latest{};

  // `second` is a launch's second array, or None. Equal requests agree on which.
  nb::object operator()(nb::handle request, nb::handle x, nb::handle out, nb::handle second) const {
    if (out.is_none()) {
      try {
        if (nb::object y = by_any(request, x, second); y.is_valid()) return y;
      } catch (const nb::python_error& error) {
        // When memory runs out, the general path below frees some and tries again.
        if (!is_true(is_out_of_memory(error.value()))) throw;
      } catch (const Error& error) {
        if (error.status() != WINGBEAT_OUT_OF_MEMORY) throw;
      }
    }
    return otherwise(request, x, out, second);
  }

  // These two return no valid object if there is no shortcut that fits.
  nb::object by_any(nb::handle request, nb::handle x, nb::handle second) const {
    // Under a mode, the count may be a symbol, which has no hash.
    if (is_true(dispatch_modes()) || nb::cast<int>(nb::getattr(forward_ad, level_name)) >= 0) return {};
    if (const auto last = nb::borrow<nb::tuple>(latest); last.is_valid() && request.equal(last[kRequest])) {
      if (nb::object y = by(last, x, second); y.is_valid()) return y;
    }
    const nb::tuple key = nb::make_tuple(request, count_of(x));
    const auto candidates = nb::borrow<nb::tuple>(PyDict_GetItemWithError(known.ptr(), key.ptr()));
    if (!candidates.is_valid()) return PyErr_Occurred() != nullptr ? throw nb::python_error() : nb::object();
    for (const nb::handle candidate : candidates) {
      nb::object y = by(nb::borrow<nb::tuple>(candidate), x, second);
      if (!y.is_valid()) continue;
      latest = nb::borrow(candidate);
      return y;
    }
    return {};
  }

  nb::object by(const nb::tuple& shortcut, nb::handle x, nb::handle second) const {
    const nb::handle matches = shortcut[kMatches];
    if (!is_true(second.is_none() ? matches(x) : matches(x, second)) || !surroundings().equal(shortcut[kSurroundings]))
      return {};
    const nb::object entry = shortcut[kEntry]();
    if (entry.is_none()) return {};
    const nb::int_ now(nb::cast<int64_t>(nb::getattr(kept, clock_name)) + 1);
    nb::setattr(kept, clock_name, now);
    nb::setattr(entry, last_use_name, now);
    const nb::handle recorded = shortcut[kRecorded];
    if (!recorded.is_none() && is_true(is_grad_enabled())) return recorded(x);
    return call_launch(nb::getattr(entry, launch_name), x, second);
  }
};

nb::object as_transform(const Shortcuts& shortcuts) {
  return nb::cpp_function(Shortcuts(shortcuts), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
}

// From a gradient to the request's result. Its copy has a `latest` of its own, which the forward pass leaves alone.
nb::object as_backward(const Shortcuts& shortcuts, const nb::object& request) {
  return nb::cpp_function(
      [shortcuts, request](nb::handle gradient) { return shortcuts(request, gradient, nb::none(), nb::none()); });
}

}  // namespace

void bind_shortcuts(nb::module_& module) {
  nb::class_<Shortcuts>(module, "Shortcuts")
      .def(nb::init<nb::dict, nb::object, nb::object, nb::object, nb::object, nb::object, nb::object, nb::object>())
      .def("as_transform", as_transform)
      .def("as_backward", as_backward);
  // An autograd function's forward method, from a weak reference to a launch.
  module.def("as_forward", [](const nb::object& launch) {
    return nb::cpp_function(
        [launch](nb::handle /*context*/, nb::handle x) { return call_launch(launch(), x, nb::none()); });
  });
}

}  // namespace wingbeat::python
