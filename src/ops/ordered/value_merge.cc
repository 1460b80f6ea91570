#include "ops/ordered/value_merge.h"

#include "core/comparable.h"
#include "expr/cast.h"
#include "expr/print.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {
namespace {

struct MergeOptions {
  int streams = 0;
  std::vector<SortKey> keys;
};

class MergeStreams : public Operator {
 public:
  MergeStreams(const MergeOptions& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : merge_(options.streams, options.keys),
        batch_rows_(context.settings().batch_rows),
        streams_(options.streams) {}

  void Push(Batch batch, int stream) override {
    streams_[stream].schema = batch.schema;
    streams_[stream].arrived.push_back(std::move(batch));
    Absorb(stream);
  }
  void Finish(int stream) override {
    streams_[stream].has_ended = true;
    Absorb(stream);
  }
  Poll Pull(Batch& out) override {
    if (schema_ && merge_.Next(batch_rows_, out)) return Poll::kOutput;
    if (schema_) return merge_.lagging() ? Poll::kNeedsInput : Poll::kFinished;
    if (WantedStream()) return Poll::kNeedsInput;
    schema_ = CommonSchema();
    for (int stream = 0; stream < std::ssize(streams_); ++stream) Absorb(stream);
    out = Batch::Empty(schema_);
    return Poll::kOutput;
  }
  std::optional<int> WantedStream() const override {
    if (schema_) return merge_.lagging();
    const auto silent = std::ranges::find(streams_, nullptr, &Stream::schema);
    return silent == streams_.end() ? std::nullopt : std::optional<int>(silent - streams_.begin());
  }

 private:
  struct Stream {
    SchemaPtr schema;
    std::vector<Batch> arrived;
    bool has_ended = false;
  };

  // Types that come from user code were not known to the planner.
  SchemaPtr CommonSchema() const {
    std::vector<Field> fields = streams_[0].schema->fields();
    for (const Stream& stream : streams_) {
      for (Field& field : fields) {
        const Type& type = stream.schema->TypeOf(field.name);
        const std::optional<Type> common = CommonType(field.type, type);
        if (!common) {
          Fail(Fault::kQuery, "a union cannot combine ", field.type, " and ", type, " in column '",
               field.name, "'; cast one of them");
        }
        field.type = *common;
      }
    }
    return MakeSchema(std::move(fields));
  }

  void Absorb(int stream) {
    if (!schema_) return;
    for (const Batch& batch : std::exchange(streams_[stream].arrived, {})) {
      Batch cast{schema_, {}, batch.rows};
      for (const auto& [name, type] : schema_->fields()) {
        cast.columns.push_back(Cast(batch.columns[batch.schema->IndexOf(name)], type));
      }
      merge_.Add(stream, std::move(cast));
    }
    if (streams_[stream].has_ended) merge_.End(stream);
  }

  ValueMerge merge_;
  size_t batch_rows_;
  std::vector<Stream> streams_;
  SchemaPtr schema_;
};

class MarkRows : public BatchMapper {
 public:
  MarkRows(const std::optional<SortKey>& key, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : key_(key) {}

  // The watermarks of its input are about marks that the rows no longer have.
  Mark Watermark() const override { return {}; }

 private:
  Batch Map(Batch batch) override {
    VectorPtr times = key_ ? OrdinalsOfKey(batch, *key_)
                           : Value::Integer(TypeId::kInt64, 0).Repeat(batch.rows).Flat();
    const int64_t first = rows_;
    rows_ += static_cast<int64_t>(batch.rows);
    return marker_.Add(std::move(batch), std::move(times), first, 1);
  }

  const std::optional<SortKey>& key_;
  Marker marker_;
  int64_t rows_ = 0;
};

}  // namespace

VectorPtr OrdinalsOfKey(const Batch& batch, const SortKey& key) {
  return Ordinals(batch.columns[batch.schema->IndexOf(key.expr->name)], key.descending,
                  key.nulls_first);
}

ValueMerge::ValueMerge(size_t runs, const std::vector<SortKey>& keys)
    : keys_(keys), merger_(runs, std::bind_front(&ValueMerge::CompareTied, this)) {}

int ValueMerge::CompareTied(const Batch& a, size_t i, const Batch& b, size_t j) const {
  for (size_t key = 0; key < keys_.size(); ++key) {
    const Column& x = a.columns[columns_[key]];
    const Column& y = b.columns[columns_[key]];
    const SortOrder order{keys_[key].descending, keys_[key].nulls_first};
    const auto compare = [&](const Column& p, size_t p_row, const Column& q, size_t q_row) {
      return CompareRows({&p, 1}, p_row, {&q, 1}, q_row, {&order, 1});
    };
    const int result = NeedsComparableForm(x.type()) ? compare(ComparableForm(x.Slice(i, 1)), 0,
                                                               ComparableForm(y.Slice(j, 1)), 0)
                                                     : compare(x, i, y, j);
    if (result != 0) return result;
  }
  return 0;
}

void ValueMerge::Add(size_t run, Batch batch) {
  if (batch.rows == 0) return;
  while (columns_.size() < keys_.size()) {
    columns_.push_back(batch.schema->IndexOf(keys_[columns_.size()].expr->name));
  }
  VectorPtr times = OrdinalsOfKey(batch, keys_[0]);
  AdvanceWatermark(run, times->values<int64_t>()[batch.rows - 1]);
  merger_.Add(run, marker_.Add(std::move(batch), std::move(times), static_cast<int64_t>(run), 0));
}

bool ValueMerge::Next(size_t max_rows, Batch& out) {
  if (!merger_.Next(max_rows, out)) return false;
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
