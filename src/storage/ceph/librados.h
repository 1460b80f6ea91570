// The functions of Ceph's client library that Tammar calls. The library is loaded when a pool is
// first opened, so a machine that uses no pool does not need it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>

#include "core/system_library.h"

namespace tammar::internal::storage {

/// Each member is the function `rados_NAME` of rados/librados.h, whose handles are all `void*`.
struct Librados {
  /// Throws a resources error if the library is not installed.
  static const Librados& Get() {
    static const Librados kFunctions;
    return kFunctions;
  }

  /// The comparison LIBRADOS_CMPXATTR_OP_EQ.
  static constexpr uint8_t kEqual = 1;

  template <class Signature>
  using F = SystemFunction<Signature>;

  SystemLibrary library{"librados.so.2", "Ceph pools need librados: install the package librados2"};

  F<int(void**, const char*, const char*, uint64_t)> create2{library, "rados_create2"};
  F<int(void*, const char*)> conf_read_file{library, "rados_conf_read_file"};
  F<int(void*, const char*, const char*)> conf_set{library, "rados_conf_set"};
  F<int(void*)> connect{library, "rados_connect"};
  F<void(void*)> shutdown{library, "rados_shutdown"};
  F<int(void*, const char*, void**)> ioctx_create{library, "rados_ioctx_create"};
  F<void(void*)> ioctx_destroy{library, "rados_ioctx_destroy"};

  F<int(void*, const char*, uint64_t*, time_t*)> stat{library, "rados_stat"};
  F<int(void*, const char*, const char*, size_t)> write_full{library, "rados_write_full"};
  F<int(void*, const char*)> remove{library, "rados_remove"};
  F<void(char*)> buffer_free{library, "rados_buffer_free"};

  F<void*()> create_read_op{library, "rados_create_read_op"};
  F<void(void*)> release_read_op{library, "rados_release_read_op"};
  F<void(void*, uint64_t, size_t, char*, size_t*, int*)> read_op_read{library,
                                                                      "rados_read_op_read"};
  F<void(void*, const char*, const char*, const char*, size_t, char**, size_t*, int*)> read_op_exec{
      library, "rados_read_op_exec"};
  F<void(void*, const char*, const char*, uint64_t, void**, unsigned char*, int*)>
      read_op_omap_get_vals2{library, "rados_read_op_omap_get_vals2"};
  F<int(void*, void*, const char*, int)> read_op_operate{library, "rados_read_op_operate"};
  F<int(void*, char**, char**, size_t*)> omap_get_next{library, "rados_omap_get_next"};
  F<void(void*)> omap_get_end{library, "rados_omap_get_end"};

  F<void*()> create_write_op{library, "rados_create_write_op"};
  F<void(void*)> release_write_op{library, "rados_release_write_op"};
  F<void(void*, const char*, uint8_t, const char*, size_t, int*)> write_op_omap_cmp{
      library, "rados_write_op_omap_cmp"};
  F<void(void*, const char* const*, const char* const*, const size_t*, size_t)> write_op_omap_set{
      library, "rados_write_op_omap_set"};
  F<void(void*, const char* const*, size_t)> write_op_omap_rm_keys{library,
                                                                   "rados_write_op_omap_rm_keys"};
  F<int(void*, void*, const char*, time_t*, int)> write_op_operate{library,
                                                                   "rados_write_op_operate"};
};

}  // namespace tammar::internal::storage
