#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tammar::internal {

/// An exclusive lock on a file of this machine. The kernel ends it when the process dies, which is
/// how others can tell a dead writer from a slow one.
class FileLock {
 public:
  /// Makes the file if need be. Returns nothing if another holds the lock, or if the file or its
  /// folder was deleted meanwhile. Other failures are errors that name `shown`.
  static std::optional<FileLock> Try(const std::string& path, std::string_view shown);

  FileLock(FileLock&& other) noexcept;
  FileLock& operator=(FileLock&& other) noexcept;
  ~FileLock();

  /// False if the file system has no locks, so that every attempt succeeds.
  bool is_enforced() const { return is_enforced_; }
  /// Appends to the file.
  void Write(std::string_view text, std::string_view shown) const;

 private:
  explicit FileLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
  bool is_enforced_ = true;
};

}  // namespace tammar::internal
