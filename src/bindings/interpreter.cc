#include "bindings/interpreter.h"

#include <unistd.h>

#include <list>

#include "graph/user_output.h"

namespace tammar::bindings {
namespace {

// An interpreter that is shutting down ends any other thread that wants the GIL, by unwinding its
// stack, which would abort the process in our destructors. Such a thread sleeps here instead.
template <class CallIntoPython>
void OrSleepForever(CallIntoPython call) {
  struct Guard {
    bool has_returned = false;
    ~Guard() {
      while (!has_returned) pause();
    }
  } guard;
  call();
  guard.has_returned = true;
}

struct RunningCall {
  const internal::RunContext* run;
  unsigned long thread;  // NOLINT(google-runtime-int): Python's type.
};

// Guarded by the GIL. Never destroyed, because the calls may outlast the program.
std::list<RunningCall>& RunningCalls() {
  static auto* const calls = new std::list<RunningCall>;
  return *calls;
}

void Release(PyObject* object) {
  if (Py_IsInitialized() == 0) return;
  OrSleepForever([&] {
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(object);
    PyGILState_Release(state);
  });
}

}  // namespace

WithGil::WithGil() : state_(PyGILState_UNLOCKED) {
  if (Py_IsInitialized() == 0) internal::Fail(Fault::kResources, "Python is shutting down");
  OrSleepForever([&] { state_ = PyGILState_Ensure(); });
}

WithGil::~WithGil() {
  OrSleepForever([&] { PyGILState_Release(state_); });
}

WithoutGil::~WithoutGil() {
  OrSleepForever([&] { PyEval_RestoreThread(state_); });
  for (RunningCall& call : RunningCalls()) {
    const bool is_other = call.thread != PyThread_get_thread_ident();
    if (is_other && call.run != nullptr && call.run->cancelled) {
      call.run = nullptr;
      PyThreadState_SetAsyncExc(call.thread, PyExc_KeyboardInterrupt);
    }
  }
}

PythonError::PythonError() : value_(nb::python_error().value().inc_ref().ptr(), Release) {}

void PythonError::Restore() const {
  PyErr_Restore(Py_NewRef(Py_TYPE(value_.get())), Py_NewRef(value_.get()),
                PyException_GetTraceback(value_.get()));
}

nb::object CallPython(nb::handle callable, const nb::tuple& args) {
  PyObject* result = nullptr;
  OrSleepForever([&] { result = PyObject_CallObject(callable.ptr(), args.ptr()); });
  if (result == nullptr) throw PythonError();
  return nb::steal(result);
}

Callback::Callback(nb::handle callable) : callable_(callable.inc_ref().ptr(), Release) {}

nb::object Callback::Call(const nb::tuple& args) const {
  std::list<RunningCall>& calls = RunningCalls();
  const auto call =
      calls.insert(calls.end(), {internal::InUserCode::Current(), PyThread_get_thread_ident()});
  try {
    nb::object result = CallPython(callable_.get(), args);
    calls.erase(call);
    return result;
  } catch (const PythonError&) {
    calls.erase(call);
    throw;
  }
}

}  // namespace tammar::bindings
