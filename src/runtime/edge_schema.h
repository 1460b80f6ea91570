// Finds the schema of an edge whose rows come from user code that declared no types.
#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "core/batch.h"

namespace tammar::internal {

/// What the batches seen so far tell about an edge's schema.
struct EdgeTypes {
  /// Null before the first batch, which gives the names.
  SchemaPtr schema;
  /// For each column, whether a value has fixed its type. A type that comes from an empty batch or
  /// a column of nulls is provisional.
  std::vector<uint8_t> is_final;

  /// Whether every column's type is final.
  bool is_complete() const;
  /// Adds what `later` knows, without changing a type that is final. Returns whether anything
  /// changed.
  bool Merge(EdgeTypes later);
};

/// The one schema of an edge, learnt from the batches that its source channels send.
/// See Edge::untyped_code. Thread-safe.
class EdgeSchema {
 public:
  /// With `is_distributed`, other processes send on the edge too. Undeclared types are then settled
  /// by the coordinator, through Settle, so that all processes agree.
  EdgeSchema(std::string untyped_code, bool is_distributed)
      : untyped_code_(std::move(untyped_code)), is_distributed_(is_distributed) {}

  /// Notes the types of a batch that is being sent. Returns whether they told anything new.
  bool Learn(const Batch& batch);
  EdgeTypes learnt() const;

  /// Fixes the schema, unless it is fixed already. `schema` is null if no batch was ever sent.
  void Settle(SchemaPtr schema);
  bool is_settled() const { return is_settled_; }
  /// Whether Complete may be called.
  bool is_readable() const { return untyped_code_.empty() || is_settled_; }
  /// Requires is_settled().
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
