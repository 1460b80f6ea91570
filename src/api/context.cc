// Context's settings and readers, and Dataset.
#include "api/access.h"
#include "api/session.h"
#include "api/stored_rows.h"
#include "expr/result_types.h"
#include "io/csv/csv_table.h"
#include "io/ipc/ipc_table.h"
#include "io/json/json_table.h"
#include "io/memory_table.h"
#include "io/orc/orc_table.h"
#include "io/parallel.h"
#include "io/parquet/parquet_table.h"
#include "io/whole_files.h"
#include "plan/lakes.h"
#include "storage/client/storage_table.h"

namespace tammar {
namespace {

DataStream Scan(const Context& context, internal::TablePtr table) {
  using internal::Access;
  return Access::Make<DataStream>(Access::Get(context), internal::ScanPlan(std::move(table)));
}

DataStream ScanFiles(const Context& context, const std::function<internal::TablePtr()>& open) {
  const internal::Session& session = *internal::Access::Get(context);
  const internal::CloudScope cloud(session.cloud());
  const internal::InterruptScope interrupts(session.IdlePoll());
  return Scan(context, open());
}

}  // namespace

Context::Context(int io_per_node, int exec_per_node)
    : impl_(std::make_shared<internal::Session>(nullptr, io_per_node, exec_per_node)) {}

Context::Context(const Cluster& cluster, int io_per_node, int exec_per_node)
    : impl_(std::make_shared<internal::Session>(internal::Access::Get(cluster), io_per_node,
                                                exec_per_node)) {}

void Context::SetConfig(const std::string& key, const ConfigValue& value) {
  impl_->SetConfig(key, value);
}

ConfigValue Context::GetConfig(const std::string& key) const { return impl_->GetConfig(key); }

void Context::SetRunObserver(RunObserver observer) { impl_->SetRunObserver(std::move(observer)); }

std::optional<RunStats> Context::last_run() const { return impl_->last_run(); }

DataStream Context::ReadParquet(const Names& locations, const ParquetOptions& options) const {
  return ScanFiles(*this, [&] { return internal::OpenParquet(locations, options); });
}

DataStream Context::ReadCsv(const Names& locations, const CsvOptions& options) const {
  return ScanFiles(*this, [&] { return internal::OpenCsv(locations, options); });
}

DataStream Context::ReadJson(const Names& locations, const JsonOptions& options) const {
  return ScanFiles(*this, [&] { return internal::OpenJson(locations, options); });
}

DataStream Context::ReadOrc(const Names& locations, const OrcOptions& options) const {
  return ScanFiles(*this, [&] { return internal::OpenOrc(locations, options); });
}

DataStream Context::ReadIpc(const Names& locations, const IpcOptions& options) const {
  return ScanFiles(*this, [&] { return internal::OpenIpc(locations, options); });
}

DataStream Context::ReadFiles(const Names& locations) const {
  return ScanFiles(*this, [&] { return internal::OpenWholeFiles(locations); });
}

DataStream Context::ReadStorage(const SkyhookConnection& connection,
                                const std::string& table) const {
  return ReadStorage(std::vector{connection}, table);
}

DataStream Context::ReadStorage(const std::vector<SkyhookConnection>& connections,
                                const std::string& table) const {
  namespace storage = internal::storage;
  std::vector<storage::ConnectionPtr> links;
  std::ranges::transform(connections, std::back_inserter(links), storage::ConnectionAccess::Get);
  return Scan(*this, storage::OpenStorageTable(links, table));
}

DataStream Context::ReadSnapshot(const TableSnapshot& snapshot) const {
  const internal::CloudScope scope(impl_->cloud());
  return internal::Access::Make<DataStream>(impl_, internal::SnapshotPlan(snapshot));
}

DataStream Context::FromArrow(const ArrowTable& table) const {
  return Scan(*this, internal::MemoryTable(table));
}

DataStream Context::ReadDataset(const Dataset& dataset) const {
  using internal::Access;
  return Access::Make<DataStream>(impl_, Access::Get(dataset)->PlanFor(*impl_));
}

ArrowTable Dataset::ToArrow() const { return internal::WholeResult(*impl_->ToArrow()); }
Names Dataset::columns() const { return impl_->columns(); }
size_t Dataset::rows() const { return impl_->rows(); }

}  // namespace tammar
