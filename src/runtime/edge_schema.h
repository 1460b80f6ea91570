#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "core/batch.h"

namespace tammar::internal {

/// What some batches tell of an edge's schema.
struct EdgeTypes {
  /// Null before the first batch, which gives the names.
  SchemaPtr schema;
  /// By column. Empty batches and columns of nulls give a type only until a value gives one.
  std::vector<uint8_t> is_final;

  bool is_complete() const;
  /// What is final here stays. Returns whether anything changed.
  bool Merge(EdgeTypes later);
};

/// The one schema of an edge, learnt from the batches that its source channels send.
/// See Edge::untyped_code. Thread-safe.
class EdgeSchema {
 public:
  /// With `is_distributed`, other processes send too, so undeclared types wait for Settle.
  EdgeSchema(std::string untyped_code, bool is_distributed)
      : untyped_code_(std::move(untyped_code)), is_distributed_(is_distributed) {}

  /// Returns whether `batch` told anything new.
  bool Learn(const Batch& batch);
  EdgeTypes learnt() const;

  /// Fixes the schema, unless it is fixed. It is null if no batch was ever sent.
  void Settle(SchemaPtr schema);
  bool is_settled() const { return is_settled_; }
  /// Whether Complete may be called.
  bool is_readable() const { return untyped_code_.empty() || is_settled_; }
  /// Once it is settled.
  const SchemaPtr& schema() const { return settled_; }

  /// Gives a batch the settled schema. Throws an error that names the user's code if it has other
  /// columns, or a value would change.
  Batch Complete(Batch batch) const;

 private:
  const std::string untyped_code_;
  const bool is_distributed_;
  mutable std::mutex mutex_;
  EdgeTypes learnt_;
  SchemaPtr settled_;
  std::atomic<bool> is_settled_ = false;
};

}  // namespace tammar::internal
