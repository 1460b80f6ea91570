// Writes a query's rows to one file. The channels encode wherever they run, and only the driver
// touches the file.
#pragma once

#include <mutex>

#include "graph/operator.h"
#include "io/write/encoding.h"
#include "io/write/scratch.h"

namespace tammar::internal {

/// A file that appears, or replaces the one of the same name, only at Commit. A device or a pipe is
/// written to directly. Not thread-safe.
class PendingFile {
 public:
  /// Throws if `mode` forbids the write.
  PendingFile(Destination place, WriteMode mode);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  OutputFile& file() { return *file_; }
  /// Starts again with an empty file(). Returns false if bytes have already gone to a device.
  bool Restart();
  void Commit();

 private:
  Destination::Kind CheckedKind() const;
  void CheckIsFree() const;
  Destination draft() const { return scratch_ ? scratch_->place() / "file.tmp" : place_; }
  void Open();

  Destination place_;
  WriteMode mode_;
  bool is_device_;
  /// Unset for a device, and in a cloud, where an unfinished upload is invisible anyway.
  std::optional<Scratch> scratch_;
  std::optional<OutputFile> file_;
};

/// Assembles the portions of one file in the order of their arrival. Thread-safe.
class SingleFileOutput {
 public:
  /// `schema` is the plan's, whose unknown types the portions settle.
  SingleFileOutput(const Destination& place, WriteMode mode, Encoding encoding, SchemaPtr schema);

  /// `portions` has PortionSchema.
  void Add(const Batch& portions);
  /// Discards what has been added, for a query that restarts. Returns false if it is too late for
  /// that.
  bool Reset();
  /// Returns the number of rows.
  int64_t Commit();

 private:
  std::mutex mutex_;
  Encoding encoding_;
  SchemaPtr schema_;
  PendingFile pending_;
  std::unique_ptr<Assembler> assembler_;
  int64_t rows_ = 0;
};

const SchemaPtr& PortionSchema();
/// The operator encodes rows, and emits batches of PortionSchema.
OperatorSpecPtr EncodeSpec(Encoding encoding);
/// The operator hands such batches to `output`, and emits nothing.
OperatorSpecPtr AssembleSpec(std::shared_ptr<SingleFileOutput> output, const std::string& path);

}  // namespace tammar::internal
