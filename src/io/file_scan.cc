#include "io/file_scan.h"

#include <mutex>
#include <ranges>

#include "io/parallel.h"
#include "io/recent_tables.h"

namespace tammar::internal {
namespace {

// What a worker knows of a scan before it gets an item.
struct ScanOutline {
  std::string description;
  SchemaPtr schema;
  size_t items = 0;
  size_t item_bytes = 0;
  ScanRequest request;
  uint64_t table = 0;
  /// The table's description and partition columns. The list of files is empty.
  TableFiles files;
  FileFormatPtr format;
  /// The access of the first file. Items whose file has the same one leave it out, so that they
  /// share its connections.
  CloudAccessPtr cloud;
};

size_t ItemsAheadOn(const CloudAccessPtr& cloud) { return cloud ? kRequestsAtOnce / 2 : 0; }

// Holds the requests that were sent for an item before a channel started it. Thread-safe.
class Prefetched {
 public:
  // Does nothing once the item has been taken.
  void Fill(const std::function<std::vector<Owner>()>& fetch) {
    const std::scoped_lock lock(mutex_);
    if (!is_taken_) requests_ = fetch();
  }
  std::vector<Owner> Take() {
    const std::scoped_lock lock(mutex_);
    is_taken_ = true;
    return std::exchange(requests_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Owner> requests_;
  bool is_taken_ = false;
};

// One of a scan's files, which its items share.
struct ScannedFile {
  size_t position = 0;
  DataFile file;
  bool has_common_cloud = false;
  std::vector<Value> partition_values;
  /// Null if the outline's format serves for this file.
  FileFormatPtr format;
  /// The number of work items that the driver has counted in this file.
  size_t items = 0;
};
using ScannedFilePtr = std::shared_ptr<const ScannedFile>;

struct FileItem final : WorkItem {
  FileItem(ScannedFilePtr in, size_t number) : file(std::move(in)), index(number) {}

  static WorkItemPtr Make(ScannedFilePtr file, size_t index) {
    return std::make_shared<FileItem>(std::move(file), index);
  }
  void Save(Archive& archive) const override { archive.SaveCall<&Make>(file, index); }

  ScannedFilePtr file;
  size_t index;  ///< The position among the file's items.
  std::shared_ptr<Prefetched> prefetched = std::make_shared<Prefetched>();
};

DataFile LocationOf(const ScannedFile& scanned, const ScanOutline& outline) {
  DataFile file = scanned.file;
  if (scanned.has_common_cloud) file.cloud = outline.cloud;
  return file;
}

// A process caches the files that it opened last, so that repeated queries read no footer again.
TablePtr TableOfFile(const ScannedFile& scanned, const ScanOutline& outline) {
  static auto* const kRecent = new RecentTables;
  return kRecent->FindOrOpen({outline.table, scanned.position}, [&] {
    TableFiles files = outline.files;
    files.files = {LocationOf(scanned, outline)};
    if (!files.partition_columns.empty()) files.partition_values = {scanned.partition_values};
    CheckIsShared(files.files.front());
    return (scanned.format ? scanned.format : outline.format)->Open(std::move(files));
  });
}

SourceSpecPtr ScanOfFile(const ScannedFile& file, const ScanOutline& outline) {
  ScanRequest request = outline.request;
  request.enough_items = file.items;
  return TableOfFile(file, outline)->Scan(std::move(request));
}

// The worker may divide a file into more or fewer items than the driver counted. Each of the
// driver's items then stands for a proportional range of the worker's, which every worker computes
// alike. Returns where the range of the driver's item `index` begins.
size_t FirstOwnItem(size_t index, const ScannedFile& file, const SourceSpec& scan) {
  return index * scan.items() / file.items;
}

// Reads work items on a worker, and opens the file of each when it first comes up.
class ItemSource final : public Source {
 public:
  ItemSource(const ScanOutline& outline, ChannelContext& context)
      : outline_(outline), context_(context) {
    // The slots must outlive the joins that fill them, and a file is opened later than that.
    for (const ScanRuntimeFilter& filter : outline.request.runtime_filters) {
      slots_.push_back(RuntimeFilterSlot::Of(filter.id, context.run()));
    }
  }

  void Start(size_t /*item*/) override {
    Fail(Fault::kEngine, "a work item came without its file");
  }

  void StartDescribed(const WorkItem& described) override {
    const auto& item = dynamic_cast<const FileItem&>(described);
    if (position_ != item.file->position) OpenFileOf(item);
    next_ = FirstOwnItem(item.index, *item.file, *scan_);
    end_ = FirstOwnItem(item.index + 1, *item.file, *scan_);
    prefetched_ = item.prefetched->Take();
    StartNext();
  }

  bool IsReady() override { return !is_reading_ || reader_->IsReady(); }

  bool Next(Batch& out) override {
    while (is_reading_ && !reader_->Next(out)) StartNext();
    if (is_reading_) out.schema = outline_.schema;
    return is_reading_;
  }

 private:
  void StartNext() {
    is_reading_ = next_ < end_;
    if (!is_reading_) {
      prefetched_.clear();
      return;
    }
    reader_->Start(next_);
    ++next_;
  }

  void OpenFileOf(const FileItem& item) {
    reader_.reset();
    scan_ = ScanOfFile(*item.file, outline_);
    TAMMAR_CHECK(*scan_->schema() == *outline_.schema);
    reader_ = scan_->Open(context_);
    position_ = item.file->position;
  }

  const ScanOutline& outline_;
  ChannelContext& context_;
  std::vector<std::shared_ptr<RuntimeFilterSlot>> slots_;
  std::optional<size_t> position_;
  SourceSpecPtr scan_;
  std::unique_ptr<Source> reader_;
  std::vector<Owner> prefetched_;
  size_t next_ = 0;
  size_t end_ = 0;
  bool is_reading_ = false;
};

// The scan as a worker loads it.
class WorkerScan final : public SourceSpec {
 public:
  explicit WorkerScan(std::shared_ptr<const ScanOutline> outline) : outline_(std::move(outline)) {}

  /// Opens the first file at once, so that a path which the workers lack is reported before any
  /// work is done.
  static SourceSpecPtr Make(std::shared_ptr<const ScanOutline> outline,
                            const std::optional<DataFile>& first) {
    if (first) CheckIsShared(*first);
    return std::make_shared<WorkerScan>(std::move(outline));
  }

  std::string Describe() const override { return outline_->description; }
  SchemaPtr schema() const override { return outline_->schema; }
  size_t items() const override { return outline_->items; }
  size_t ItemBytes() const override { return outline_->item_bytes; }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return std::make_unique<ItemSource>(*outline_, context);
  }

  size_t ItemsAhead() const override { return ItemsAheadOn(outline_->cloud); }

  std::function<void()> Prefetch(const WorkItem& described) const override {
    const auto& item = dynamic_cast<const FileItem&>(described);
    if (!LocationOf(*item.file, *outline_).cloud) return nullptr;
    return
        [file = item.file, index = item.index, prefetched = item.prefetched, outline = outline_] {
          const SourceSpecPtr scan = ScanOfFile(*file, *outline);
          prefetched->Fill([&] {
            std::vector<Owner> requests;
            const size_t end = FirstOwnItem(index + 1, *file, *scan);
            for (size_t own = FirstOwnItem(index, *file, *scan); own < end; ++own) {
              requests.push_back(scan->FetchAhead(own));
            }
            return requests;
          });
        };
  }

 private:
  std::shared_ptr<const ScanOutline> outline_;
};

// The scan in the process that planned it. It is saved as a WorkerScan.
class DriverScan final : public SourceSpec {
 public:
  DriverScan(FileTablePtr table, ScanRequest request)
      : table_(std::move(table)), request_(std::move(request)), scan_(table_->Scan(request_)) {}

  std::string Describe() const override { return scan_->Describe(); }
  SchemaPtr schema() const override { return scan_->schema(); }
  size_t items() const override { return scan_->items(); }
  std::vector<uint32_t> ReadingOrder() const override { return scan_->ReadingOrder(); }
  size_t ItemBytes() const override { return scan_->ItemBytes(); }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return scan_->Open(context);
  }

  size_t ItemsAhead() const override { return ItemsAheadOn(CommonCloud()); }

  std::vector<WorkItemPtr> DescribeItems(std::span<const uint32_t> items) const override {
    std::vector<WorkItemPtr> described;
    ScannedFilePtr file;
    size_t first = 0;
    for (const uint32_t item : items) {
      const size_t position = scan_->FileOf(item).value();
      if (!file || file->position != position) {
        first = FirstItemFrom(position);
        file = DescribeFile(position, FirstItemFrom(position + 1) - first);
      }
      described.push_back(FileItem::Make(file, item - first));
    }
    return described;
  }

  void Save(Archive& archive) const override {
    const TableFiles& files = table_->files();
    TableFiles none = files.Select({});
    none.opened_with = files.files.size();
    const FileFormatPtr narrowed = table_->format()->For(none);
    const auto outline = std::make_shared<const ScanOutline>(
        ScanOutline{Describe(), schema(), items(), ItemBytes(), request_, table_->id(),
                    std::move(none), narrowed ? narrowed : table_->format(), CommonCloud()});
    const auto first = files.files.empty() ? std::nullopt : std::optional(files.files.front());
    archive.SaveCall<&WorkerScan::Make>(outline, first);
  }

 private:
  CloudAccessPtr CommonCloud() const {
    return table_->files().files.empty() ? nullptr : table_->files().files.front().cloud;
  }

  // Returns the first item of the file at `position` or of a later one. Items are sorted by file.
  size_t FirstItemFrom(size_t position) const {
    const auto all = std::views::iota(size_t{0}, items());
    const auto is_before = [&](size_t item) { return scan_->FileOf(item).value() < position; };
    return std::ranges::partition_point(all, is_before) - all.begin();
  }

  ScannedFilePtr DescribeFile(size_t position, size_t items) const {
    TableFiles one = table_->files().Select({&position, 1});
    ScannedFile scanned{.position = position,
                        .file = one.files.front(),
                        .format = table_->format()->For(one),
                        .items = items};
    if (!one.partition_values.empty()) scanned.partition_values = one.partition_values.front();
    scanned.has_common_cloud = scanned.file.cloud == CommonCloud();
    if (scanned.has_common_cloud) scanned.file.cloud = nullptr;
    return std::make_shared<const ScannedFile>(std::move(scanned));
  }

  FileTablePtr table_;
  ScanRequest request_;
  SourceSpecPtr scan_;
};

}  // namespace

SourceSpecPtr FileScan(const FileTablePtr& table, ScanRequest request) {
  FileTablePtr opened = table->OpenedFor(request);
  return std::make_shared<DriverScan>(std::move(opened), std::move(request));
}

}  // namespace tammar::internal
