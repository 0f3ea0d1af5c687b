// Lets a background thread call into a context that the application may destroy or reset at any moment.
#pragma once

#include "engine/device/cuda/context.hpp"

namespace wingbeat::engine {

// Call it during one of the application's own calls, when the context is sure to exist. Visits are refused until then.
void allow_visits(const Context& context);

// While it lasts the context is current, and a thread that destroys it waits. It fails if that has already begun.
class ContextVisit {
 public:
  explicit ContextVisit(const Context& context);

 private:
  class Hold {
   public:
    explicit Hold(CUcontext handle);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    CUcontext handle_;
  };

  Hold hold_;
  ContextScope inside_;
};

}  // namespace wingbeat::engine
