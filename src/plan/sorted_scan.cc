#include "plan/sorted_scan.h"

#include <algorithm>

#include "ops/ordered/order_check.h"
#include "ops/ordered/value_merge.h"

namespace tammar::internal {
namespace {

// Consecutive work items of one file. `file_end` is the end of all that file's items.
struct FileSlice {
  FileItems items;
  size_t file_end = 0;
  const FileSpan* span = nullptr;
};

class SortedScan : public SourceSpec {
 public:
  SortedScan(TablePtr owner, const SortedFiles& sorted, ScanRequest request)
      : files(sorted), description_(DescribeScan(*owner, request)), owner_(std::move(owner)) {
    has_marks = std::ranges::count(request.columns, kTimeColumn) > 0;
    std::erase(request.columns, kTimeColumn);
    std::erase(request.columns, kPositionColumn);
    unmarked = files.table->schema()->Select(request.columns);
    if (!unmarked->Find(files.column)) request.columns.push_back(files.column);
    rows = files.table->Scan({request.columns, request.filters});
    keys = files.table->Scan({{files.column}, request.filters});
    // Other columns may keep a row group from being split.
    if (keys->items() != rows->items()) {
      std::erase(request.columns, files.column);
      request.columns.insert(request.columns.begin(), files.column);
      keys = files.table->Scan({request.columns, request.filters});
    }
    ListWork();
  }

  std::string Describe() const override { return description_; }
  SchemaPtr schema() const override {
    const Batch none = Batch::Empty(unmarked);
    return has_marks ? Marker().Add(none, Vector::Make(TypeId::kInt64, 0), 0, 0).schema : unmarked;
  }
  size_t items() const override { return work.size(); }
  std::unique_ptr<Source> Open(ChannelContext& context) const override;

  const SortedFiles& files;
  bool has_marks = false;
  SchemaPtr unmarked;
  /// These have the same items. `rows` has the columns of `unmarked` first, and `keys` the key.
  SourceSpecPtr rows;
  SourceSpecPtr keys;
  /// For each work item, the slices that it merges.
  std::vector<std::vector<FileSlice>> work;

 private:
  void ListWork() {
    std::map<size_t, std::vector<FileSlice>> groups;
    for (const FileItems& file : ItemsByFile(*rows)) {
      if (files.spans && !files.spans->contains(file.path)) continue;
      const FileSpan* span = files.spans ? &files.spans->at(file.path) : nullptr;
      groups[span != nullptr ? span->group : 0].push_back({file, file.end, span});
    }
    for (const auto& [group, slices] : groups) {
      if (slices.size() > 1) {
        work.push_back(slices);
        continue;
      }
      const FileSlice& file = slices[0];
      for (size_t item = file.items.begin; item < file.items.end; ++item) {
        work.push_back({{{file.items.path, item, item + 1}, file.file_end, file.span}});
      }
    }
  }

  std::string description_;
  TablePtr owner_;
};

// Reads a slice and checks that it is sorted. The check includes the first row after the slice, so
// that no boundary between work items goes unchecked.
class FileSliceReader {
 public:
  FileSliceReader(const SortedScan& scan, const FileSlice& slice, ChannelContext& context)
      : scan_(scan),
        slice_(slice),
        context_(context),
        source_(scan.rows->Open(context)),
        key_(scan.rows->schema()->IndexOf(scan.files.column)),
        item_(slice.items.begin),
        check_([&] {
          return Cat('\'', slice.items.path, "' is not sorted by '", scan.files.column, '\'');
        }) {
    if (slice.span != nullptr) check_.Pass(slice.span->first.Repeat(1));
    source_->Start(item_);
  }

  bool Next(Batch& out, VectorPtr& times) {
    while (!source_->Next(out)) {
      ++item_;
      if (item_ == slice_.items.end) {
        CheckWhatFollows();
        return false;
      }
      source_->Start(item_);
    }
    has_rows_ |= out.rows > 0;
    times = check_.Pass(out.columns[key_]);
    return true;
  }

 private:
  void CheckWhatFollows() {
    if (!has_rows_) return;
    std::optional<Value> next = FirstValue(*scan_.keys, {{}, item_, slice_.file_end}, context_);
    if (!next && slice_.span != nullptr) next = slice_.span->last;
    if (next) check_.Pass(next->Repeat(1));
  }

  const SortedScan& scan_;
  const FileSlice& slice_;
  ChannelContext& context_;
  std::unique_ptr<Source> source_;
  size_t key_;
  size_t item_;
  OrderCheck check_;
  bool has_rows_ = false;
};

class SortedSource : public Source {
 public:
  SortedSource(const SortedScan& scan, ChannelContext& context)
      : scan_(scan),
        context_(context),
        shared_state_(scan.rows->Open(context)),
        order_{{ColumnRef(scan.files.column)}} {}

  void Start(size_t item) override {
    // A row's position has its work item in the high bits, and its number within that in the low.
    constexpr int kRowBits = 40;
    position_ = static_cast<int64_t>(item) << kRowBits;
    slices_ = &scan_.work[item];
    readers_.clear();
    readers_.resize(slices_->size());
    merge_.reset();
    if (slices_->size() == 1) return;
    merge_.emplace(slices_->size(), order_);
    for (size_t run = 0; run < slices_->size(); ++run) {
      const FileSpan* span = (*slices_)[run].span;
      if (span != nullptr) merge_->AdvanceWatermark(run, OrdinalOfValue(span->first));
    }
  }

  bool Next(Batch& out) override {
    VectorPtr times;
    if (merge_) {
      if (!NextMerged(out)) return false;
      times = Ordinals(out.columns[out.schema->IndexOf(scan_.files.column)]);
    } else if (!Read(0, out, times)) {
      return false;
    }
    out.schema = scan_.unmarked;
    out.columns.resize(out.schema->size());
    const int64_t first = position_;
    position_ += static_cast<int64_t>(out.rows);
    if (scan_.has_marks) out = marker_.Add(std::move(out), std::move(times), first, 1);
    return true;
  }

 private:
  // A file is open only from its first row to its last.
  bool Read(size_t run, Batch& out, VectorPtr& times) {
    std::unique_ptr<FileSliceReader>& reader = readers_[run];
    if (!reader) reader = std::make_unique<FileSliceReader>(scan_, (*slices_)[run], context_);
    if (reader->Next(out, times)) return true;
    reader.reset();
    return false;
  }

  bool NextMerged(Batch& out) {
    while (!merge_->Next(context_.settings().batch_rows, out)) {
      context_.run().CheckCancelled();
      const std::optional<size_t> run = merge_->lagging();
      if (!run) return false;
      VectorPtr times;
      if (Read(*run, out, times)) {
        merge_->Add(*run, std::move(out));
      } else {
        merge_->End(*run);
      }
    }
    return true;
  }

  const SortedScan& scan_;
  ChannelContext& context_;
  // Never read: it keeps alive what the table's sources share.
  std::unique_ptr<Source> shared_state_;
  const std::vector<SortKey> order_;
  const std::vector<FileSlice>* slices_ = nullptr;
  std::vector<std::unique_ptr<FileSliceReader>> readers_;
  std::optional<ValueMerge> merge_;
  Marker marker_;
  int64_t position_ = 0;
};

std::unique_ptr<Source> SortedScan::Open(ChannelContext& context) const {
  return std::make_unique<SortedSource>(*this, context);
}

}  // namespace

std::vector<FileItems> ItemsByFile(const SourceSpec& scan) {
  std::vector<FileItems> files;
  for (size_t item = 0; item < scan.items(); ++item) {
    const std::optional<size_t> file = scan.FileOf(item);
    std::string path = file ? scan.PathOf(*file) : "";
    if (files.empty() || files.back().path != path) files.push_back({std::move(path), item, item});
    ++files.back().end;
  }
  return files;
}

std::optional<Value> FirstValue(const SourceSpec& scan, const FileItems& items,
                                ChannelContext& context) {
  const std::unique_ptr<Source> source = scan.Open(context);
  for (size_t item = items.begin; item < items.end; ++item) {
    source->Start(item);
    for (Batch batch; source->Next(batch);) {
      if (batch.rows > 0) return Value::At(batch.columns[0], 0);
      context.run().CheckCancelled();
    }
  }
  return std::nullopt;
}

std::optional<Value> LastValue(const SourceSpec& scan, const FileItems& items,
                               ChannelContext& context) {
  const std::unique_ptr<Source> source = scan.Open(context);
  std::optional<Value> last;
  for (size_t item = items.end; !last && item > items.begin; --item) {
    source->Start(item - 1);
    for (Batch batch; source->Next(batch);) {
      if (batch.rows > 0) last = Value::At(batch.columns[0], batch.rows - 1);
    }
  }
  return last;
}

int64_t OrdinalOfValue(const Value& value) {
  return Ordinals(value.Repeat(1))->values<int64_t>()[0];
}

SourceSpecPtr ScanSorted(TablePtr owner, const SortedFiles& files, ScanRequest request) {
  return std::make_shared<SortedScan>(std::move(owner), files, std::move(request));
}

}  // namespace tammar::internal
