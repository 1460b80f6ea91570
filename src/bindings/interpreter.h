// Enters and leaves Python from the engine's threads. A failed run may leave a thread behind in
// user code, so all of this is safe while the interpreter shuts down.
#pragma once

#include <exception>
#include <memory>
#include <stdexcept>

#include "bindings/module.h"
#include "cluster/failure.h"
#include "core/interrupt.h"

namespace tammar::bindings {

// The caller of these three holds the GIL.
nb::bytes ToPythonBytes(std::string_view bytes);
std::string FromPythonBytes(nb::handle object);
/// Returns a str in which bytes that are not UTF-8 are escaped. Messages and descriptions may quote
/// the bytes of a damaged file, or of a file's name.
nb::object LenientText(const std::string& text);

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

/// Throws what a signal handler raises, or the KeyboardInterrupt of a ThreadInterrupter.
void RaiseInterrupts();

/// Releases the GIL for a call that waits, and lets Ctrl-C interrupt that call. When it takes the
/// GIL back, it raises KeyboardInterrupt in any Python code that a cancelled run has left running,
/// unless that code is in the middle of an import.
class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  internal::InterruptScope interrupts_;
  PyThreadState* state_;
};

using Waits = nb::call_guard<WithoutGil>;

/// Does for the thread that made it what Ctrl-C does for the main one, which alone gets signals. It
/// works until it is destroyed, or until that thread makes another.
class ThreadInterrupter {
 public:
  ThreadInterrupter();

  /// Any thread may call it, with the GIL. The current or next long wait raises KeyboardInterrupt.
  void Interrupt() const { *is_due_ = true; }

 private:
  std::shared_ptr<bool> is_due_ = std::make_shared<bool>(false);
};

/// A Python exception on its way through the engine. Unlike nb::python_error, any thread may
/// destroy it at any time.
class PythonError : public internal::PortableException {
 public:
  /// Takes over the exception that is being raised. The caller holds the GIL.
  PythonError();

  const char* what() const noexcept override { return description_.what(); }
  /// Raises it again. The caller holds the GIL.
  void Restore() const;
  std::string ToBytes() const override;

 private:
  std::shared_ptr<PyObject> value_;
  std::runtime_error description_;  // Unlike a string, it is copied without throwing.
};

/// The caller holds the GIL. Throws a PythonError.
nb::object CallPython(nb::handle callable, const nb::tuple& args = {});

/// A Python callable that any thread may copy and destroy.
class Callback {
 public:
  Callback() = default;
  /// The caller holds the GIL.
  explicit Callback(nb::handle callable);

  /// The caller holds the GIL. Throws a PythonError.
  template <class... Args>
  nb::object operator()(const Args&... args) const {
    return Call(nb::make_tuple(args...));
  }

  /// Sends the callable to another process as a pickle.
  friend void Transfer(internal::Archive& archive, Callback& callback);

 private:
  nb::object Call(const nb::tuple& args) const;

  std::shared_ptr<PyObject> callable_;
};

}  // namespace tammar::bindings
