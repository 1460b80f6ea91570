#include "bindings/interpreter.h"

#include <unistd.h>

#include <list>

#include "core/portable_function.h"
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

// A call of a Callback that has not returned yet, and the run that made it.
struct RunningCall {
  const internal::RunContext* run;
  PyThreadState* thread;
};

// Guarded by the GIL. Never destroyed, because the calls may outlast the program.
std::list<RunningCall>& RunningCalls() {
  static auto* const calls = new std::list<RunningCall>;
  return *calls;
}

// Many libraries can never be imported again once an import of them has been cut short.
bool IsImporting(PyThreadState* thread) {
  // A garbage collection could run Python code, and so let that thread change its stack.
  const bool had_collector = PyGC_Disable() != 0;
  nb::object frame = nb::steal(reinterpret_cast<PyObject*>(PyThreadState_GetFrame(thread)));
  bool is_importing = false;
  for (; !is_importing && frame.is_valid() && !frame.is_none(); frame = frame.attr("f_back")) {
    const nb::object file = frame.attr("f_code").attr("co_filename");
    is_importing =
        PyUnicode_CompareWithASCIIString(file.ptr(), "<frozen importlib._bootstrap>") == 0;
  }
  if (had_collector) PyGC_Enable();
  return is_importing;
}

void Release(PyObject* object) {
  if (Py_IsInitialized() == 0) return;
  OrSleepForever([&] {
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(object);
    PyGILState_Release(state);
  });
}

// Calls a function of python/tammar/_user_code/pickling.py. The caller holds the GIL.
nb::object CallPickling(const char* name, nb::handle argument) {
  return CallPython(nb::module_::import_("tammar._user_code.pickling").attr(name),
                    nb::make_tuple(argument));
}

struct RaisePickled {
  std::string pickled;

  void operator()() const {
    const WithGil gil;
    CallPickling("raise_exception", ToPythonBytes(pickled));
  }
};

thread_local std::weak_ptr<bool> is_interrupt_due;

}  // namespace

nb::bytes ToPythonBytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

std::string FromPythonBytes(nb::handle object) {
  const auto bytes = nb::cast<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

nb::object LenientText(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

WithGil::WithGil() : state_(PyGILState_UNLOCKED) {
  if (Py_IsInitialized() == 0) internal::Fail(Fault::kResources, "Python is shutting down");
  OrSleepForever([&] { state_ = PyGILState_Ensure(); });
}

WithGil::~WithGil() {
  OrSleepForever([&] { PyGILState_Release(state_); });
}

void RaiseInterrupts() {
  const WithGil gil;
  if (const std::shared_ptr<bool> is_due = is_interrupt_due.lock(); is_due && *is_due) {
    // It is raised only once, so that the clean-up that follows can wait too.
    *is_due = false;
    PyErr_SetNone(PyExc_KeyboardInterrupt);
    throw PythonError();
  }
  if (PyErr_CheckSignals() != 0) throw PythonError();
}

WithoutGil::WithoutGil() : interrupts_(RaiseInterrupts), state_(PyEval_SaveThread()) {}

WithoutGil::~WithoutGil() {
  OrSleepForever([&] { PyEval_RestoreThread(state_); });
  for (RunningCall& call : RunningCalls()) {
    const bool is_cancelled = call.run != nullptr && call.run->cancelled;
    if (is_cancelled && call.thread != state_ && !IsImporting(call.thread)) {
      call.run = nullptr;
      PyThreadState_SetAsyncExc(call.thread->thread_id, PyExc_KeyboardInterrupt);
    }
  }
}

ThreadInterrupter::ThreadInterrupter() { is_interrupt_due = is_due_; }

PythonError::PythonError()
    : value_(nb::python_error().value().inc_ref().ptr(), Release),
      description_(internal::Cat(Py_TYPE(value_.get())->tp_name, " in Python code")) {}

void PythonError::Restore() const {
  PyErr_Restore(Py_NewRef(Py_TYPE(value_.get())), Py_NewRef(value_.get()),
                PyException_GetTraceback(value_.get()));
}

std::string PythonError::ToBytes() const {
  const WithGil gil;
  const RaisePickled raise{FromPythonBytes(CallPickling("dump_exception", value_.get()))};
  return internal::ToBytes(internal::MakePortable(raise));
}

void Transfer(internal::Archive& archive, Callback& callback) {
  const WithGil gil;
  if (archive.is_digest()) {
    const nb::object digest = nb::module_::import_("tammar._user_code.digest").attr("digest_code");
    const nb::object code =
        CallPython(digest, nb::make_tuple(nb::handle(callback.callable_.get())));
    archive.Save(FromPythonBytes(code));
    return;
  }
  if (!archive.is_loading()) {
    archive.Save(FromPythonBytes(CallPickling("dump_code", callback.callable_.get())));
    return;
  }
  const auto pickled = archive.Load<std::string>();
  callback = Callback(CallPickling("load_code", ToPythonBytes(pickled)));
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
      calls.insert(calls.end(), {internal::InUserCode::Current(), PyThreadState_Get()});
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
