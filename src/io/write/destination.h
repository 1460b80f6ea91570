// Where output goes: a path of this machine, or of a cloud.
#pragma once

#include <optional>
#include <system_error>

#include "io/cloud/upload.h"

namespace arrow {
class Status;
namespace io {
class OutputStream;
}
}  // namespace arrow

namespace tammar::internal {

struct Destination {
  enum class Kind : uint8_t { kNothing, kFile, kFolder, kDevice };

  /// An absolute path, without links and without a final slash.
  std::string path;
  /// Null for a local path.
  CloudAccessPtr cloud;

  /// Resolves a user's location, with the current working folder and CloudScope.
  static Destination Of(const std::string& given);

  Destination operator/(std::string_view name) const;
  Kind kind() const;
  Bucket bucket() const { return {cloud, path}; }
};

/// Throws an error that says what could not be done to `path`. A full disk is a resources error.
[[noreturn]] void FailOnPath(std::string_view verb, std::string_view path, std::error_code code);

/// Throws an I/O error if `place` belongs to a table whose files a log names: a lake table, or the
/// folder of Spark's streaming sink.
void CheckOutsideLogs(const Destination& place);
/// As CheckOutsideLogs, for the files that `listing` has found below `place`.
void CheckHoldsNoLog(const Destination& place, const Listing& listing);

/// Waits until the file's bytes are on the disk.
void SyncFile(const std::string& path);

/// A new file, in a folder that exists. In a cloud it appears only once it is closed.
class OutputFile {
 public:
  /// Errors name the path `shown`. The condition counts only in a cloud.
  OutputFile(const Destination& place, std::string shown, WriteCondition condition = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  int64_t size() const { return size_; }
  void Write(std::string_view bytes);
  /// Only for a file without a condition.
  void Close();
  /// As Close, but it returns false, and leaves nothing behind, if the condition does not hold.
  bool TryClose();

 private:
  void Check(const arrow::Status& status) const;

  std::string shown_;
  /// A cloud's file has the upload, and a local file has the stream.
  std::optional<Upload> upload_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
  int64_t size_ = 0;
};

}  // namespace tammar::internal
