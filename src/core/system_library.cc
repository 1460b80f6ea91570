#include "core/system_library.h"

#include <dlfcn.h>

#include <utility>

#include "core/error.h"

namespace tammar::internal {

SystemLibrary::SystemLibrary(const char* file, std::string need)
    : need_(std::move(need)), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) Fail(Fault::kResources, need_, " (", dlerror(), ")");
}

void* SystemLibrary::Find(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) Fail(Fault::kResources, need_, " (", dlerror(), ")");
  return address;
}

}  // namespace tammar::internal
