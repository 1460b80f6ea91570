#include "io/series_table.h"

#include <algorithm>

#include "core/settings.h"
#include "io/plain_scan.h"

namespace tammar::internal {
namespace {

// A run lists its work items before it starts, so a long series gets larger items rather than more.
size_t ItemRowsOf(size_t count) {
  constexpr size_t kMaxItems = 1 << 16;
  return kUserBatchRows * (1 + count / (kMaxItems * kUserBatchRows));
}

struct Series {
  int64_t first;
  int64_t step;
  size_t count;

  /// The product alone may overflow, but unsigned arithmetic wraps around to the right sum.
  int64_t operator[](size_t index) const {
    return static_cast<int64_t>(static_cast<uint64_t>(first) + static_cast<uint64_t>(step) * index);
  }
};

class SeriesSource : public Source {
 public:
  SeriesSource(Series series, SchemaPtr columns) : series_(series), schema_(std::move(columns)) {}

  void Start(size_t item) override {
    const size_t item_rows = ItemRowsOf(series_.count);
    begin_ = item * item_rows;
    rows_ = std::min(item_rows, series_.count - begin_);
  }

  bool Next(Batch& out) override {
    if (rows_ == 0) return false;
    out = {schema_, {}, std::min(rows_, kUserBatchRows)};
    if (schema_->size() > 0) {
      auto vector = Vector::Make(TypeId::kInt64, out.rows);
      auto* values = vector->mutable_values<int64_t>();
      for (size_t row = 0; row < out.rows; ++row) values[row] = series_[begin_ + row];
      out.columns.emplace_back(std::move(vector));
    }
    begin_ += out.rows;
    rows_ -= out.rows;
    return true;
  }

 private:
  Series series_;
  SchemaPtr schema_;
  size_t begin_ = 0;
  size_t rows_ = 0;
};

class SeriesRows : public Table {
 public:
  SeriesRows(std::string column, Series series)
      : schema_(MakeSchema({{std::move(column), TypeId::kInt64}})), series_(series) {}

  std::string Describe() const override {
    return Cat("series (", series_.count, " rows from ", series_.first, " by ", series_.step, ")");
  }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return static_cast<double>(series_.count); }
  ColumnStatistics Statistics(size_t /*column*/) const override {
    if (series_.count == 0) return {};
    const int64_t last = series_[series_.count - 1];
    return {Value::Integer(TypeId::kInt64, std::min(series_.first, last)),
            Value::Integer(TypeId::kInt64, std::max(series_.first, last)), EstimateRows()};
  }
  bool IsColumnar() const override { return true; }
  bool CanBeSampled() const override { return true; }
  SourceSpecPtr Scan(ScanRequest request) const override {
    const size_t item_rows = ItemRowsOf(series_.count);
    const size_t items = series_.count / item_rows + (series_.count % item_rows == 0 ? 0 : 1);
    return PlainScan(shared_from_this(), std::move(request), items,
                     [series = series_](const SchemaPtr& columns, ChannelContext& /*context*/) {
                       return std::make_unique<SeriesSource>(series, columns);
                     });
  }
  void Save(Archive& archive) const override {
    archive.SaveCall<&SeriesTable>((*schema_)[0].name, series_.first, series_.step, series_.count);
  }

 private:
  SchemaPtr schema_;
  Series series_;
};

}  // namespace

TablePtr SeriesTable(std::string column, int64_t first, int64_t step, size_t count) {
  return std::make_shared<SeriesRows>(std::move(column), Series{first, step, count});
}

}  // namespace tammar::internal
