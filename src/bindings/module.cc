// Defines the module, and translates the engine's errors into Python's exceptions.
#include <arrow/memory_pool.h>

#include "bindings/module.h"

#include "bindings/interpreter.h"
#include "tammar/error.h"

namespace tammar::bindings {
namespace {

const char* ClassOf(Fault fault) {
  switch (fault) {
    case Fault::kQuery:
      return "QueryError";
    case Fault::kData:
      return "DataError";
    case Fault::kResources:
      return "ResourceError";
    case Fault::kIo:
      return "FileError";
    default:
      return "EngineError";
  }
}

void TranslateError(const std::exception_ptr& thrown, void* errors) {
  try {
    std::rethrow_exception(thrown);
  } catch (const PythonError& error) {
    error.Restore();
  } catch (const Error& error) {
    const nb::object message = LenientText(error.what());
    const nb::object type = nb::getattr(static_cast<PyObject*>(errors), ClassOf(error.fault()));
    const nb::object exception = type(message);
    if (const std::optional<Position>& position = error.position()) {
      exception.attr("line") = position->line;
      exception.attr("column") = position->column;
    }
    PyErr_SetObject(type.ptr(), exception.ptr());
  }
}

}  // namespace
}  // namespace tammar::bindings

NB_MODULE(_core, module) {
  namespace bindings = tammar::bindings;
  // The engine holds users' objects where the garbage collector cannot see them.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(
      bindings::TranslateError, nanobind::module_::import_("tammar._errors").release().ptr());
  // PyArrow's count of allocated bytes does not cover the engine's copy of Arrow.
  module.def("arrow_allocated_bytes",
             [] { return arrow::default_memory_pool()->bytes_allocated(); });
  bindings::BindCluster(module);
  bindings::BindExpressions(module);
  bindings::BindAggregates(module);
  bindings::BindNodes(module);
  bindings::BindStorage(module);
  bindings::BindStreams(module);
  bindings::BindOrdered(module);
  bindings::BindPatterns(module);
  bindings::BindSql(module);
  bindings::BindFileOptions(module);
  bindings::BindWriting(module);
  bindings::BindClouds(module);
  bindings::BindFlightServer(module);
  bindings::BindLakes(module);
  bindings::BindForeign(module);
  bindings::BindTimeWindows(module);
  bindings::BindWatching(module);
  bindings::BindListings(module);
}
