// Enters and leaves Python from the engine's threads. A failed run may leave a thread behind in
// user code, so all of this is safe while the interpreter shuts down.
#pragma once

#include <memory>

#include "bindings/module.h"

namespace tammar::bindings {

/// Holds the GIL. Throws if the interpreter is shutting down.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();

 private:
  PyGILState_STATE state_;
};

/// Releases the GIL for a call that waits. Afterwards, Python code that cancelled runs left
/// running gets a KeyboardInterrupt.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

using Waits = nb::call_guard<WithoutGil>;

/// A Python callable that any thread may copy and destroy.
class Callback {
 public:
  /// The caller holds the GIL.
  explicit Callback(nb::handle callable);

  /// The caller holds the GIL. A Python exception is thrown as nb::python_error.
  template <class... Args>
  nb::object operator()(const Args&... args) const {
    return Call(nb::make_tuple(args...));
  }

 private:
  nb::object Call(const nb::tuple& args) const;

  std::shared_ptr<PyObject> callable_;
};

}  // namespace tammar::bindings
