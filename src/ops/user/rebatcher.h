#pragma once

#include "core/builder.h"
#include "graph/operator.h"

namespace tammar::internal {

/// Brings one stream's batches to the size that user code gets: at most kUserBatchRows rows, and
/// never none. Not thread-safe.
class Rebatcher {
 public:
  /// If `merges`, small batches are gathered, up to a bound in bytes too. They must then have one
  /// schema.
  explicit Rebatcher(bool merges) : merges_(merges) {}

  /// Only after Take has answered false.
  void Add(Batch batch);
  void End() { ended_ = true; }
  bool Take(Batch& out);
  /// Only after Take has answered false: what has been gathered, if anything.
  bool TakeGathered(Batch& out);
  /// Only after Take has answered false.
  void TransferState(Archive& archive);

  bool is_gathering() const { return gathered_.has_value(); }
  bool ended() const { return ended_; }
  size_t bytes() const { return gathered_ ? gathered_->bytes() : 0; }

 private:
  Batch Cut(size_t most_rows);

  bool merges_;
  bool ended_ = false;
  Batch input_;
  size_t offset_ = 0;
  size_t row_bytes_ = 1;
  std::optional<BatchBuilder> gathered_;
};

/// A merging Rebatcher as an operator.
OperatorSpecPtr RebatchSpec();

}  // namespace tammar::internal
