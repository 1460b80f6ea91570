// OrderedStream, and the methods that run a user's executor on keyed or ordered rows.
#include "api/access.h"
#include "api/column_names.h"
#include "api/session.h"
#include "expr/coercion.h"
#include "plan/order.h"
#include "plan/rewrite.h"
#include "plan/sorted_table.h"
#include "plan/whole_files.h"

namespace tammar::internal {
namespace {

AsofOptions ToAsofOptions(const AsofOn& on, const std::string& left_time) {
  AsofOptions options{.left = {ColumnRef(left_time)},
                      .right = {ColumnRef(on.right.empty() ? left_time : on.right)},
                      .direction = static_cast<AsofDirection>(on.strategy),
                      .is_strict = on.is_strict,
                      .suffix = on.suffix};
  if (on.is_strict && on.strategy == AsofStrategy::kNearest) {
    Fail(Fault::kQuery, "a join to the nearest row always takes one of the same time");
  }
  for (const std::string& key : on.left_by) options.left.keys.push_back(ColumnRef(key));
  for (const std::string& key : on.right_by.empty() ? on.left_by : on.right_by) {
    options.right.keys.push_back(ColumnRef(key));
  }
  std::visit(
      [&]<class T>(T tolerance) {
        if constexpr (std::is_same_v<T, std::chrono::nanoseconds>) {
          options.tolerance = AsofOptions::Nanoseconds{tolerance.count()};
        } else {
          options.tolerance = tolerance;
        }
      },
      on.tolerance);
  return options;
}

Names WithKeys(const Schema& schema, const Names& required, const Names& keys) {
  schema.IndicesOf(keys);  // This throws for an unknown key.
  Names columns = required.empty() ? schema.names()
                                   : schema.Select(ColumnNames(schema).Resolve(required))->names();
  for (const std::string& key : keys) {
    if (std::ranges::count(columns, key) == 0) columns.push_back(key);
  }
  return columns;
}

// Returns a node that runs `executor` on `streams` inputs. They are partitioned by `keys`, and
// arrive in order if they have one.
UserNode KeyedExecutorNode(const AnyExecutor& executor, int streams, const NewSchema& new_schema,
                           Names required, const Names& keys) {
  std::vector<UserStream> ids(streams);
  for (int id = 0; id < streams; ++id) ids[id].id = id;
  const std::vector<OperatorSpecPtr> operators = Access::Get(executor)->make(ids);
  UserNode node =
      TransformNode(operators.front()->Describe(), operators, new_schema, std::move(required));
  node.foldable = false;
  node.partitioner = {Partitioner::Kind::kHash, keys};
  node.needs_order = true;
  return node;
}

// Only their times tell how the outputs of several channels interleave, so they are sorted by
// those. Keys break the ties, so that the result does not depend on which keys share a channel.
PlanPtr OrderedExecutorPlan(UserNode node, const PlanPtr& input) {
  const Schema outputs(node.outputs);
  const std::optional<std::string> time = OrderColumn(*input);
  node.keeps_order = node.partitioner.keys.empty() || !time || !outputs.Find(*time);
  if (node.keeps_order) return MakePlan(std::move(node), {input});
  SortNode sort{.keys = {{ColumnRef(*time)}}, .is_implied = true};
  for (const std::string& key : node.partitioner.keys) {
    if (outputs.Find(key)) sort.keys.push_back({ColumnRef(key)});
  }
  return MakePlan(std::move(sort), {MakePlan(std::move(node), {input})});
}

}  // namespace

OrderedStream InFileOrder(const DataStream& files, const std::string& column) {
  const TablePtr& table = Access::Get(files)->as<ScanNode>()->table;
  return OrderedStream(
      Access::With(files, ScanPlan(SortedTable(table, ColumnNames(files).Resolve(column)))));
}

}  // namespace tammar::internal

namespace tammar {

using internal::Access;
using internal::Fail;

OrderedStream::OrderedStream(const DataStream& stream) : DataStream(stream) {
  if (!has_order()) Fail(Fault::kQuery, "the stream has no order; sort it, or read sorted files");
}

DataStream DataStream::InSourceOrder() const { return With(internal::InSourceOrder(impl_)); }

DataStream DataStream::InWholeFiles() const {
  const auto* scan = impl_->as<internal::ScanNode>();
  if (scan == nullptr || scan->table->ListedFiles() == nullptr || has_order()) {
    Fail(Fault::kQuery, "only a stream that was just read from files can keep them whole");
  }
  return With(internal::ScanPlan(internal::InWholeFiles(scan->table)));
}

bool DataStream::has_order() const { return internal::OrderOf(*impl_).has_value(); }

std::optional<std::string> OrderedStream::sorted_by() const {
  return internal::OrderColumn(*Access::Get<DataStream>(*this));
}

OrderedStream OrderedStream::JoinAsof(const DataStream& right, const AsofOn& on) const {
  const std::optional<std::string> time = on.left.empty() ? sorted_by() : on.left;
  if (!time) {
    Fail(Fault::kQuery, "an as-of join needs a time column, as the stream ascends by none");
  }
  internal::AsofOptions options = internal::ToAsofOptions(on, *time);
  for (const auto& [side, stream] : {std::pair(&options.left, static_cast<const DataStream*>(this)),
                                     std::pair(&options.right, &right)}) {
    const internal::ColumnNames names(*stream);
    side->time = names.Resolve(side->time);
    side->keys = names.Resolve(side->keys);
  }
  if (!on.matched_time.empty()) {
    std::vector<internal::NamedExpr> columns = internal::AsofColumns(
        options, *Access::Get<DataStream>(*this)->schema, *Access::Get(right)->schema);
    columns.push_back({on.matched_time, options.right.time});
    options.columns = std::move(columns);
  }
  return OrderedStream(Access::With(
      *this,
      internal::AsofPlan(std::move(options), Access::Get<DataStream>(*this), Access::Get(right))));
}

DataStream OrderedStream::StatefulTransformBy(
    const AnyExecutor& executor, const NewSchema& new_schema, const Names& required,
    const Names& by, const std::optional<PlacementStrategy>& placement) const {
  const internal::PlanPtr& input = Access::Get<DataStream>(*this);
  const Names keys = internal::ColumnNames(*input->schema).Resolve(by);
  internal::UserNode node = internal::KeyedExecutorNode(
      executor, 1, new_schema, internal::WithKeys(*input->schema, required, keys), keys);
  if (placement) {
    node.channels = Access::SessionOf(*this).TotalChannels(*placement, NodeType::kExec);
    node.tag = placement->tag.value_or("");
  }
  return Access::With(*this, internal::OrderedExecutorPlan(std::move(node), input));
}

DataStream GroupedDataStream::Cogroup(const GroupedDataStream& right, const AnyExecutor& executor,
                                      const NewSchema& new_schema, const Names& required_left,
                                      const Names& required_right) const {
  if (keys_ != internal::ColumnNames(input_).Resolve(right.keys_)) {
    Fail(Fault::kQuery, "cogroup needs both sides grouped by the same keys, but has [",
         internal::JoinText(keys_), "] and [", internal::JoinText(right.keys_), ']');
  }
  const internal::PlanPtr& left_rows = input_.impl_;
  std::map<std::string, std::string> respelled;
  for (size_t i = 0; i < keys_.size(); ++i) respelled[right.keys_[i]] = keys_[i];
  const internal::PlanPtr right_rows =
      (keys_ == right.keys_ ? right.input_ : right.input_.Rename(respelled)).impl_;
  for (const std::string& key : keys_) {
    const internal::Type& a = left_rows->schema->TypeOf(key);
    const internal::Type& b = right_rows->schema->TypeOf(key);
    if (internal::EqualityType(a, b)) continue;
    Fail(Fault::kQuery, "cogroup cannot compare ", a, " with ", b, " in the key '", key, '\'');
  }
  internal::UserNode node = internal::KeyedExecutorNode(
      executor, 2, new_schema, internal::WithKeys(*left_rows->schema, required_left, keys_), keys_);
  const Names right_columns = internal::WithKeys(*right_rows->schema, required_right, keys_);
  return input_.With(internal::MakePlan(
      std::move(node), {left_rows, internal::Selected(right_rows, right_columns)}));
}

OrderedStream Context::ReadSortedParquet(const Names& locations, const std::string& sorted_by,
                                         const ParquetOptions& options) const {
  return internal::InFileOrder(ReadParquet(locations, options), sorted_by);
}

OrderedStream Context::ReadSortedCsv(const Names& locations, const std::string& sorted_by,
                                     const CsvOptions& options) const {
  return internal::InFileOrder(ReadCsv(locations, options), sorted_by);
}

AnyExecutor SortedAsofExecutor(const AsofOn& on) {
  return internal::TwoSides(internal::AsofSpec(internal::ToAsofOptions(on, on.left)));
}

}  // namespace tammar
