// Turns the engine's batches into those that user code asked for.
#pragma once

#include "core/builder.h"
#include "graph/operator.h"

namespace tammar::internal {

/// How the rows of one stream are put into batches for user code, which never gets an empty one.
/// Batches that are gathered must have one schema.
struct Batching {
  enum class Kind : uint8_t {
    kGathered,   ///< Up to kUserBatchRows rows, and up to a bound in bytes.
    kCut,        ///< As they come, but cut to kUserBatchRows rows.
    kExact,      ///< Exactly `rows` rows, except for the last batch.
    kWorkItems,  ///< All rows of each work item. Only RebatchSpec can tell where one ends.
    kAsGiven,    ///< As they come.
  };

  Kind kind = Kind::kGathered;
  size_t rows = 0;
};

/// Cuts and gathers batches as a Batching says. Not thread-safe.
class Rebatcher {
 public:
  explicit Rebatcher(Batching batching) : batching_(batching) {}

  /// Add, TakeGathered and TransferState may be called only after Take has returned false.
  void Add(Batch batch);
  void End() { ended_ = true; }
  /// Gives the next batch, if one is ready.
  bool Take(Batch& out);
  /// Gives the rows that have been gathered, though they are not a full batch. False if there are
  /// none.
  bool TakeGathered(Batch& out);
  void TransferState(Archive& archive);

  bool is_gathering() const { return gathered_.has_value(); }
  bool ended() const { return ended_; }
  size_t bytes() const { return gathered_ ? gathered_->bytes() : 0; }

 private:
  Batch Cut(size_t max_rows);

  Batching batching_;
  bool ended_ = false;
  Batch input_;
  size_t offset_ = 0;
  size_t row_bytes_ = 1;
  std::optional<BatchBuilder> gathered_;
};

/// Runs a Rebatcher as an operator.
OperatorSpecPtr RebatchSpec(Batching batching = {});

}  // namespace tammar::internal
