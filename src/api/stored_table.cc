#include "api/stored_table.h"

#include <algorithm>
#include <array>

#include "core/interrupt.h"
#include "core/random.h"
#include "io/plain_scan.h"

namespace tammar::internal {

// Where workers hold a batch.
struct RemoteBatch {
  DatasetId dataset = 0;
  size_t index = 0;
  std::vector<StoredCopy> copies;
};

// A batch as it is sent: its rows if they are in the sender's process, or else where they are held.
struct SentBatch {
  size_t rows = 0;
  size_t bytes = 0;
  std::optional<Batch> here;
  RemoteBatch remote;
};

struct StoredBatch : SentBatch {
  HeldBatchPtr held;
};

struct StoredTable::Segment {
  std::vector<StoredBatch> batches;
  // It is set only on the driver, and only for a segment that workers hold.
  std::shared_ptr<const DatasetLease> lease;
  size_t rows = 0;
  size_t bytes = 0;

  void Add(StoredBatch batch) {
    rows += batch.rows;
    bytes += batch.bytes;
    batches.push_back(std::move(batch));
  }

  bool LacksCopies() const {
    if (!lease) return false;
    std::set<std::string> alive;
    for (const Cluster::Member& worker : lease->cluster().Alive()) alive.insert(worker.address);
    return std::ranges::any_of(batches, [&](const StoredBatch& batch) {
      const auto is_alive = [&](const StoredCopy& copy) { return alive.contains(copy.first); };
      return std::ranges::count_if(batch.remote.copies, is_alive) <
             std::min<ptrdiff_t>(2, std::ssize(alive));
    });
  }
};

namespace {

using SegmentPtr = StoredTable::SegmentPtr;

StoredTable::Slot SlotOf(SegmentPtr segment) {
  return std::make_shared<std::atomic<SegmentPtr>>(std::move(segment));
}

StoredTablePtr TableOfSegment(SchemaPtr schema, StoredTable::Segment segment) {
  const auto shared = std::make_shared<const StoredTable::Segment>(std::move(segment));
  return std::make_shared<StoredTable>(std::move(schema), std::vector{SlotOf(shared)});
}

TablePtr TableOfSentBatches(SchemaPtr schema, const std::vector<SentBatch>& batches) {
  StoredTable::Segment segment;
  for (const SentBatch& batch : batches) segment.Add({batch});
  return TableOfSegment(std::move(schema), std::move(segment));
}

// The batches of some segments, cut into work items. Small batches share an item, so a table that
// is stored again has fewer.
struct StoredItems {
  StoredItems(std::vector<SegmentPtr> given, bool is_one_item) : segments(std::move(given)) {
    constexpr size_t kMinRows = 16384;
    size_t rows = 0;
    size_t bytes = 0;
    for (const SegmentPtr& segment : segments) {
      if (segment->lease) network = segment->lease->cluster().network();
      for (const StoredBatch& batch : segment->batches) {
        if (!is_one_item && (rows >= kMinRows || bytes >= kBatchBytes)) {
          bounds.push_back(batches.size());
          rows = 0;
          bytes = 0;
        }
        batches.push_back(&batch);
        rows += batch.rows;
        bytes += batch.bytes;
      }
    }
    bounds.push_back(batches.size());
  }

  std::vector<SegmentPtr> segments;
  std::vector<const StoredBatch*> batches;
  std::vector<size_t> bounds = {0};
  // It is set only on the driver.
  std::shared_ptr<Network> network;
};

class StoredSource : public Source {
 public:
  StoredSource(std::shared_ptr<const StoredItems> items, SchemaPtr columns)
      : items_(std::move(items)), columns_(std::move(columns)) {}

  void Start(size_t item) override {
    next_ = items_->bounds[item];
    end_ = items_->bounds[item + 1];
  }

  bool Next(Batch& out) override {
    if (next_ == end_) return false;
    out = Read(*items_->batches[next_]);
    ++next_;
    return true;
  }

 private:
  Batch Read(const StoredBatch& batch) {
    if (columns_->size() == 0) return {columns_, {}, batch.rows};
    if (batch.held) return batch.held->Read(columns_);
    if (!batch.here) return Fetch(batch.remote);
    return batch.here->Project(batch.here->schema->IndicesOf(columns_->names()), columns_);
  }

  // Tries a copy in this process first, and last those on workers that have failed to answer.
  Batch Fetch(const RemoteBatch& batch) {
    const DatasetStore& here = DatasetStore::Here();
    std::vector<StoredCopy> copies = batch.copies;
    std::ranges::stable_sort(copies, {}, [&](const StoredCopy& copy) {
      return std::pair(!here.IsHere(copy.first), silent_.contains(copy.first));
    });
    std::string failure;
    for (const auto& [address, name] : copies) {
      try {
        return here.Fetch(address, {batch.dataset, name, batch.index, columns_->names()},
                          items_->network);
      } catch (const Error& error) {
        silent_.insert(address);
        failure = error.what();
      }
    }
    Fail(Fault::kIo,
         "every copy of a part of a dataset or table is lost; compute it again: ", failure);
  }

  std::shared_ptr<const StoredItems> items_;
  SchemaPtr columns_;
  size_t next_ = 0;
  size_t end_ = 0;
  std::set<std::string> silent_;
};

}  // namespace

DatasetLease::DatasetLease(std::shared_ptr<Cluster> cluster)
    : cluster_(std::move(cluster)), use_(cluster_->KeepInUse()), id_(NextRandom() | 1) {}

DatasetLease::~DatasetLease() { cluster_->SendToAll(ForgetDataset{id_}); }

StoredTable::StoredTable(SchemaPtr schema, std::vector<Slot> slots)
    : schema_(std::move(schema)), slots_(std::move(slots)) {
  for (const SegmentPtr& segment : segments()) {
    rows_ += segment->rows;
    bytes_ += segment->bytes;
  }
}

StoredTablePtr StoredTable::Here(SchemaPtr schema, const std::vector<HeldBatchPtr>& batches) {
  Segment segment;
  for (const HeldBatchPtr& batch : batches) segment.Add({{batch->rows(), batch->bytes()}, batch});
  return TableOfSegment(std::move(schema), std::move(segment));
}

StoredTablePtr StoredTable::OnWorkers(SchemaPtr schema, std::shared_ptr<const DatasetLease> lease,
                                      const std::vector<StoredSlice>& slices) {
  std::multimap<size_t, StoredBatch> by_origin;
  for (const StoredSlice& slice : slices) {
    for (size_t i = 0; i < slice.index.batches.size(); ++i) {
      const auto [origin, rows, bytes] = slice.index.batches[i];
      by_origin.emplace(origin, StoredBatch{{rows, bytes, {}, {lease->id(), i, slice.copies}}});
    }
  }
  Segment segment{.lease = std::move(lease)};
  for (auto& [origin, batch] : by_origin) segment.Add(std::move(batch));
  return TableOfSegment(std::move(schema), std::move(segment));
}

StoredTablePtr StoredTable::Concatenate(SchemaPtr schema, std::span<const StoredTablePtr> tables) {
  std::vector<Slot> slots;
  for (const StoredTablePtr& table : tables) {
    if (table->rows_ > 0) slots.insert(slots.end(), table->slots_.begin(), table->slots_.end());
  }
  return std::make_shared<StoredTable>(std::move(schema), std::move(slots));
}

std::vector<SegmentPtr> StoredTable::segments() const {
  std::vector<SegmentPtr> all;
  all.reserve(slots_.size());
  for (const Slot& slot : slots_) all.push_back(slot->load());
  return all;
}

size_t StoredTable::bytes_here() const {
  size_t bytes = 0;
  for (const SegmentPtr& segment : segments()) bytes += segment->lease ? 0 : segment->bytes;
  return bytes;
}

StoredTablePtr StoredTable::Repaired(const Restore& restore) const {
  std::vector<Slot> pinned;
  for (const Slot& slot : slots_) {
    SegmentPtr segment = slot->load();
    if (segment->LacksCopies()) {
      segment = restore(TableOfSegment(schema_, *segment))->segments().at(0);
      slot->store(segment);
    }
    pinned.push_back(SlotOf(std::move(segment)));
  }
  return std::make_shared<StoredTable>(schema_, std::move(pinned));
}

StoredTablePtr StoredTable::Compacted(const Restore& store) const {
  constexpr size_t kMinSegments = 16;
  const std::vector<SegmentPtr> all = segments();
  // Finds the longest tail of small segments whose first is no larger than the others together, so
  // that the merge at least doubles that segment.
  size_t first = all.size();
  size_t later_rows = 0;
  for (size_t i = all.size(); i > 0; --i) {
    const Segment& segment = *all[i - 1];
    if (segment.rows >= kUserBatchRows || segment.bytes >= kBatchBytes) break;
    if (segment.rows <= later_rows) first = i - 1;
    later_rows += segment.rows;
  }
  if (all.size() - first < kMinSegments) return std::make_shared<StoredTable>(schema_, slots_);
  const auto cut = slots_.begin() + static_cast<ptrdiff_t>(first);
  const std::array head_and_tail = {
      StoredTablePtr(std::make_shared<StoredTable>(schema_, std::vector(slots_.begin(), cut))),
      store(std::make_shared<StoredTable>(schema_, std::vector(cut, slots_.end())))};
  return Concatenate(schema_, head_and_tail);
}

std::unique_ptr<Source> StoredTable::OpenWhole(SchemaPtr columns) const {
  return std::make_unique<StoredSource>(
      std::make_shared<const StoredItems>(segments(), /*is_one_item=*/true), std::move(columns));
}

void StoredTable::ForEachBatch(const std::function<void(const Batch&)>& take) const {
  const std::unique_ptr<Source> source = OpenWhole(schema_);
  source->Start(0);
  for (Batch batch; source->Next(batch);) {
    InterruptScope::Check();
    take(batch);
  }
}

SourceSpecPtr StoredTable::Scan(ScanRequest request) const {
  const auto items = std::make_shared<const StoredItems>(segments(), /*is_one_item=*/false);
  return PlainScan(shared_from_this(), std::move(request), items->bounds.size() - 1,
                   [items](const SchemaPtr& columns, ChannelContext& /*context*/) {
                     return std::make_unique<StoredSource>(items, columns);
                   });
}

void StoredTable::Save(Archive& archive) const {
  std::vector<SentBatch> sent;
  for (const SegmentPtr& segment : segments()) {
    for (const StoredBatch& batch : segment->batches) {
      sent.push_back({batch.rows, batch.bytes, batch.here, batch.remote});
      if (batch.held) sent.back().here = batch.held->Read(schema_);
    }
  }
  archive.SaveCall<&TableOfSentBatches>(schema_, sent);
}

}  // namespace tammar::internal
