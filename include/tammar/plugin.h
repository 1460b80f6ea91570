// C++ executors and aggregates that other processes find by name: workers, and Python.
//
// A plugin is a shared library built with these headers and the same Arrow as Tammar. It need not
// link Tammar.
#pragma once

#include "tammar/row_executor.h"
#include "tammar/user_aggregate.h"
#include "tammar/user_code.h"

/// At namespace scope: registers `Type`, an Executor that is constructed from a std::string.
#define TAMMAR_REGISTER_EXECUTOR(name, Type)                                                    \
  extern "C" __attribute__((visibility("default"))) ::tammar::Executor* tammar_executor_##name( \
      const std::string& argument) {                                                            \
    return new Type(argument);                                                                  \
  }

/// At namespace scope: registers `Type`, a RowExecutor that is constructed from a std::string.
#define TAMMAR_REGISTER_ROW_EXECUTOR(name, Type)                           \
  extern "C" __attribute__((visibility("default"))) ::tammar::RowExecutor* \
  tammar_row_executor_##name(const std::string& argument) {                \
    return new Type(argument);                                             \
  }

/// At namespace scope: registers `Type`, a UserAggregate that is constructed from a std::string.
#define TAMMAR_REGISTER_AGGREGATE(name, Type)                                \
  extern "C" __attribute__((visibility("default"))) ::tammar::UserAggregate* \
  tammar_aggregate_##name(const std::string& argument) {                     \
    return new Type(argument);                                               \
  }

namespace tammar {

/// Returns the executor that `library` registers as `name`. Each channel constructs its own from
/// `argument`. The library must be at the same path on every worker, and stays loaded. Throws an
/// I/O error if it cannot be loaded, and a query error if it lacks the name.
AnyExecutor PluginExecutor(const std::string& library, const std::string& name,
                           const std::string& argument = "");

/// Like PluginExecutor, for an aggregate. It is constructed from `argument` at the call, and again
/// by each worker for each query.
AnyAggregate PluginAggregate(const std::string& library, const std::string& name,
                             const std::string& argument = "");

}  // namespace tammar
