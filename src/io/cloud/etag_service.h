// What S3 and Azure have in common: HTTP's own methods on an object's path, with its ETag as its
// version.
#pragma once

#include "io/cloud/service.h"

namespace tammar::internal {

class EtagService : public CloudService {
 public:
  /// `nonce_header` is the header that carries the nonce of a write.
  EtagService(CloudAccessPtr access, std::string nonce_header)
      : CloudService(std::move(access)), nonce_header_(std::move(nonce_header)) {}

  std::optional<ObjectInfo> Inspect(const ObjectName& object) override;
  std::optional<ObjectInfo> Read(const ObjectName& object, std::string& bytes) override;
  bool ReadRange(const ObjectName& object, const ObjectInfo& known, int64_t offset,
                 std::span<char> out) override;
  bool Delete(const ObjectName& object, const std::string& version) override;

 protected:
  /// Returns a request whose path is the object's key.
  static CloudRequest RequestFor(std::string_view method, std::string_view verb,
                                 const ObjectName& object);
  /// Returns a request that gives the new object its content type and its nonce.
  CloudRequest Describing(std::string_view method, const PendingWrite& write) const;
  /// Sends the request that makes the object appear, under the write's condition.
  WriteResult Commit(CloudRequest request, const PendingWrite& write);

 private:
  /// Returns nothing if there is no such object.
  std::optional<ObjectInfo> Fetch(std::string_view method, const ObjectName& object,
                                  std::string& body);

  const std::string nonce_header_;
};

}  // namespace tammar::internal
