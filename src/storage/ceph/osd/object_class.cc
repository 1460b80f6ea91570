// libcls_tammar.so: hands a plan for one object to a runner. No exception may leave a method.
#include <dlfcn.h>
#include <rados/objclass.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <thread>

#include "storage/ceph/layout/object_class.h"
#include "storage/ceph/osd/runner_process.h"
#include "storage/protocol.h"

namespace tammar::internal::storage {
namespace {

// The runner is installed in the same folder as this library.
std::string RunnerPath() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&RunnerPath), &library);
  return std::filesystem::path(library.dli_fname).replace_filename(kRunnerProgram);
}

size_t MostRunners() {
  const char* given = std::getenv("TAMMAR_MAX_PLANS");
  return given != nullptr ? std::strtoul(given, nullptr, 10)
                          : size_t{4} * std::thread::hardware_concurrency();
}

int RunMethod(cls_method_context_t context, ceph::bufferlist* input, ceph::bufferlist* output) try {
  // It is never destroyed, since the OSD's threads may use it while the process exits.
  static auto* const kRunners = new RunnerPool(RunnerPath(), MostRunners());
  uint64_t object_size = 0;
  const int code = cls_cxx_stat(context, &object_size, nullptr);
  if (code < 0) return code;
  const auto read = [context](uint64_t offset, uint64_t size, char* out) {
    ceph::bufferlist bytes;
    // Ceph takes a size of 0 to mean the whole rest of the object.
    if (offset > INT32_MAX || size == 0) return false;
    const int count =
        cls_cxx_read(context, static_cast<int>(offset), static_cast<int>(size), &bytes);
    if (count < 0 || bytes.length() != size) return false;
    bytes.begin().copy(bytes.length(), out);
    return true;
  };
  const std::optional<std::string> reply = kRunners->Answer(object_size, input->to_str(), read);
  output->append(reply.value_or(std::string(1, static_cast<char>(ReplyKind::kBusy))));
  return 0;
} catch (...) {
  return -ENOMEM;
}

int VersionMethod(cls_method_context_t /*context*/, ceph::bufferlist* /*input*/,
                  ceph::bufferlist* output) try {
  if (access(RunnerPath().c_str(), X_OK) == 0) output->append(OwnIdentity());
  return 0;
} catch (...) {
  return -ENOMEM;
}

}  // namespace
}  // namespace tammar::internal::storage

CLS_INIT(tammar) {  // NOLINT(bugprone-reserved-identifier): Ceph's entry point.
  namespace storage = tammar::internal::storage;
  cls_handle_t handle = nullptr;
  cls_method_handle_t method = nullptr;
  cls_register(storage::kObjectClass, &handle);
  cls_register_cxx_method(handle, storage::kVersionMethod, CLS_METHOD_RD, storage::VersionMethod,
                          &method);
  cls_register_cxx_method(handle, storage::kRunMethod, CLS_METHOD_RD, storage::RunMethod, &method);
}
