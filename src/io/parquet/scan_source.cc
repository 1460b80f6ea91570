#include "io/parquet/scan_source.h"

#include <algorithm>
#include <cmath>

#include "graph/waker.h"
#include "io/cloud/object.h"
#include "io/parquet/fetched_items.h"
#include "io/parquet/legacy_calendar.h"
#include "io/parquet/pruning.h"
#include "io/parquet/scan_filter.h"
#include "io/parquet/table_reader.h"
#include "io/parquet/top_scan.h"

namespace tammar::internal::pq {
namespace {

// The largest window, as a multiple of the batch size. A wider one would not fit the cache.
constexpr size_t kWidestWindow = 8;
// This keeps the offsets of a window's rows within 32 bits.
constexpr size_t kMaxBatchRows = size_t{1} << 24;

class ScanSource : public Source {
 public:
  ScanSource(const ScanPlan& plan, ChannelContext& context)
      : plan_(plan),
        run_(context.run()),
        batch_rows_(std::min(context.settings().batch_rows, kMaxBatchRows)),
        fetched_(run_.Shared<FetchedItems>(&plan, plan, context.peers() == context.channels())),
        waker_(std::make_shared<Waker>(context)),
        readers_(plan.columns.size()),
        decoded_(plan.columns.size()) {
    for (const ScanPlan::Condition& condition : plan.conditions) {
      filters_.emplace_back(condition.expr, condition.schema, condition.inputs,
                            condition.is_movable);
    }
    for (const ScanPlan::Keys& keys : plan.runtime_filters) {
      filters_.emplace_back(RuntimeFilterSlot::Of(keys.id, run_), keys.input);
    }
    if (!plan.top) return;
    top_bound_ = TopBound::Of(plan.top->key.id, context);
    top_bound_->Tighten(plan.top->first_bound, plan.top->key.descending);
    filters_.emplace_back(top_slot_, plan.top->input);
  }

  ~ScanSource() override { waker_->Disconnect(); }

  void Start(size_t item) override {
    item_ = plan_.items[item];
    const RowGroup& group = plan_.files.groups()[item_.group];
    if (group_ == nullptr || group_->file != group.file) input_.reset();
    group_ = &group;
    seen_rows_ = 0;
    passed_rows_ = 0;
    most_window_rows_ = RowsInBatch(kWidestWindow * batch_rows_, RowBytes());
    spans_.clear();
    const bool passes_runtime_filters = ResetFilters(item_.group);
    if (passes_runtime_filters && !IsRuledOutByTop()) spans_ = SpansThatMayMatch();
    std::ranges::reverse(spans_);
    if (group.file->location().cloud) input_ = fetched_->Take(item, !spans_.empty());
    is_fetching_ = group.file->location().cloud && input_;
  }

  bool IsReady() override {
    if (is_fetching_) is_fetching_ = !IsFetched(*input_, [waker = waker_] { waker->Wake(); });
    return !is_fetching_;
  }

  bool Next(Batch& out) override {
    if (sliced_rows_ == window_output_.rows) {
      sliced_rows_ = 0;
      window_output_ = {};
      if (spans_.empty() || IsRuledOutByTop()) {
        for (auto& reader : readers_) reader.reset();
        if (group_->file->location().cloud) input_.reset();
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
  arrow::io::RandomAccessFile& Input() {
    if (!input_) input_ = group_->file->Open();
    return *input_;
  }

  // Whether the top-k's current bound rules out the whole row group.
  bool IsRuledOutByTop() const {
    if (!top_bound_) return false;
    return SortsAfterBound(plan_.StatisticsOf(plan_.top->input, item_.group), plan_.top->key,
                           top_bound_->value());
  }

  // Updates the top-k's filter, which is the last of `filters_`. It becomes active once there is a
  // bound.
  void FollowTopBound() {
    Value bound = top_bound_ ? top_bound_->value() : Value();
    if (bound.is_null() || bound == followed_bound_) return;
    followed_bound_ = std::move(bound);
    top_slot_->filter = UpToBound(plan_.top->key, followed_bound_);
    ScanFilter& filter = filters_.back();
    filter.NoteTightened();
    if (std::ranges::count(active_filters_, &filter) == 0) active_filters_.push_back(&filter);
  }

  // Returns false if the row group's Bloom filter has none of the values.
  bool MayHold(const ScanPlan::Lookup& lookup) {
    const ParquetFile& file = *group_->file;
    const FileColumn* stored = plan_.StoredIn(file, lookup.input);
    if (stored == nullptr || stored->type != plan_.FieldOf(lookup.input).type ||
        !HasBloomFilter(file, group_->index, *stored)) {
      return true;
    }
    const auto is_as_stored = [&](const Value& value) {
      return IsPastLegacyCalendar(file, *stored, value);
    };
    return !std::ranges::all_of(lookup.values, is_as_stored) ||
           BloomFilterMayHold(file, group_->index, *stored, lookup.values, Input());
  }

  // Returns the ranges of the item's rows that neither a Bloom filter nor a page index rules out.
  std::vector<RowSpan> SpansThatMayMatch() {
    const ParquetFile& file = *group_->file;
    for (const ScanPlan::Lookup& lookup : plan_.lookups) {
      if (!MayHold(lookup)) return {};
    }
    std::vector<RowSpan> spans = {{item_.first_row, item_.end_row}};
    for (const ScanPlan::Condition& condition : plan_.conditions) {
      if (condition.inputs.size() != 1 || !file.is_local()) continue;
      const size_t input = condition.inputs[0];
      const FileColumn* stored = plan_.StoredIn(file, input);
      if (stored == nullptr || !plan_.files.HasClusteredPages(plan_.columns[input])) continue;
      IndexedPages pages = ReadPageIndex(file, group_->index, *stored, Input());
      for (ChunkStatistics& page : pages.statistics) {
        plan_.files.Translate(file, plan_.columns[input], page);
      }
      spans = InPagesThatMayMatch(spans, plan_.FieldOf(input), std::move(pages), condition.expr);
    }
    return spans;
  }

  // Returns the average size of the scanned columns in a row. For ordinary rows, which are too
  // short to limit a window, it returns 0 without adding that up.
  size_t RowBytes() const {
    const ParquetFile& file = *group_->file;
    const size_t rows = std::max<size_t>(1, group_->rows);
    if (file.GroupBytes(group_->index) / rows < kBatchBytes / (kWidestWindow * batch_rows_)) {
      return 0;
    }
    size_t bytes = 0;
    for (size_t input = 0; input < plan_.columns.size(); ++input) {
      const FileColumn* stored = plan_.StoredIn(file, input);
      try {
        if (stored != nullptr) bytes += file.ChunkBytes(group_->index, *stored);
      } catch (...) {
        file.Rethrow(plan_.FieldOf(input).name);
      }
    }
    return bytes / rows;
  }

  // Gives the filters their estimates for a new row group. Returns false if a runtime filter
  // rejects all of it.
  bool ResetFilters(size_t group) {
    constexpr double kConditionShare = 0.3;
    active_filters_.clear();
    for (ScanFilter& filter : filters_) {
      std::optional<double> share = kConditionShare;
      if (filter.is_runtime_filter()) {
        if (filter.keys() == nullptr) continue;
        share = KeyShare(*filter.keys(), plan_.StatisticsOf(filter.inputs()[0], group));
        if (!share) return false;
      }
      // A column's size tells cheap small codes from large dictionaries and from text.
      double cost = 1;
      for (const size_t input : filter.inputs()) {
        const double bytes = std::max(0.0, plan_.StatisticsOf(input, group).bytes);
        cost += 1 + bytes / static_cast<double>(group_->rows) / 2;
      }
      filter.Reset(cost, std::isnan(*share) ? 1 : std::clamp(*share, 0.0, 1.0));
      active_filters_.push_back(&filter);
    }
    return true;
  }

  void RankFilters() {
    std::erase_if(active_filters_, [](const ScanFilter* filter) { return filter->is_futile(); });
    std::ranges::stable_sort(active_filters_, {}, [](const ScanFilter* filter) {
      return filter->is_movable() ? filter->rank() : INFINITY;
    });
  }

  // Returns as many rows as should yield one full batch, going by the share that has passed so far.
  size_t WindowRows() const {
    const double widening =
        static_cast<double>(seen_rows_ + 1) / static_cast<double>(passed_rows_ + 1);
    const double rows =
        static_cast<double>(batch_rows_) * std::min<double>(widening, kWidestWindow);
    return std::min(static_cast<size_t>(rows), most_window_rows_);
  }

  Batch ReadWindow() {
    RowSpan& span = spans_.back();
    const size_t width = std::min(WindowRows(), span.end - span.first);
    window_ = {.first = span.first, .size = width};
    selection_ = group_->file->LiveRows(group_->index, span.first, width);
    if (selection_) {
      window_.offsets = selection_->data();
      window_.size = selection_->size();
    }
    seen_rows_ += width;
    span.first += width;
    const double windows_ahead =
        static_cast<double>(span.end - span.first) / static_cast<double>(width);
    if (span.first == span.end) spans_.pop_back();
    FollowTopBound();
    RankFilters();
    for (size_t step = 0; step < active_filters_.size() && window_.size > 0; ++step) {
      ApplyFilter(step, windows_ahead);
    }
    passed_rows_ += window_.size;
    Batch batch = window_.size == 0 ? Batch::Empty(plan_.output) : ReadOutput();
    std::ranges::fill(decoded_, Column());
    return batch;
  }

  // Narrows the selection by one filter. Columns that it decodes are kept if they are needed again.
  void ApplyFilter(size_t step, double windows_ahead) {
    ScanFilter& filter = *active_filters_[step];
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
               std::span(active_filters_).subspan(step + 1),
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

  // Returns the column's values for the selected rows. Each column is decoded at most once for each
  // window.
  Column Take(size_t column) {
    if (decoded_[column].vector()) return std::exchange(decoded_[column], {});
    const ParquetFile& file = *group_->file;
    std::unique_ptr<ColumnReader>& reader = readers_[column];
    if (!reader && !input_ && plan_.StoredIn(file, column) != nullptr) input_ = file.Open();
    try {
      if (!reader) {
        reader = OpenTableColumn(plan_.files, {file, group_->index, input_, run_},
                                 plan_.columns[column]);
      }
      return reader->Read(window_);
    } catch (...) {
      run_.CheckCancelled();
      file.Rethrow(plan_.FieldOf(column).name);
    }
  }

  const ScanPlan& plan_;
  RunContext& run_;
  size_t batch_rows_;
  std::vector<ScanFilter> filters_;
  std::shared_ptr<FetchedItems> fetched_;
  std::shared_ptr<Waker> waker_;
  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  bool is_fetching_ = false;
  // `top_bound_` is null without a top-k. `top_slot_` holds the filter for `followed_bound_`.
  std::shared_ptr<TopBound> top_bound_;
  std::shared_ptr<RuntimeFilterSlot> top_slot_ = std::make_shared<RuntimeFilterSlot>();
  Value followed_bound_;

  // The current work item. A column's reader is opened when its first row is needed.
  ScanPlan::Item item_{};
  const RowGroup* group_ = nullptr;
  std::vector<ScanFilter*> active_filters_;
  std::vector<std::unique_ptr<ColumnReader>> readers_;
  std::vector<RowSpan> spans_;  // The rows that are left to read, in reverse order.
  size_t seen_rows_ = 0;
  size_t passed_rows_ = 0;
  size_t most_window_rows_ = 0;

  // The window: its rows that are still selected, and the columns that filters decoded for them.
  Selection window_;
  IndicesPtr selection_;
  std::vector<Column> decoded_;
  // The output of a window that is too large for one batch, while it is emitted in slices.
  Batch window_output_;
  size_t sliced_rows_ = 0;
};

}  // namespace

std::unique_ptr<Source> OpenScanSource(const ScanPlan& plan, ChannelContext& context) {
  return std::make_unique<ScanSource>(plan, context);
}

}  // namespace tammar::internal::pq
