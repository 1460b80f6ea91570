#include "io/shipped_scan.h"

#include "io/plain_scan.h"

namespace tammar::internal {
namespace {

// An archive cannot hold a batch of 2 GiB, so large batches are halved until they are well below
// that.
void SliceForArchive(const Batch& rows, std::vector<Batch>& slices) {
  constexpr size_t kMaxSliceBytes = size_t{256} << 20;
  if (rows.rows <= 1 || rows.Bytes() <= kMaxSliceBytes) {
    slices.push_back(rows);
    return;
  }
  const size_t half = rows.rows / 2;
  SliceForArchive(rows.Slice(0, half), slices);
  SliceForArchive(rows.Slice(half, rows.rows - half), slices);
}

class RowsItem final : public ShippedItem {
 public:
  explicit RowsItem(std::vector<Batch> batches) : batches_(std::move(batches)) {}

  static ShippedItemPtr Make(std::vector<Batch> batches) {
    return std::make_shared<RowsItem>(std::move(batches));
  }

  Batches Open(const SchemaPtr& columns, const RunContext& /*run*/) const override {
    return [this, columns, next = size_t{0}](Batch& out) mutable {
      if (next == batches_.size()) return false;
      out = batches_[next];
      out.schema = columns;
      ++next;
      return true;
    };
  }

  void Save(Archive& archive) const override {
    std::vector<Batch> slices;
    for (const Batch& rows : batches_) SliceForArchive(rows, slices);
    archive.SaveCall<&Make>(slices);
  }

 private:
  std::vector<Batch> batches_;
};

class ShippedSource final : public Source {
 public:
  ShippedSource(const ItemMaker& make, SchemaPtr columns, const RunContext& run)
      : make_(make), columns_(std::move(columns)), run_(run) {}

  void Start(size_t item) override {
    TAMMAR_CHECK(make_ != nullptr);
    Begin(make_(item, columns_));
  }
  void StartDescribed(const WorkItem& item) override {
    Begin(dynamic_cast<const ShippedItem&>(item).shared_from_this());
  }
  bool Next(Batch& out) override { return batches_(out); }

 private:
  void Begin(ShippedItemPtr item) {
    batches_ = item->Open(columns_, run_);
    item_ = std::move(item);
  }

  const ItemMaker& make_;
  SchemaPtr columns_;
  const RunContext& run_;
  ShippedItemPtr item_;
  ShippedItem::Batches batches_;
};

// Stands in for the table on a worker, which knows only its description and schema.
class PlaceholderTable final : public Table {
 public:
  PlaceholderTable(std::string description, SchemaPtr schema)
      : description_(std::move(description)), schema_(std::move(schema)) {}

  std::string Describe() const override { return description_; }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return 0; }
  SourceSpecPtr Scan(ScanRequest /*request*/) const override { FailWithoutRows(); }
  void Save(Archive& /*archive*/) const override { FailWithoutRows(); }

 private:
  [[noreturn]] void FailWithoutRows() const {
    Fail(Fault::kEngine, "the rows of ", description_, " come only with work items");
  }

  std::string description_;
  SchemaPtr schema_;
};

SourceSpecPtr ScanWithoutItems(std::string description, const SchemaPtr& schema,
                               ScanRequest request, size_t items) {
  return ShippedScan(std::move(description), schema, std::move(request), items, nullptr);
}

class ShippedSpec final : public SourceSpec {
 public:
  ShippedSpec(std::string description, const SchemaPtr& schema, ScanRequest request, size_t items,
              ItemMaker make)
      : read_(ColumnsToRead(*schema, request)),
        table_(std::make_shared<PlaceholderTable>(std::move(description), read_)),
        request_(std::move(request)),
        make_(std::move(make)),
        scan_(PlainScan(table_, request_, items,
                        [this](const SchemaPtr& columns, ChannelContext& context) {
                          return std::make_unique<ShippedSource>(make_, columns, context.run());
                        })) {}

  std::string Describe() const override { return scan_->Describe(); }
  SchemaPtr schema() const override { return scan_->schema(); }
  size_t items() const override { return scan_->items(); }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return scan_->Open(context);
  }
  std::vector<WorkItemPtr> DescribeItems(std::span<const uint32_t> items) const override {
    std::vector<WorkItemPtr> described;
    for (const uint32_t item : items) described.push_back(make_(item, read_));
    return described;
  }
  void Save(Archive& archive) const override {
    archive.SaveCall<&ScanWithoutItems>(table_->Describe(), read_, request_, items());
  }

 private:
  SchemaPtr read_;
  TablePtr table_;
  ScanRequest request_;
  ItemMaker make_;  // Null on a worker.
  SourceSpecPtr scan_;
};

}  // namespace

ShippedItemPtr ItemOfRows(Batch rows) { return RowsItem::Make({std::move(rows)}); }

SourceSpecPtr ShippedScan(std::string description, const SchemaPtr& schema, ScanRequest request,
                          size_t items, ItemMaker make) {
  return std::make_shared<ShippedSpec>(std::move(description), schema, std::move(request), items,
                                       std::move(make));
}

}  // namespace tammar::internal
