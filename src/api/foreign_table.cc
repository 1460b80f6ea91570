#include "api/foreign_table.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "api/feed.h"
#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/portable_function.h"
#include "graph/user_output.h"
#include "io/computed_table.h"
#include "io/plain_scan.h"

namespace tammar::internal {
namespace {

// Turns the tables of a fragment into batches of `columns`.
class FragmentReader {
 public:
  FragmentReader(std::string description, const ForeignFragment& fragment, SchemaPtr columns)
      : description_(std::move(description)), output_(fragment()), columns_(std::move(columns)) {}

  bool operator()(Batch& out) {
    while (batches_.empty()) {
      const ArrowTable table = output_.Next();
      if (!table) return false;
      Check(table->Validate(), Fault::kData, Cat(description_, " gave a malformed table"));
      const arrow::RecordBatchVector all = Unwrap(arrow::TableBatchReader(table).ToRecordBatches());
      batches_.assign(all.begin(), all.end());
    }
    const std::shared_ptr<arrow::RecordBatch> batch = std::move(batches_.front());
    batches_.pop_front();
    out = {columns_, {}, static_cast<size_t>(batch->num_rows())};
    for (const Field& field : columns_->fields()) out.columns.push_back(Import(*batch, field));
    return true;
  }

 private:
  static bool HasType(const arrow::Field& given, const Type& type) {
    if (!HasOrderedDictionary(*given.type())) return Type::FromArrow(given) == type;
    // An Arrow type does not have an ENUM's categories, so those are checked with the values.
    return Type::FromArrow(given.type()).is(TypeId::kNested) == type.is(TypeId::kNested);
  }

  Column Import(const arrow::RecordBatch& batch, const Field& field) const {
    const auto given = batch.schema()->GetFieldByName(field.name);
    if (!given || !HasType(*given, field.type)) {
      Fail(Fault::kData, description_, " no longer has a column '", field.name, "' of type ",
           field.type, "; read it again");
    }
    return ImportArray(batch.GetColumnByName(field.name), field.type);
  }

  std::string description_;
  Output output_;
  SchemaPtr columns_;
  std::deque<std::shared_ptr<arrow::RecordBatch>> batches_;
};

class FragmentItem final : public ShippedItem {
 public:
  FragmentItem(std::string description, ForeignFragment fragment)
      : description_(std::move(description)), fragment_(std::move(fragment)) {}

  static ShippedItemPtr Make(std::string description, ForeignFragment fragment) {
    return std::make_shared<FragmentItem>(std::move(description), std::move(fragment));
  }

  Batches Open(const SchemaPtr& columns, const RunContext& run) const override {
    const InUserCode opening(run);
    return [&run, reader = FragmentReader(description_, fragment_, columns)](Batch& out) mutable {
      const InUserCode reading(run);
      return reader(out);
    };
  }
  void Save(Archive& archive) const override { archive.SaveCall<&Make>(description_, fragment_); }

 private:
  std::string description_;
  ForeignFragment fragment_;
};

std::function<ShippedItem::Batches()> OpenerOf(const std::string& description,
                                               ForeignFragment fragment, const SchemaPtr& columns) {
  return [=, fragment = std::move(fragment)] {
    return FragmentReader(description, fragment, columns);
  };
}

std::vector<HeldBatchPtr> TakeAll(Feed& feed, const RunContext& run) {
  std::vector<HeldBatchPtr> batches;
  while (HeldBatchPtr batch = feed.Take(batches.size(), run)) batches.push_back(std::move(batch));
  return batches;
}

SourceSpecPtr ScanOfHeld(std::string description, const SchemaPtr& schema, ScanRequest request,
                         std::vector<HeldBatchPtr> batches) {
  const size_t items = batches.size();
  return ShippedScan(std::move(description), schema, std::move(request), items,
                     [batches = std::move(batches)](size_t item, const SchemaPtr& columns) {
                       return ItemOfRows(batches[item]->Read(columns));
                     });
}

// A scan must state its number of work items before the feed's length is known. So it has a fixed
// number, whose size doubles every 32 items: 32 items of one batch, 32 of two, and so on. The last
// takes whatever is left. As a rule, most of them turn out to be empty.
constexpr size_t kFeedItems = 512;

size_t FirstBatchOf(size_t item) {
  constexpr size_t kItemsOfOneSize = 32;
  if (item == kFeedItems) return SIZE_MAX;
  const size_t size = size_t{1} << (item / kItemsOfOneSize);
  return kItemsOfOneSize * (size - 1) + size * (item % kItemsOfOneSize);
}

class FeedSource final : public Source {
 public:
  FeedSource(FeedPtr feed, SchemaPtr columns, ChannelContext& context)
      : feed_(std::move(feed)),
        columns_(std::move(columns)),
        run_(context.run()),
        waker_(std::make_shared<Waker>(context)) {}
  FeedSource(const FeedSource&) = delete;
  FeedSource& operator=(const FeedSource&) = delete;
  ~FeedSource() override { waker_->Disconnect(); }

  void Start(size_t item) override {
    next_ = FirstBatchOf(item);
    end_ = FirstBatchOf(item + 1);
  }
  bool IsReady() override { return next_ == end_ || feed_->IsReady(next_, run_, waker_); }
  bool Next(Batch& out) override {
    const HeldBatchPtr batch = next_ < end_ ? feed_->Take(next_, run_) : nullptr;
    if (!batch) return false;
    out = batch->Read(columns_);
    ++next_;
    return true;
  }

 private:
  FeedPtr feed_;
  SchemaPtr columns_;
  const RunContext& run_;
  std::shared_ptr<Waker> waker_;
  size_t next_ = 0;
  size_t end_ = 0;
};

// A scan of a feed. It runs only in this process; see ReadForeignRows.
class FeedScan final : public SourceSpec {
 public:
  // The channels of a run must all get the same feed.
  using FeedOfRun = std::function<FeedPtr(RunContext& run)>;

  FeedScan(TablePtr table, std::string asked, ScanRequest request, FeedOfRun feed)
      : table_(std::move(table)),
        asked_(std::move(asked)),
        request_(std::move(request)),
        feed_(std::move(feed)),
        scan_(PlainScan(table_, request_, kFeedItems,
                        [this](const SchemaPtr& columns, ChannelContext& context) {
                          return std::make_unique<FeedSource>(feed_(context.run()), columns,
                                                              context);
                        })) {}

  SourceSpecPtr ReadToEnd(RunContext& run) const {
    return ScanOfHeld(table_->Describe(), table_->schema(), request_, TakeAll(*feed_(run), run));
  }

  std::string Describe() const override {
    return Cat(scan_->Describe(), asked_.empty() ? "" : "; asks for ", asked_);
  }
  SchemaPtr schema() const override { return scan_->schema(); }
  size_t items() const override { return kFeedItems; }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return scan_->Open(context);
  }

 private:
  TablePtr table_;
  std::string asked_;
  ScanRequest request_;
  FeedOfRun feed_;
  SourceSpecPtr scan_;
};

// It counts as computed, since a library may give its rows in another order each time.
class LibraryTable final : public ComputedTable {
 public:
  using Kind = ForeignRows::Kind;

  explicit LibraryTable(ForeignRows rows)
      : rows_(std::move(rows)), schema_(ImportSchema(*rows_.sample)) {
    if (rows_.kind != Kind::kStream) return;
    const ForeignFragment fragment = rows_.plan(schema_->names(), {}).fragments.at(0);
    stream_ =
        std::make_shared<Feed>(OpenerOf(rows_.description, fragment, schema_), /*keeps=*/true);
  }

  std::string Describe() const override { return rows_.description; }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override {
    const std::optional<std::vector<HeldBatchPtr>> batches = WholeStream();
    if (!batches) return rows_.estimated_rows;
    double rows = 0;
    for (const HeldBatchPtr& batch : *batches) rows += static_cast<double>(batch->rows());
    return rows;
  }
  bool ShipsItems() const override { return true; }

  SourceSpecPtr Scan(ScanRequest request) const override {
    if (auto batches = WholeStream()) {
      return ScanOfHeld(Describe(), schema_, std::move(request), *std::move(batches));
    }
    if (stream_) {
      return std::make_shared<FeedScan>(shared_from_this(), "", std::move(request),
                                        [feed = stream_](RunContext& /*run*/) { return feed; });
    }
    const SchemaPtr columns = ColumnsToRead(*schema_, request);
    const auto scan = std::make_shared<const ForeignScan>(
        rows_.plan(columns->names(), ColumnTestsOf(request.filters, *schema_)));
    if (rows_.kind == Kind::kFiles) {
      return ShippedScan(Cat(Describe(), " (", scan->description, ')'), schema_, std::move(request),
                         scan->fragments.size(),
                         [scan, name = Describe()](size_t item, const SchemaPtr& /*columns*/) {
                           return FragmentItem::Make(name, scan->fragments[item]);
                         });
    }
    const auto open = OpenerOf(Describe(), scan->fragments.at(0), columns);
    return std::make_shared<FeedScan>(shared_from_this(), scan->description, std::move(request),
                                      [scan, open](RunContext& run) {
                                        return run.Shared<Feed>(scan.get(), open, /*keeps=*/false);
                                      });
  }

  // Only a job's digest of its inputs calls this, since no scan sends the table to workers.
  void Save(Archive& archive) const override {
    TAMMAR_CHECK(archive.is_digest());
    if (!stream_) {
      Fail(Fault::kQuery, "a job cannot read ", Describe(),
           ", since it could not tell whether that has changed");
    }
    archive.Save(schema_);
    for (const HeldBatchPtr& batch : TakeAll(*stream_, UnlimitedRun())) {
      archive.Save(batch->Read(schema_));
    }
  }

 private:
  static RunContext UnlimitedRun() { return {{}, std::make_shared<MemoryBudget>(SIZE_MAX)}; }

  // Returns nothing unless this is a stream that has been read to its end.
  std::optional<std::vector<HeldBatchPtr>> WholeStream() const {
    if (!stream_ || !stream_->size()) return std::nullopt;
    return TakeAll(*stream_, UnlimitedRun());
  }

  ForeignRows rows_;
  SchemaPtr schema_;
  FeedPtr stream_;
};

}  // namespace

TablePtr ForeignTable(ForeignRows rows) { return std::make_shared<LibraryTable>(std::move(rows)); }

void ReadForeignRows(Graph& graph, RunContext& run) {
  for (Actor& actor : graph.actors) {
    const auto* scan = dynamic_cast<const FeedScan*>(actor.source.get());
    if (scan != nullptr) actor.source = scan->ReadToEnd(run);
  }
}

}  // namespace tammar::internal
