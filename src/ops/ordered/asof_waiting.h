// The part of an as-of join that looks forward.
#pragma once

#include <deque>

#include "graph/spillable_rows.h"
#include "ops/ordered/asof_axis.h"
#include "ops/ordered/row_store.h"
#include "ops/ordered/timed_batch.h"

namespace tammar::internal {

/// Holds left rows, in order, until their forward matches are known.
///
/// All left rows of a key that lie between two of its right rows await the same right row. The
/// first of them opens a *request*, and the right row that answers it is stored with that left
/// row's batch. A batch comes out once all its requests are answered, and the batches before it are
/// out. So left rows and answers can both spill, and each is read only once. Not thread-safe.
class AsofWaiting {
 public:
  /// The last column of `right` holds the ordinals of its times. All references must outlive it.
  AsofWaiting(const SchemaPtr& right, const AsofAxis& axis, ChannelContext& context,
              MemoryMeter& meter);

  void SetKeyCount(size_t keys);

  // The rows of both sides are noted in order of time. A left row that needs no later row has the
  // key kNullLeftKey.
  void NoteLeft(uint32_t key) {
    const bool opens = key != kNullLeftKey && requests_[key].batch == kClosed;
    if (opens) requests_[key] = {first_ + held_.size(), static_cast<uint32_t>(opens_.size())};
    opens_.push_back(opens ? 1 : 0);
    keys_.push_back(key);
  }
  void NoteRight(uint32_t key, uint32_t row) {
    if (requests_[key].batch == kClosed) return;
    answered_.push_back({requests_[key], key, row});
    requests_[key] = {};
  }
  /// Stores the answers from `right`, the batch whose rows were noted. It must be called before
  /// another batch's rows are noted, and before Next.
  void EndRight(const Batch& right);
  /// Stores the left rows that were noted since the last call. The last column of `left` holds the
  /// ordinals of their times. `earlier` has their backward matches, or no schema if those do not
  /// count.
  void EndLeft(const Batch& left, const Batch& earlier, Mark first_mark);

  /// Gives the oldest batch of left rows and their matches, if those are final. No right row still
  /// to come has an ordinal below `progress`, and without `progress` there are no more right rows.
  bool Next(std::optional<int64_t> progress, Batch& left, Batch& matches);
  bool empty() const { return held_.empty(); }
  Mark first_mark() const { return held_.front().first_mark; }
  /// Must not be called between NoteLeft and EndLeft.
  void SpillIfNeeded();

 private:
  static constexpr uint64_t kClosed = UINT64_MAX;
  struct Request {
    uint64_t batch = kClosed;
    uint32_t row = 0;
  };
  struct Answered {
    Request request;
    uint32_t key;
    uint32_t row;
  };
  struct Held {
    SpillableRows left;  // With two more columns: the key, and whether the row opens a request.
    SpillableRows earlier;
    SpillableRows answers;  // With one more column: the left row that opened the request.
    int64_t open_requests = 0;
    int64_t last_time = INT64_MIN;
    Mark first_mark;
  };

  Held& HeldAt(uint64_t number);
  void AppendTo(SpillableRows& store, const Batch& batch, std::span<const uint32_t> rows);
  Batch TakeAll(SpillableRows& store);
  Batch Match(Held& held, const Batch& left);

  const AsofAxis& axis_;
  ChannelContext& context_;
  Reservation reservation_;
  SpillFilePtr file_;
  SchemaPtr right_;
  SchemaPtr answer_schema_;
  SchemaPtr left_schema_;
  SchemaPtr bare_left_schema_;

  std::deque<Held> held_;
  uint64_t first_ = 0;  // The number of the oldest held batch.
  size_t bytes_ = 0;
  Held noted_;
  std::vector<uint32_t> keys_;
  std::vector<uint8_t> opens_;
  std::vector<Request> requests_;  // By key.
  std::vector<Answered> answered_;
  // The open requests of batches that came out early, because their tolerance had run out.
  int64_t orphans_ = 0;

  // By key: the answer to the last request that has come out.
  RowStore store_;
  std::vector<RowStore::Ref> next_;
  std::vector<int64_t> next_times_;
};

}  // namespace tammar::internal
