#include "ops/ordered/value_merge.h"

#include "expr/print.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {
namespace {

VectorPtr OrdinalsOfKey(const Batch& batch, const SortKey& key) {
  return Ordinals(batch.columns[batch.schema->IndexOf(key.expr->name)], key.descending,
                  key.nulls_first);
}

struct MergeOptions {
  int streams = 0;
  std::vector<SortKey> keys;
};

class MergeStreams : public Operator {
 public:
  MergeStreams(const MergeOptions& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : merge_(options.streams, options.keys), batch_rows_(context.settings().batch_rows) {}

  void Push(Batch batch, int stream) override {
    if (!std::exchange(has_schema_, true)) first_ = Batch::Empty(batch.schema);
    merge_.Add(stream, std::move(batch));
  }
  void Finish(int stream) override { merge_.End(stream); }
  Poll Pull(Batch& out) override {
    out = std::exchange(first_, {});
    if (out.schema || merge_.Next(batch_rows_, out)) return Poll::kOutput;
    return merge_.lagging() ? Poll::kNeedsInput : Poll::kFinished;
  }
  std::optional<int> WantedStream() const override { return merge_.lagging(); }

 private:
  ValueMerge merge_;
  size_t batch_rows_;
  bool has_schema_ = false;
  Batch first_;
};

class MarkRows : public BatchMapper {
 public:
  MarkRows(const std::optional<SortKey>& key, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : key_(key) {}

  // What it hears is about marks that the rows no longer have.
  Mark Promised() const override { return {}; }

 private:
  Batch Map(Batch batch) override {
    VectorPtr times = key_ ? OrdinalsOfKey(batch, *key_)
                           : Value::Integer(TypeId::kInt64, 0).Repeat(batch.rows).Flat();
    const int64_t first = std::exchange(rows_, rows_ + static_cast<int64_t>(batch.rows));
    return marker_.Add(std::move(batch), std::move(times), first, 1);
  }

  const std::optional<SortKey>& key_;
  Marker marker_;
  int64_t rows_ = 0;
};

}  // namespace

ValueMerge::ValueMerge(size_t runs, const std::vector<SortKey>& keys)
    : keys_(keys), merger_(runs, std::bind_front(&ValueMerge::CompareTied, this)) {}

int ValueMerge::CompareTied(const Batch& a, size_t i, const Batch& b, size_t j) const {
  for (const auto& [key, column] : undecided_) {
    const SortOrder order{keys_[key].descending, keys_[key].nulls_first};
    const int result =
        CompareRows({&a.columns[column], 1}, i, {&b.columns[column], 1}, j, {&order, 1});
    if (result != 0) return result;
  }
  return 0;
}

void ValueMerge::Add(size_t run, Batch batch) {
  if (batch.rows == 0) return;
  undecided_.clear();
  for (size_t key = 0; key < keys_.size(); ++key) {
    const size_t column = batch.schema->IndexOf(keys_[key].expr->name);
    if (key > 0 || !HasExactOrdinals(batch.columns[column].type())) {
      undecided_.emplace_back(key, column);
    }
  }
  VectorPtr times = OrdinalsOfKey(batch, keys_[0]);
  Promise(run, times->values<int64_t>()[batch.rows - 1]);
  merger_.Add(run, marker_.Add(std::move(batch), std::move(times), static_cast<int64_t>(run), 0));
}

bool ValueMerge::Next(size_t most_rows, Batch& out) {
  if (!merger_.Next(most_rows, out)) return false;
  out = marker_.Remove(out);
  return true;
}

OperatorSpecPtr MergeSpec(int streams, std::vector<SortKey> keys) {
  std::string description = "Merge by " + ToSql(keys);
  return MakeOperatorSpec<MergeStreams>(std::move(description),
                                        MergeOptions{streams, std::move(keys)});
}

OperatorSpecPtr MarkSpec(std::optional<SortKey> first_key) {
  return MakeOperatorSpec<MarkRows>("Number the rows", std::move(first_key));
}

}  // namespace tammar::internal
