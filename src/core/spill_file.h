#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "core/batch_codec.h"

namespace tammar::internal {

/// Where a batch lies in a SpillFile.
struct SpilledBatch {
  SchemaPtr schema;
  size_t rows = 0;
  size_t offset = 0;
  size_t bytes = 0;
  size_t plain_size = 0;  ///< See EncodedBatch.
};

/// A scratch file of batches. It is made at the first write and has no name, so it cannot outlive
/// this object or its process. Thread-safe.
class SpillFile {
 public:
  /// Adds what it writes to `bytes_spilled`, which must outlive it. An empty `directory` means the
  /// system's temporary one.
  SpillFile(std::string directory, std::atomic<size_t>& bytes_spilled)
      : directory_(std::move(directory)), bytes_spilled_(bytes_spilled) {}
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  /// Throws a resources error if the disk is full.
  SpilledBatch Write(const EncodedBatch& encoded);
  SpilledBatch Write(const Batch& batch) { return Write(EncodeBatch(batch)); }
  EncodedBatch ReadEncoded(const SpilledBatch& spilled) const;
  /// Returns a flat batch that owns its strings.
  Batch Read(const SpilledBatch& spilled) const { return DecodeBatch(ReadEncoded(spilled)); }
  /// Releases the batch's disk space, if the file system can. The batch must not be read again.
  void Free(const SpilledBatch& spilled) const;

 private:
  size_t Append(std::string_view bytes);
  void ReadInto(std::span<char> bytes, size_t offset) const;
  void Create();
  [[noreturn]] void FailWithErrno() const;

  std::string directory_;
  std::atomic<size_t>& bytes_spilled_;
  std::once_flag created_;
  int descriptor_ = -1;
  std::atomic<size_t> end_ = 0;
};

}  // namespace tammar::internal
