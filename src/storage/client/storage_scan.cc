#include "storage/client/storage_scan.h"

#include <algorithm>
#include <numeric>

#include "core/interrupt.h"
#include "graph/waker.h"
#include "io/plain_scan.h"

namespace tammar::internal::storage {
namespace {

struct HostItem {
  const HostScan* host;
  size_t number;
};

class StorageSource final : public Source {
 public:
  StorageSource(const std::vector<HostItem>& items, const std::vector<ScanRuntimeFilter>& filters,
                const Schema& given, SchemaPtr columns, ChannelContext& context)
      : items_(items),
        columns_(std::move(columns)),
        positions_(given.IndicesOf(columns_->names())),
        run_(context.run()),
        waker_(std::make_shared<Waker>(context)) {
    for (const auto& [column, id] : filters) {
      slots_.emplace_back(column, RuntimeFilterSlot::Of(id, run_));
    }
  }
  ~StorageSource() override { waker_->Disconnect(); }

  void Start(size_t item) override {
    std::vector<ColumnFilter> filters;
    for (const auto& [column, slot] : slots_) {
      if (slot->filter) filters.push_back({column, slot->filter});
    }
    rows_ = items_[item].host->Read(items_[item].number, filters,
                                    {run_.memory->limit(), run_.settings.spill_dir}, bytes_);
  }

  bool IsReady() override { return rows_->IsReady(wake_); }

  // Empty batches come and go with timing, so they are dropped if the output is logged for replay.
  bool Next(Batch& out) override {
    const InterruptScope interrupts([this] { run_.CheckCancelled(); });
    std::optional<Batch> batch = rows_->Next();
    while (run_.logs_lineage && batch && batch->rows == 0) batch = rows_->Next();
    run_.bytes_read += bytes_->exchange(0);
    if (!batch) return false;
    if (batch->rows == 0) {
      out = Batch::Empty(columns_);
      return true;
    }
    out = batch->Project(positions_, columns_);
    return true;
  }

 private:
  const std::vector<HostItem>& items_;
  SchemaPtr columns_;
  std::vector<size_t> positions_;  // Where `columns_` are in the hosts' batches.
  RunContext& run_;
  std::shared_ptr<Waker> waker_;
  std::function<void()> wake_ = [waker = waker_] { waker->Wake(); };
  std::vector<std::pair<std::string, std::shared_ptr<RuntimeFilterSlot>>> slots_;
  ByteCount bytes_ = std::make_shared<std::atomic<size_t>>();
  StreamPtr<Batch> rows_;
};

class StorageScanSpec final : public SourceSpec {
 public:
  StorageScanSpec(TablePtr table, std::vector<HostScan> hosts, SchemaPtr given, ScanRequest request,
                  ScanRequest rest)
      : table_(std::move(table)), hosts_(std::move(hosts)), request_(std::move(request)) {
    for (const HostScan& host : hosts_) {
      for (size_t i = 0; i < host.items().size(); ++i) items_.push_back({&host, i});
    }
    const auto open = [this, given = std::move(given)](const SchemaPtr& columns,
                                                       ChannelContext& context) {
      return std::make_unique<StorageSource>(items_, request_.runtime_filters, *given, columns,
                                             context);
    };
    rest_ = PlainScan(table_, std::move(rest), items_.size(), open);
  }

  std::string Describe() const override { return DescribeScan(*table_, request_); }
  SchemaPtr schema() const override { return rest_->schema(); }
  size_t items() const override { return items_.size(); }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return rest_->Open(context);
  }

  // The work items alternate between the hosts, so that all of them work at once.
  std::vector<uint32_t> ReadingOrder() const override {
    if (hosts_.size() == 1) return {};
    std::vector<uint32_t> order(items_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](uint32_t item) { return items_[item].number; });
    return order;
  }

 private:
  TablePtr table_;
  std::vector<HostScan> hosts_;
  ScanRequest request_;
  std::vector<HostItem> items_;
  SourceSpecPtr rest_;
};

}  // namespace

SourceSpecPtr StorageScan(TablePtr table, std::vector<HostScan> hosts, SchemaPtr given,
                          ScanRequest request, ScanRequest rest) {
  return std::make_shared<StorageScanSpec>(std::move(table), std::move(hosts), std::move(given),
                                           std::move(request), std::move(rest));
}

}  // namespace tammar::internal::storage
