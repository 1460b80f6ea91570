#include "tammar/plugin.h"

#include <dlfcn.h>

#include "core/portable_function.h"

namespace tammar {
namespace {

struct MakeFromPlugin {
  std::string library;
  std::string name;
  std::string argument;

  auto* Factory() const {
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) internal::Fail(Fault::kIo, "cannot load the plugin: ", dlerror());
    void* symbol = dlsym(handle, ("tammar_executor_" + name).c_str());
    if (symbol == nullptr) {
      internal::Fail(Fault::kQuery, "'", library, "' registers no executor '", name, "'");
    }
    return reinterpret_cast<Executor* (*)(const std::string&)>(symbol);
  }

  std::unique_ptr<Executor> operator()() const {
    return std::unique_ptr<Executor>(Factory()(argument));
  }
};

}  // namespace

AnyExecutor PluginExecutor(const std::string& library, const std::string& name,
                           const std::string& argument) {
  const MakeFromPlugin make{library, name, argument};
  make.Factory();
  return {internal::MakePortable(make), name};
}

}  // namespace tammar
