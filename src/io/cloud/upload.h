// Writes an object: in one request or in parts, from bytes or from another object.
#pragma once

#include "io/cloud/service.h"

namespace tammar::internal {

/// An object that is being written. It appears whole at Finish, or never: the destructor aborts
/// what is unfinished. It holds one part in memory, which has 10 MiB at first and twice as much
/// after each thousand parts.
class Upload {
 public:
  /// Sends no request. The condition comes first, since Google's cloud wants it with the first
  /// part.
  Upload(const Bucket& bucket, std::string location, WriteCondition condition = {});
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  void Write(std::string_view bytes);
  /// The result is that of Bucket::Put.
  std::optional<std::string> Finish();

 private:
  friend class Bucket;

  /// These two are for an upload that has no bytes yet, and finish it.
  std::optional<std::string> PutWhole(std::string_view bytes);
  std::optional<std::string> CopyWhole(const DataFile& from);
  /// Tells a refusal from the lost answer to a write that has happened.
  std::optional<std::string> VersionAfter(WriteResult result);

  const std::shared_ptr<CloudService> service_;
  PendingWrite write_;
  std::string unsent_;
};

}  // namespace tammar::internal
