// The options that belong to one operator. Each keeps them in a struct of its own, which nothing else has to know.
#pragma once

#include <any>
#include <vector>

namespace wingbeat::engine {

class OwnOptions {
 public:
  template <class Options>
  const Options* find() const {
    for (const Held& held : held_) {
      if (const auto* const options = std::any_cast<Options>(&held.options)) return options;
    }
    return nullptr;
  }

  // The defaults if it holds none of that type.
  template <class Options>
  const Options& get() const {
    static const Options& defaults = *new Options();
    const auto* const options = find<Options>();
    return options != nullptr ? *options : defaults;
  }

  template <class Options>
  Options& edit() {
    if (find<Options>() == nullptr) held_.push_back({Options{}, &are_equal<Options>});
    return const_cast<Options&>(*find<Options>());
  }

  bool operator==(const OwnOptions& other) const {
    for (const auto* const side : {this, &other}) {
      for (const Held& held : side->held_) {
        if (!held.are_equal(*this, other)) return false;
      }
    }
    return true;
  }

 private:
  struct Held {
    std::any options;
    bool (*are_equal)(const OwnOptions&, const OwnOptions&);
  };

  template <class Options>
  static bool are_equal(const OwnOptions& a, const OwnOptions& b) {
    return a.get<Options>() == b.get<Options>();
  }

  std::vector<Held> held_;
};

}  // namespace wingbeat::engine
