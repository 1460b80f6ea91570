#include "ops/ordered/lookup_join.h"

#include <algorithm>
#include <array>
#include <deque>

#include "expr/print.h"
#include "graph/pending_input.h"
#include "ops/aggregate/live_keys.h"
#include "ops/common/batch_columns.h"
#include "ops/common/column_access.h"
#include "ops/spill/keyed_operator.h"

namespace tammar::internal {
namespace {

class LookupJoin final : public KeyedOperator {
 public:
  static constexpr int kStreams = 2;
  static constexpr bool kIsOrdered = true;

  LookupJoin(const LookupJoinOptions& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : options_(options), settings_(context.settings()) {}

  void Push(Batch batch, int stream) override {
    schemas_[stream] = batch.schema;
    if (stream == 0) {
      if (batch.rows > 0) waiting_.push_back(std::move(batch));
      return;
    }
    const std::vector<Column> keys = KeyColumns(batch, options_.right_keys);
    if (!gathered_) gathered_.emplace(batch.schema);
    if (!keys.empty() && !groups_) groups_.emplace(TypesOf(keys), settings_.collide_hashes);
    if (batch.rows == 0) return;
    const std::span<const uint32_t> numbers = NumbersOf(keys, batch.rows);
    if (!OutputsRight(options_.kind)) return;
    if (numbers_.size() + batch.rows >= kNoRow) {
      Fail(Fault::kResources, "one thread cannot hold more than ", kNoRow, " rows of a join");
    }
    numbers_.insert(numbers_.end(), numbers.begin(), numbers.end());
    gathered_->Append(batch);
    bytes_ = gathered_->bytes() + 2 * numbers_.size() * sizeof(uint32_t);
  }

  void AdvanceWatermark(Mark mark, int stream) override {
    if (stream == 0) watermark_ = mark;
  }
  void Finish(int stream) override { has_ended_[stream] = true; }

  Poll Pull(Batch& out) override {
    if (!schemas_[0]) return has_ended_[0] ? Poll::kFinished : Poll::kNeedsInput;
    if (!has_ended_[1]) return Poll::kNeedsInput;
    if (!output_) {
      Build();
      out = Batch::Empty(output_);
      return Poll::kOutput;
    }
    if (!waiting_.empty()) return Probe(out);
    return has_ended_[0] ? Poll::kFinished : Poll::kNeedsInput;
  }

  // The left side's schema comes first, as no key can be diverted without it.
  std::optional<int> WantedStream() const override {
    if (has_ended_[0] || has_ended_[1]) return std::nullopt;
    return schemas_[0] ? 1 : 0;
  }
  Mark Watermark() const override {
    return waiting_.empty() ? watermark_ : Mark::At(waiting_.front(), row_);
  }

  // Once the right side has ended, the state grows no more, and no key may be diverted.
  size_t state_bytes() const override {
    if (!schemas_[0] || !gathered_ || has_ended_[1]) return final_bytes_;
    return bytes_ + (groups_ ? groups_->bytes() : 0);
  }
  std::vector<Column> KeysOf(const Batch& batch, int stream) const override {
    return ComparableForms(
        KeyColumns(batch, stream == 0 ? options_.left_keys : options_.right_keys));
  }
  std::vector<std::vector<Column>> HeldKeys() const override {
    if (!groups_ || has_ended_[1]) return {};
    std::vector<std::vector<Column>> tables = {groups_->ComparableKeys()};
    for (const Batch& batch : waiting_) tables.push_back(KeysOf(batch, 0));
    return tables;
  }

 private:
  std::span<const uint32_t> NumbersOf(const std::vector<Column>& keys, size_t rows) {
    if (groups_) return {groups_->Assign(keys), rows};
    zeros_.resize(rows);
    return zeros_;
  }

  void Build() {
    final_bytes_ = bytes_ + (groups_ ? groups_->bytes() : 0);
    std::vector<Field> fields = schemas_[0]->fields();
    known_keys_ = groups_ ? groups_->size() : 1;
    if (OutputsRight(options_.kind)) {
      // A row of nulls follows the others, for left rows without a match.
      gathered_->AppendNulls(1);
      right_ = gathered_->Finish();
      by_key_.emplace(std::exchange(numbers_, {}), known_keys_);
      fields.insert(fields.end(), right_.schema->fields().begin(), right_.schema->fields().end());
      right_row_bytes_ = RowBytes(right_);
    }
    output_ = MakeSchema(std::move(fields));
  }

  // Sets `found_` to the key number of each row, or to kNoRow if the row has no match.
  void LookUp(const Batch& batch) {
    // Looking up a key adds it to the table, so the table is rebuilt when it has many such keys.
    constexpr size_t kSpareBatches = 4;
    if (groups_ && groups_->size() > 2 * known_keys_ + kSpareBatches * settings_.batch_rows) {
      const std::vector<Column> known =
          SelectRows(groups_->TakeKeys(), Indices::Sequence(0, known_keys_));
      groups_.emplace(TypesOf(known), settings_.collide_hashes);
      if (known_keys_ > 0) groups_->Assign(known);
    }
    const std::vector<Column> keys = KeyColumns(batch, options_.left_keys);
    const std::span<const uint32_t> numbers = NumbersOf(keys, batch.rows);
    found_.resize(batch.rows);
    std::ranges::transform(numbers, found_.begin(),
                           [&](uint32_t number) { return number < known_keys_ ? number : kNoRow; });
    for (const Column& key : keys) {
      for (size_t row = 0; key.vector()->validity() != nullptr && row < batch.rows; ++row) {
        if (!key.IsValid(row)) found_[row] = kNoRow;
      }
    }
  }

  Poll Probe(Batch& out) {
    const Batch& batch = waiting_.front();
    if (row_ == 0 && match_ == 0) LookUp(batch);
    const size_t most = std::max(batch.rows, RowsInBatch(settings_.batch_rows, right_row_bytes_));
    std::vector<uint32_t> lefts;
    std::vector<uint32_t> rights;
    while (row_ < batch.rows && lefts.size() < most) {
      const std::span<const uint32_t> matches = MatchesOf(found_[row_]);
      const size_t count = std::min(matches.size() - match_, most - lefts.size());
      for (const uint32_t match : matches.subspan(match_, count)) {
        lefts.push_back(row_);
        rights.push_back(match);
      }
      match_ = match_ + count == matches.size() ? 0 : match_ + count;
      if (match_ == 0) ++row_;
    }
    out = batch.Select(Indices::Copy(lefts));
    out.schema = output_;
    std::ranges::move(SelectRows(right_.columns, Indices::Copy(rights)),
                      std::back_inserter(out.columns));
    if (row_ == batch.rows) {
      waiting_.pop_front();
      row_ = 0;
    }
    return Poll::kOutput;
  }

  // Returns the right rows with which a left row of this key comes out. A left row that is kept
  // without right columns, or without a match, gets the row of nulls.
  std::span<const uint32_t> MatchesOf(uint32_t key) {
    if (by_key_ && key != kNoRow) {
      const uint32_t begin = key == 0 ? 0 : by_key_->ends[key - 1];
      return {by_key_->rows->data() + begin, by_key_->ends[key] - begin};
    }
    const bool is_kept = options_.kind == JoinKind::kSemi
                             ? key != kNoRow
                             : key == kNoRow && options_.kind != JoinKind::kInner;
    null_row_ = right_.rows - 1;
    return {&null_row_, is_kept ? size_t{1} : 0};
  }

  const LookupJoinOptions& options_;
  const Settings& settings_;
  std::array<SchemaPtr, 2> schemas_;
  std::array<bool, 2> has_ended_{};
  Mark watermark_;
  std::optional<GroupTable> groups_;
  std::vector<uint32_t> zeros_;

  // The right rows and their key numbers, until the right side has ended.
  std::optional<BatchBuilder> gathered_;
  std::vector<uint32_t> numbers_;
  size_t bytes_ = 0;

  // These are set once the right side has ended.
  SchemaPtr output_;
  Batch right_;
  size_t right_row_bytes_ = 1;
  std::optional<RowsByKey> by_key_;
  size_t known_keys_ = 0;
  size_t final_bytes_ = 0;
  uint32_t null_row_ = 0;

  // The left rows. The first batch has been joined up to match `match_` of row `row_`.
  std::deque<Batch> waiting_;
  std::vector<uint32_t> found_;
  size_t row_ = 0;
  size_t match_ = 0;
};

}  // namespace

std::string Describe(const LookupJoinOptions& options) {
  const std::string keys = Cat(" on ", ToSql(options.left_keys), " = ", ToSql(options.right_keys));
  return Cat("Join ", Name(options.kind), " in order", options.left_keys.empty() ? "" : keys);
}

OperatorSpecPtr LookupJoinSpec(const LookupJoinOptions& options) {
  return MakeKeyedSpec<LookupJoin>(Describe(options), options);
}

}  // namespace tammar::internal
