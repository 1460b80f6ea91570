#include "tammar/skyhook.h"

#include <arrow/compute/api_aggregate.h>

#include "core/arrow_bridge.h"
#include "storage/ceph/pool.h"
#include "storage/pruning.h"
#include "storage/substrait.h"

namespace tammar::internal::storage {
namespace {

bool IsRowByRow(const acero::Declaration& node) {
  if (node.factory_name == "named_table") return true;
  return (node.factory_name == "filter" || node.factory_name == "project") &&
         IsRowByRow(InputOf(node));
}

// Runs `plan`, which has one table, on each part that may match.
ReaderPtr PartByPart(const acero::Declaration& plan, const ConnectionPtr& connection) {
  const auto bytes = std::make_shared<const std::string>(WriteSubstrait(plan));
  const auto count = std::make_shared<std::atomic<size_t>>();
  std::vector<OpenReader> readers;
  BindTables(plan, [&](const TableUse& use) {
    const TableInfoPtr table = FindTable(connection->catalog(), use.name);
    for (const int64_t part : PartsThatMayMatch(*table, use)) {
      readers.emplace_back(
          [=] { return connection->Read(table, {table->name, table->id, {part}, *bytes}, count); });
    }
    return OpenReader();
  });
  constexpr size_t kPartsAtOnce = 4;
  return Overlapped(std::move(readers), kPartsAtOnce);
}

// The aggregate that merges the parts' results of `options`, if there is one.
std::optional<acero::AggregateNodeOptions> MergeOf(const acero::AggregateNodeOptions& options) {
  acero::AggregateNodeOptions merge({});
  int column = 0;
  while (column < std::ssize(options.keys)) merge.keys.emplace_back(column++);
  const std::string prefix = options.keys.empty() ? "" : "hash_";
  for (const cp::Aggregate& aggregate : options.aggregates) {
    const std::string name = aggregate.function.substr(prefix.size());
    if (name == "count" || name == "count_all") {
      const auto zero_if_none = std::make_shared<cp::ScalarAggregateOptions>(true, 0);
      merge.aggregates.emplace_back(prefix + "sum", zero_if_none, column++, aggregate.name);
    } else if (name == "sum" || name == "min" || name == "max" || name == "any" || name == "all") {
      merge.aggregates.emplace_back(aggregate.function, nullptr, column++, aggregate.name);
    } else {
      return std::nullopt;
    }
  }
  return merge;
}

// Does as much of a plan as it can part by part, and the rest here.
class SplitPlan : public Reader {
 public:
  // `plan` comes from ReadSubstrait.
  SplitPlan(const acero::Declaration& plan, ConnectionPtr connection)
      : connection_(std::move(connection)), rest_(RunPlan(Split(plan))) {}

  ArrowBatch Next() override { return rest_->Next(); }
  void Cancel() override { parts_->Cancel(); }

 private:
  acero::Declaration Split(const acero::Declaration& plan) {
    if (IsRowByRow(plan)) return Remote(plan);
    if (plan.factory_name == "aggregate" && IsRowByRow(InputOf(plan))) {
      if (const auto merge = MergeOf(OptionsOf<acero::AggregateNodeOptions>(plan))) {
        return {"aggregate", {Remote(plan)}, *merge};
      }
    }
    return {plan.factory_name, {Split(InputOf(plan))}, plan.options, plan.label};
  }

  acero::Declaration Remote(const acero::Declaration& plan) {
    parts_ = PartByPart(plan, connection_);
    const ArrowSchema schema = SchemaOf(plan);
    return ReaderSource(schema, AllColumns(*schema), [parts = parts_] { return parts; });
  }

  ConnectionPtr connection_;
  ReaderPtr parts_;
  ReaderPtr rest_;
};

constexpr const char* kSkyhookFactory = "skyhook_source";

acero::ExecNode* AddSkyhookNode(acero::ExecPlan& plan, const SkyhookSourceNodeOptions& options) {
  const ConnectionPtr connection = Handles::Get(*options.connection);
  const std::string bytes = WriteSubstrait(options.server_side_declaration);
  // This refuses now what the storage side would, and leaves the plan in a form that is easy to
  // split.
  const DeclaredPlan read = ReadSubstrait(bytes, [&](const std::string& name) {
    return ExportSchema(*FindTable(connection->catalog(), name)->schema);
  });
  const OpenReader run = [=]() -> ReaderPtr {
    if (ReaderPtr whole = connection->RunWhole(bytes)) return whole;
    return std::make_shared<SplitPlan>(read.root, connection);
  };
  const ArrowSchema schema = SchemaOf(options.server_side_declaration);
  return AddReaderNode(
      plan, kSkyhookFactory, schema, AllColumns(*schema), [run] { return ReadAhead(run); },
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
  return std::make_shared<SkyhookConnection>(storage::Handles::Open(settings));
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
