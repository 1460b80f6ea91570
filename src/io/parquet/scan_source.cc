#include "io/parquet/scan_source.h"

#include <algorithm>
#include <cmath>

#include "expr/cast.h"
#include "io/parquet/column_reader.h"
#include "io/parquet/fetched_items.h"
#include "io/parquet/legacy_calendar.h"
#include "io/parquet/pruning.h"
#include "io/parquet/scan_filter.h"

namespace tammar::internal::pq {
namespace {

// The most rows in a window, in batches. Wider ones would not fit the cache.
constexpr size_t kWidestWindow = 8;

class ScanSource : public Source {
 public:
  ScanSource(const ScanPlan& plan, ChannelContext& context)
      : plan_(plan),
        run_(context.run()),
        batch_rows_(std::min(context.settings().batch_rows, size_t{1} << 24)),
        fetched_(run_.Shared<FetchedItems>(&plan, plan, context.peers() == context.channels())),
        readers_(plan.columns.size()),
        decoded_(plan.columns.size()) {
    for (const ScanPlan::Condition& condition : plan.conditions) {
      filters_.emplace_back(condition.expr, condition.schema, condition.inputs,
                            condition.is_movable);
    }
    for (const ScanPlan::Keys& keys : plan.runtime_filters) {
      filters_.emplace_back(RuntimeFilterSlot::Of(keys.id, run_), keys.input);
    }
  }

  void Start(size_t item) override {
    item_ = plan_.items[item];
    const RowGroup& group = plan_.files.groups()[item_.group];
    if (group_ == nullptr || group_->file != group.file) input_.reset();
    group_ = &group;
    passed_rows_ = 0;
    most_window_rows_ = RowsInBatch(kWidestWindow * batch_rows_, RowBytes());
    next_row_ = ResetFilters(item_.group) ? item_.first_row : item_.end_row;
    if (group.file->location().s3) input_ = fetched_->Take(item, next_row_ < item_.end_row);
  }

  bool Next(Batch& out) override {
    if (sliced_rows_ == window_output_.rows) {
      sliced_rows_ = 0;
      window_output_ = {};
      if (next_row_ == item_.end_row) {
        for (auto& reader : readers_) reader.reset();
        return false;
      }
      Batch batch = ReadWindow();
      if (batch.rows <= batch_rows_ + batch_rows_ / 2) {
        out = std::move(batch);
        return true;
      }
      window_output_ = std::move(batch);
    }
    const size_t rows = std::min(batch_rows_, window_output_.rows - sliced_rows_);
    out = window_output_.Slice(sliced_rows_, rows);
    sliced_rows_ += rows;
    return true;
  }

 private:
  const ChunkStatistics& StatisticsOf(size_t column, size_t group) const {
    return plan_.files.ZonesOf(plan_.columns[column]).chunks[group];
  }

  // On average in this row group. It is 0 for the usual rows, too short to be worth counting.
  size_t RowBytes() const {
    const ParquetFile& file = *group_->file;
    const size_t rows = std::max<size_t>(1, group_->rows);
    if (file.GroupBytes(group_->index) / rows < kBatchBytes / (kWidestWindow * batch_rows_))
      return 0;
    size_t bytes = 0;
    for (const size_t column : plan_.columns) {
      const std::optional<size_t> stored = plan_.files.StoredColumn(file, column);
      try {
        if (stored) bytes += file.ChunkBytes(group_->index, *stored);
      } catch (...) {
        file.Rethrow((*plan_.files.schema())[column].name);
      }
    }
    return bytes / rows;
  }

  // False if a runtime filter rejects the whole row group.
  bool ResetFilters(size_t group) {
    constexpr double kConditionShare = 0.3;
    order_.clear();
    for (ScanFilter& filter : filters_) {
      std::optional<double> share = kConditionShare;
      if (filter.is_runtime_filter()) {
        if (filter.keys() == nullptr) continue;
        share = KeyShare(*filter.keys(), StatisticsOf(filter.inputs()[0], group));
        if (!share) return false;
      }
      // A column's bytes tell small codes from large dictionaries and from text.
      double cost = 1;
      for (const size_t input : filter.inputs()) {
        const double bytes = std::max(0.0, StatisticsOf(input, group).bytes);
        cost += 1 + bytes / static_cast<double>(group_->rows) / 2;
      }
      filter.Reset(cost, std::isnan(*share) ? 1 : std::clamp(*share, 0.0, 1.0));
      order_.push_back(&filter);
    }
    return true;
  }

  void OrderFilters() {
    std::erase_if(order_, [](const ScanFilter* filter) { return filter->is_futile(); });
    std::ranges::stable_sort(order_, {}, [](const ScanFilter* filter) {
      return filter->is_movable() ? filter->rank() : INFINITY;
    });
  }

  // As many rows as should yield one batch, by the share that has passed so far.
  size_t WindowRows() const {
    const double widening = static_cast<double>(next_row_ - item_.first_row + 1) /
                            static_cast<double>(passed_rows_ + 1);
    const double rows =
        static_cast<double>(batch_rows_) * std::min<double>(widening, kWidestWindow);
    return std::min({static_cast<size_t>(rows), most_window_rows_, item_.end_row - next_row_});
  }

  Batch ReadWindow() {
    const size_t width = WindowRows();
    window_ = {.first = next_row_, .size = width};
    selection_ = group_->file->LiveRows(group_->index, next_row_, width);
    if (selection_) {
      window_.offsets = selection_->data();
      window_.size = selection_->size();
    }
    next_row_ += width;
    OrderFilters();
    const double windows_ahead =
        static_cast<double>(item_.end_row - next_row_) / static_cast<double>(width);
    for (size_t step = 0; step < order_.size() && window_.size > 0; ++step) {
      ApplyFilter(step, windows_ahead);
    }
    passed_rows_ += window_.size;
    Batch batch = window_.size == 0 ? Batch::Empty(plan_.output) : ReadOutput();
    std::ranges::fill(decoded_, Column());
    return batch;
  }

  void ApplyFilter(size_t step, double windows_ahead) {
    ScanFilter& filter = *order_[step];
    std::vector<Column> columns;
    for (const size_t input : filter.inputs()) columns.push_back(Take(input));
    const IndicesPtr passed =
        filter.Select(columns, window_.size, windows_ahead * static_cast<double>(window_.size));
    for (size_t i = 0; i < columns.size(); ++i) {
      const size_t input = filter.inputs()[i];
      if (IsNeededAfter(step, input)) decoded_[input] = std::move(columns[i]);
    }
    if (!passed) return;
    selection_ = selection_ ? selection_->Take(*passed) : passed;
    window_.offsets = selection_->data();
    window_.size = selection_->size();
    for (Column& column : decoded_) {
      if (column.vector()) column = column.Select(passed);
    }
  }

  bool IsNeededAfter(size_t step, size_t column) const {
    return column < plan_.output->size() ||
           std::ranges::any_of(
               std::span(order_).subspan(step + 1),
               [&](const ScanFilter* filter) {
                 return std::ranges::count(filter->inputs(), column) > 0;
               });
  }

  Batch ReadOutput() {
    Batch batch{plan_.output, {}, window_.size};
    batch.columns.reserve(plan_.output->size());
    for (size_t column = 0; column < plan_.output->size(); ++column) {
      batch.columns.push_back(Materialize(Take(column)));
    }
    return batch;
  }

  // The selected rows of the window. Each column is decoded at most once a window.
  Column Take(size_t column) {
    if (decoded_[column].vector()) return std::exchange(decoded_[column], {});
    const ParquetFile& file = *group_->file;
    const Field& field = (*plan_.files.schema())[plan_.columns[column]];
    std::unique_ptr<ColumnReader>& reader = readers_[column];
    if (!reader) reader = OpenReader(plan_.columns[column]);
    try {
      Column values = reader->Read(window_);
      const auto shape = file.view().shapes.find(field.name);
      if (shape != file.view().shapes.end()) return shape->second(values);
      if (values.type() == field.type) return values;
      return Cast(Column(values.Flat()), field.type, CastMode::kLossless);
    } catch (...) {
      run_.CheckCancelled();
      file.Rethrow(field.name);
    }
  }

  std::unique_ptr<ColumnReader> OpenReader(size_t table_column) {
    const ParquetFile& file = *group_->file;
    const std::string& name = (*plan_.files.schema())[table_column].name;
    const std::optional<size_t> stored = plan_.files.StoredColumn(file, table_column);
    if (!stored) return std::make_unique<AbsentReader>(plan_.files.AbsentValue(file, table_column));
    if (!input_) input_ = OpenFile(file.location());
    const OpenGroup group{file, group_->index, input_, run_};
    try {
      auto reader = OpenFlatReader(group, *stored);
      if (!reader) reader = OpenArrowReader(group, *stored);
      return WithLegacyCalendar(std::move(reader), group, *stored);
    } catch (...) {
      file.Rethrow(name);
    }
  }

  class AbsentReader : public ColumnReader {
   public:
    explicit AbsentReader(const Value& value) : single_(value.Repeat(1).vector()) {}
    Column Read(const Picks& rows) override { return Column::Constant(single_, rows.size); }

   private:
    VectorPtr single_;
  };

  const ScanPlan& plan_;
  RunContext& run_;
  size_t batch_rows_;
  std::vector<ScanFilter> filters_;
  std::shared_ptr<FetchedItems> fetched_;
  std::shared_ptr<arrow::io::RandomAccessFile> input_;

  // The work item. A column's reader is opened when the first row is wanted of it.
  ScanPlan::Item item_{};
  const RowGroup* group_ = nullptr;
  std::vector<ScanFilter*> order_;
  std::vector<std::unique_ptr<ColumnReader>> readers_;
  size_t next_row_ = 0;
  size_t passed_rows_ = 0;
  size_t most_window_rows_ = 0;

  // The window: its rows that are still selected, and the columns that filters decoded for them.
  Picks window_;
  IndicesPtr selection_;
  std::vector<Column> decoded_;
  // A window's output, while it goes out in slices for being too large.
  Batch window_output_;
  size_t sliced_rows_ = 0;
};

}  // namespace

std::unique_ptr<Source> OpenScanSource(const ScanPlan& plan, ChannelContext& context) {
  return std::make_unique<ScanSource>(plan, context);
}

}  // namespace tammar::internal::pq
