// Calls into a shared library of the system that is loaded at its first use, rather than linked.
// Tammar then builds without the library's headers, and runs without the library until a query
// needs it. The caller declares the functions, so the library must have a stable C interface.
#pragma once

#include <string>

namespace tammar::internal {

/// A loaded library. It stays loaded until the process ends. Thread-safe.
class SystemLibrary {
 public:
  /// Throws a resources error if `file` cannot be loaded. The message begins with `need`, which
  /// tells the user what to install.
  SystemLibrary(const char* file, std::string need);

  /// Returns the address of a function, or throws a resources error.
  void* Find(const char* name) const;

 private:
  std::string need_;
  void* handle_;
};

template <class Signature>
class SystemFunction;

/// A function of a SystemLibrary. Nothing checks that `Signature` is right.
template <class Result, class... Arguments>
class SystemFunction<Result(Arguments...)> {
 public:
  SystemFunction(const SystemLibrary& library, const char* name)
      : address_(reinterpret_cast<Result (*)(Arguments...)>(library.Find(name))) {}

  Result operator()(Arguments... arguments) const { return address_(arguments...); }

 private:
  Result (*address_)(Arguments...);
};

}  // namespace tammar::internal
