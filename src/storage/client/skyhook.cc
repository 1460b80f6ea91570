// The Acero node `skyhook_source`, and the public SkyhookConnection.
#include "tammar/skyhook.h"

#include <arrow/buffer.h>
#include <arrow/compute/api_aggregate.h>
#include <arrow/record_batch.h>

#include "core/arrow_bridge.h"
#include "storage/acero/substrait.h"
#include "storage/arrow_transport.h"
#include "storage/ceph/pool.h"
#include "storage/read_ahead.h"
#include "storage/subplan_run.h"

namespace tammar::internal::storage {
namespace {

bool IsRowByRow(const acero::Declaration& node) {
  if (node.factory_name == "named_table") return true;
  return (node.factory_name == "filter" || node.factory_name == "project") &&
         IsRowByRow(InputOf(node));
}

// The result of a one-table plan on one fragment. If the storage side declines the plan, it runs on
// the client after a plain read.
class FragmentResult final : public Stream<ArrowBatch> {
 public:
  FragmentResult(acero::Declaration plan, ConnectionPtr connection, TableInfoPtr table,
                 Request request)
      : plan_(std::move(plan)),
        connection_(std::move(connection)),
        table_(std::move(table)),
        request_(std::move(request)),
        // A server gets requests for single fragments only after it has declined the whole plan.
        rows_(connection_->runs_plans() && !connection_->is_server() ? RunRemotely()
                                                                     : RunLocally()) {}

  std::optional<ArrowBatch> Next() override {
    try {
      std::optional<ArrowBatch> batch = rows_->Next();
      if (batch) delivered_rows_ += (*batch)->num_rows();
      return batch;
    } catch (const Declined&) {
      rows_ = Skipping(RunLocally(), delivered_rows_);
      return rows_->Next();
    }
  }

 private:
  StreamPtr<ArrowBatch> RunRemotely() const {
    return Flattened<ArrowBatch, Packet>(connection_->Run(request_), [](const Packet& packet) {
      return StreamOf(DecodeBatches(std::string_view(*packet), "the reply of an OSD"));
    });
  }

  StreamPtr<ArrowBatch> RunLocally() const {
    return RunPlan(BindTables(plan_, [this](const TableUse& use) -> OpenStream<ArrowBatch> {
      return [this, columns = table_->schema->Select(use.names())] {
        const StreamPtr<FetchedRows> packets =
            connection_->Fetch(*table_, request_.fragments, columns);
        return Exported(SubplanRun::Reading(columns)->Scan(packets));
      };
    }));
  }

  acero::Declaration plan_;
  ConnectionPtr connection_;
  TableInfoPtr table_;
  Request request_;
  StreamPtr<ArrowBatch> rows_;
  size_t delivered_rows_ = 0;
};

// Runs `plan`, which has one table, on each fragment that may match.
StreamPtr<ArrowBatch> FragmentByFragment(const acero::Declaration& plan,
                                         const ConnectionPtr& connection) {
  TableInfoPtr table;
  std::vector<int64_t> fragments;
  BindTables(plan, [&](const TableUse& use) {
    table = FindTable(connection->catalog(), use.name);
    fragments = FragmentsForUse(*table, use);
    return OpenStream<ArrowBatch>();
  });
  const auto start = [=, bytes = WriteSubstrait(plan)](int64_t fragment) {
    const Request request{Request::Kind::kAcero, table->name, table->id, {fragment}, {}, bytes};
    return OnThread<ArrowBatch>(
        [=] { return std::make_shared<FragmentResult>(plan, connection, table, request); });
  };
  constexpr size_t kFragmentsAtOnce = 4;
  return Flattened<ArrowBatch, int64_t>(StreamOf(std::move(fragments)), start, kFragmentsAtOnce);
}

// Returns the aggregate that merges the fragments' results of `options`, if there is one.
std::optional<acero::AggregateNodeOptions> MergeOf(const acero::AggregateNodeOptions& options) {
  acero::AggregateNodeOptions merge({});
  int column = 0;
  for (; column < std::ssize(options.keys); ++column) merge.keys.emplace_back(column);
  const std::string prefix = options.keys.empty() ? "" : "hash_";
  for (const cp::Aggregate& aggregate : options.aggregates) {
    const std::string name = aggregate.function.substr(prefix.size());
    if (name == "count" || name == "count_all") {
      const auto zero_if_none = std::make_shared<cp::ScalarAggregateOptions>(true, 0);
      merge.aggregates.emplace_back(prefix + "sum", zero_if_none, column, aggregate.name);
    } else if (name == "sum" || name == "min" || name == "max" || name == "any" || name == "all") {
      merge.aggregates.emplace_back(aggregate.function, nullptr, column, aggregate.name);
    } else {
      return std::nullopt;
    }
    ++column;
  }
  return merge;
}

// Rewrites a plan from ReadSubstrait so that as much of it as possible runs fragment by fragment.
acero::Declaration Split(const acero::Declaration& plan, const ConnectionPtr& connection) {
  const auto by_fragments = [&] {
    const ArrowSchema schema = SchemaOf(plan);
    return ReaderSource(schema, AllColumns(*schema),
                        [=] { return FragmentByFragment(plan, connection); });
  };
  if (IsRowByRow(plan)) return by_fragments();
  if (plan.factory_name == "aggregate" && IsRowByRow(InputOf(plan))) {
    if (const auto merge = MergeOf(OptionsOf<acero::AggregateNodeOptions>(plan))) {
      return {"aggregate", {by_fragments()}, *merge};
    }
  }
  return {plan.factory_name, {Split(InputOf(plan), connection)}, plan.options, plan.label};
}

constexpr const char* kSkyhookFactory = "skyhook_source";

acero::ExecNode* AddSkyhookNode(acero::ExecPlan& plan, const SkyhookSourceNodeOptions& options) {
  const ConnectionPtr connection = ConnectionAccess::Get(*options.connection);
  const std::string bytes = WriteSubstrait(options.server_side_declaration);
  // Reading the plan back refuses now what the storage side would refuse later. It also leaves the
  // plan in a form that is easy to split.
  const DeclaredPlan read = ReadSubstrait(bytes, [&](const std::string& name) {
    return ExportSchema(*FindTable(connection->catalog(), name)->schema);
  });
  const OpenStream<ArrowBatch> run = [=]() -> StreamPtr<ArrowBatch> {
    if (StreamPtr<ArrowBatch> whole = connection->RunWhole(bytes)) return whole;
    return RunPlan(Split(read.root, connection));
  };
  const ArrowSchema schema = SchemaOf(options.server_side_declaration);
  return AddReaderNode(
      plan, kSkyhookFactory, schema, AllColumns(*schema), [run] { return OnThread(run); },
      /*waits=*/true);
}

arrow::Result<acero::ExecNode*> MakeSkyhookNode(acero::ExecPlan* plan,
                                                const std::vector<acero::ExecNode*>& inputs,
                                                const acero::ExecNodeOptions& options) try {
  const auto* own = dynamic_cast<const SkyhookSourceNodeOptions*>(&options);
  if (own == nullptr || !own->connection || !inputs.empty()) {
    Fail(Fault::kQuery,
         "skyhook_source takes SkyhookSourceNodeOptions with a connection, and no input");
  }
  return AddSkyhookNode(*plan, *own);
} catch (const std::exception&) {
  return StatusOfException();
}

}  // namespace
}  // namespace tammar::internal::storage

namespace tammar {

namespace storage = internal::storage;

std::map<std::string, std::shared_ptr<arrow::Schema>> SkyhookConnection::catalog() const {
  std::map<std::string, std::shared_ptr<arrow::Schema>> schemas;
  for (const auto& [name, table] : impl_->catalog()) schemas[name] = ExportSchema(*table->schema);
  return schemas;
}

arrow::Status SkyhookConnection::RefreshCatalog() try {
  impl_->Refresh();
  return {};
} catch (const std::exception&) {
  return storage::StatusOfException();
}

arrow::Result<arrow::acero::NamedTableNodeOptions> SkyhookConnection::MakeNamedTableOptions(
    const std::string& name) const try {
  return arrow::acero::NamedTableNodeOptions(
      {name}, ExportSchema(*FindTable(impl_->catalog(), name)->schema));
} catch (const std::exception&) {
  return storage::StatusOfException();
}

arrow::Result<std::shared_ptr<SkyhookConnection>> MakeSkyhookConnection(
    const StorageSettings& settings) try {
  internal::InitializeArrowCompute();
  static const arrow::Status kRegistration =
      arrow::acero::default_exec_factory_registry()->AddFactory(storage::kSkyhookFactory,
                                                                storage::MakeSkyhookNode);
  ARROW_RETURN_NOT_OK(kRegistration);
  return std::make_shared<SkyhookConnection>(storage::ConnectionAccess::Open(settings));
} catch (const std::exception&) {
  return storage::StatusOfException();
}

arrow::Result<std::shared_ptr<SkyhookConnection>> MakeSkyhookConnection(
    const std::string& address) {
  return MakeSkyhookConnection(StorageSettings{address});
}

arrow::Result<std::shared_ptr<SkyhookConnection>> MakeSkyhookConnection(
    const std::string& config_path, const std::string& data_pool, const std::string& user_name,
    const std::string& cluster_name) {
  return MakeSkyhookConnection({.location = internal::Cat(storage::kCephScheme, data_pool),
                                .config_path = config_path,
                                .user_name = user_name,
                                .cluster_name = cluster_name});
}

}  // namespace tammar
