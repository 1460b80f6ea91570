#include "io/pipes.h"

#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>

#include "core/arrow_status.h"
#include "core/buffer.h"
#include "io/folder/walk.h"
#include "io/parallel.h"
#include "io/temporary_file.h"

namespace tammar::internal {
namespace {

using arrow::internal::FileDescriptor;

constexpr std::string_view kStandardInput = "/dev/stdin";

std::string CannotCopy(const std::string& location) {
  return Cat("cannot read '", location, "' into a temporary file");
}

[[noreturn]] void FailOnPipe(const std::string& location) {
  const std::string reason = std::generic_category().message(errno);
  Fail(Fault::kIo, CannotCopy(location), ": ", reason);
}

// Standard input may be a socket, which cannot be opened again. A FIFO is opened without waiting
// for its writer, so that the wait can be interrupted.
FileDescriptor OpenPipe(const std::string& location) {
  FileDescriptor pipe(location == kStandardInput
                          ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(location.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (pipe.closed()) FailOnPipe(location);
  return pipe;
}

void CopyPipe(const std::string& location, const FileDescriptor& copy) {
  const FileDescriptor pipe = OpenPipe(location);
  constexpr size_t kBufferBytes = size_t{256} << 10;
  Buffer buffer(kBufferBytes);
  while (true) {
    InterruptScope::Check();
    pollfd readable{.fd = pipe.fd(), .events = POLLIN};
    if (poll(&readable, 1, kInterruptInterval.count()) <= 0) continue;
    const ssize_t size = read(pipe.fd(), buffer.as(), buffer.size());
    if (size == 0) return;
    if (size > 0) {
      Check(arrow::internal::FileWrite(copy.fd(), buffer.as<uint8_t>(), size), Fault::kIo,
            CannotCopy(location));
    } else if (errno != EINTR && errno != EAGAIN) {
      FailOnPipe(location);
    }
  }
}

}  // namespace

bool IsPipe(const std::string& location) {
  std::error_code unknown;
  return location == kStandardInput || location.starts_with("/dev/fd/") ||
         std::filesystem::is_fifo(location, unknown);
}

DataFile PipeCopies::Add(const std::string& location) {
  const auto copy = std::make_shared<FileDescriptor>(MakeTemporaryFile(CannotCopy(location)));
  CopyPipe(location, *copy);
  struct stat info{};
  if (fstat(copy->fd(), &info) != 0) FailOnPipe(location);
  static std::atomic<bool> has_read_input = false;
  if (location == kStandardInput) {
    const bool is_second_read = has_read_input.exchange(true);
    if (is_second_read && info.st_size == 0) {
      Fail(Fault::kIo, "standard input has been read already; read it once, as a view or a stream");
    }
  }
  files_.push_back(copy);
  return {.path = std::filesystem::absolute(location),
          .size = info.st_size,
          .modified_nanos = NanosOf(info.st_mtim),
          .copy = Cat("/proc/", getpid(), "/fd/", copy->fd())};
}

}  // namespace tammar::internal
