#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "core/batch.h"

namespace tammar::internal {

/// The one schema of an edge, learnt from the batches that its source channels send.
/// See Edge::untyped_code. Thread-safe.
class EdgeSchema {
 public:
  explicit EdgeSchema(std::string untyped_code) : untyped_code_(std::move(untyped_code)) {}

  /// Learns from `batch`, and casts it to the types known so far. Throws an error that names the
  /// user's code if it has other columns than earlier batches, or a value would change.
  Batch Admit(Batch batch);

  /// Whether the schema can no longer change.
  bool is_settled() const { return settled_; }
  /// Null before the first batch.
  SchemaPtr schema() const;

  /// Gives an admitted batch the final schema, once it is settled or all sources have ended.
  Batch Complete(Batch batch) const;

 private:
  SchemaPtr Learn(const Batch& batch);
  Batch Conform(const Batch& batch, const SchemaPtr& schema) const;

  const std::string untyped_code_;
  mutable std::mutex mutex_;
  SchemaPtr schema_;
  // Empty batches and columns of nulls give a type only until a value gives one.
  std::vector<bool> has_value_;
  std::atomic<bool> settled_ = false;
};

}  // namespace tammar::internal
