#include "tammar/plugin.h"

#include <arrow/config.h>
#include <dlfcn.h>

#include "api/access.h"
#include "api/user_aggregate.h"
#include "core/portable_function.h"

namespace tammar {
namespace {

// Arrow's classes change between major versions, so a plugin that links another one would crash.
// The PyArrow that its author has installed is an easy one to link by mistake.
void CheckArrowVersion(void* handle, const std::string& library) {
  // This is arrow::GetBuildInfo, which dlsym finds in whichever Arrow the plugin depends on.
  void* const symbol = dlsym(handle, "_ZN5arrow12GetBuildInfoEv");
  if (symbol == nullptr) return;
  const int linked = reinterpret_cast<decltype(&arrow::GetBuildInfo)>(symbol)().version_major;
  if (linked == ARROW_VERSION_MAJOR) return;
  internal::Fail(Fault::kIo, "the plugin '", library, "' links Arrow ", linked,
                 ": build it again with Tammar's copy of Arrow ", ARROW_VERSION_MAJOR);
}

struct PluginEntry {
  std::string library;
  std::string name;
  std::string argument;

  void* Find(const std::string& kind) const {
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) internal::Fail(Fault::kIo, "cannot load the plugin: ", dlerror());
    CheckArrowVersion(handle, library);
    return dlsym(handle, internal::Cat("tammar_", kind, '_', name).c_str());
  }

  template <class Made>
  auto* Factory(const std::string& kind) const {
    void* symbol = Find(kind);
    if (symbol == nullptr) {
      internal::Fail(Fault::kQuery, "'", library, "' registers no ", kind, " '", name, "'");
    }
    return reinterpret_cast<Made* (*)(const std::string&)>(symbol);
  }
};

struct MakeFromPlugin {
  PluginEntry entry;

  auto* Factory() const { return entry.Factory<Executor>("executor"); }
  std::unique_ptr<Executor> operator()() const {
    return std::unique_ptr<Executor>(Factory()(entry.argument));
  }
};

struct MakeRowsFromPlugin {
  PluginEntry entry;

  std::unique_ptr<RowExecutor> operator()() const {
    return std::unique_ptr<RowExecutor>(entry.Factory<RowExecutor>("row_executor")(entry.argument));
  }
};

// Only the entry is sent to workers. Each process loads the plugin and makes the aggregate once.
struct PluginSteps : internal::AggregateSteps {
  void Open() {
    aggregate.reset(entry.Factory<UserAggregate>("aggregate")(entry.argument));
    name = entry.name;
  }

  friend void Transfer(internal::Archive& archive, PluginSteps& steps) {
    archive(steps.entry);
    if (archive.is_loading()) steps.Open();
  }

  PluginEntry entry;
};

}  // namespace

AnyExecutor PluginExecutor(const std::string& library, const std::string& name,
                           const std::string& argument) {
  const MakeFromPlugin make{{library, name, argument}};
  if (make.entry.Find("row_executor") != nullptr) {
    return {internal::MakePortable(MakeRowsFromPlugin{make.entry}), name};
  }
  make.Factory();  // This throws now, rather than on a worker, if the library has no such executor.
  return {internal::MakePortable(make), name};
}

AnyAggregate PluginAggregate(const std::string& library, const std::string& name,
                             const std::string& argument) {
  PluginSteps steps{{}, {library, name, argument}};
  steps.Open();
  internal::AggregateCode code = internal::Describe(*steps.aggregate, name);
  code.run = internal::MakePortable(std::move(steps));
  return internal::Access::Make<AnyAggregate>(std::move(code));
}

}  // namespace tammar
