#include "io/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "core/error.h"

namespace tammar::internal {

arrow::internal::FileDescriptor MakeTemporaryFile(std::string_view context) {
  std::error_code ignored;
  std::string name = std::filesystem::temp_directory_path(ignored) / "tammar-XXXXXX";
  arrow::internal::FileDescriptor file(mkostemp(name.data(), O_CLOEXEC));
  const auto fail = [&] {
    const std::string reason = std::generic_category().message(errno);
    Fail(Fault::kIo, context, ": ", reason);
  };
  if (file.closed()) fail();
  if (unlink(name.c_str()) != 0) fail();
  return file;
}

}  // namespace tammar::internal
