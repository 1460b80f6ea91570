#include "api/stored_rows.h"

#include <arrow/table.h>

#include <algorithm>

#include "api/access.h"
#include "core/arrow_bridge.h"
#include "core/random.h"
#include "io/memory_table.h"
#include "io/plain_scan.h"

namespace tammar::internal {

class StoredRows::OnWorkers : public Table {
 public:
  // A worker's copy has no lease.
  OnWorkers(DatasetId id, SchemaPtr schema, std::vector<StoredPiece> pieces,
            std::shared_ptr<const DatasetLease> lease = nullptr)
      : id_(id),
        schema_(std::move(schema)),
        pieces_(std::move(pieces)),
        lease_(std::move(lease)),
        reader_(id_, pieces_) {}

  static TablePtr Make(DatasetId id, SchemaPtr schema, std::vector<StoredPiece> pieces) {
    return std::make_shared<OnWorkers>(id, std::move(schema), std::move(pieces));
  }

  size_t rows() const {
    size_t rows = 0;
    for (const StoredPiece& piece : pieces_) {
      for (const auto& [origin, count] : piece.index.batches) rows += count;
    }
    return rows;
  }

  bool LacksCopies(const std::vector<Cluster::Member>& alive) const {
    return std::ranges::any_of(pieces_, [&](const StoredPiece& piece) {
      const auto holds = [&](const Cluster::Member& worker) {
        return std::ranges::count(piece.copies, worker.address, &StoredCopy::first) > 0;
      };
      return std::ranges::count_if(alive, holds) < std::min<ptrdiff_t>(2, std::ssize(alive));
    });
  }

  std::string Describe() const override { return Cat("dataset (", rows(), " rows)"); }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return static_cast<double>(rows()); }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return PlainScan(shared_from_this(), std::move(request), reader_.items(),
                     [this](const SchemaPtr& columns, ChannelContext& /*context*/) {
                       return reader_.Open(columns);
                     });
  }
  void Save(Archive& archive) const override { archive.SaveCall<&Make>(id_, schema_, pieces_); }

 private:
  DatasetId id_;
  SchemaPtr schema_;
  std::vector<StoredPiece> pieces_;
  std::shared_ptr<const DatasetLease> lease_;
  PieceReader reader_;
};

ArrowTable TableOf(const Collected& collected, const Schema& if_no_batch) {
  const ArrowTable table = collected.ToTable();
  return table ? table : ExportTable(Batch::Empty(MakeSchema(if_no_batch.fields())));
}

DatasetLease::DatasetLease(std::shared_ptr<Cluster> cluster)
    : cluster_(std::move(cluster)), id_(NextRandom() | 1) {}

DatasetLease::~DatasetLease() { cluster_->SendToAll(ForgetDataset{id_}); }

void StoredRows::Fill(ArrowTable table) {
  const std::scoped_lock lock(mutex_);
  state_.here = std::move(table);
}

void StoredRows::Fill(std::shared_ptr<Session> session, std::shared_ptr<const DatasetLease> lease,
                      const Schema& if_no_batch, std::vector<StoredPiece> pieces) {
  const SchemaPtr stored = pieces.at(0).index.schema;
  const SchemaPtr schema = stored ? stored : ImportSchema(*ExportSchema(if_no_batch));
  const DatasetId id = lease->id();
  const std::scoped_lock lock(mutex_);
  state_ = {nullptr, std::move(session),
            std::make_shared<OnWorkers>(id, schema, std::move(pieces), std::move(lease))};
}

StoredRows::State StoredRows::state() const {
  const std::scoped_lock lock(mutex_);
  if (!state_.here && !state_.on_workers) {
    Fail(Fault::kQuery, "this dataset has no rows until its task graph has run to its end");
  }
  return state_;
}

Names StoredRows::columns() const {
  const State now = state();
  return now.here ? now.here->ColumnNames() : now.on_workers->schema()->names();
}

size_t StoredRows::rows() const {
  const State now = state();
  return now.here ? now.here->num_rows() : now.on_workers->rows();
}

ArrowTable StoredRows::ToArrow() const {
  const State now = state();
  return now.here ? now.here : now.session->Collect(ScanPlan(now.on_workers));
}

TablePtr StoredRows::TableFor(const Session& session) {
  State now = state();
  if (now.here || session.cluster() != now.session->cluster()) return MemoryTable(ToArrow());
  if (now.on_workers->LacksCopies(session.cluster()->Alive())) {
    now = Access::Get(now.session->Compute(ScanPlan(now.on_workers)))->state();
    const std::scoped_lock lock(mutex_);
    state_ = now;
  }
  return now.on_workers;
}

}  // namespace tammar::internal
