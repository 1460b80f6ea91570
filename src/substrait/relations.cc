// Dispatches on the kind of a relation, and reads the kinds that have one input and no groups.
#include "expr/evaluator.h"
#include "substrait/scope.h"

namespace tammar::internal::substrait {
namespace {

using Any = proto::AnyRel;

// Returns the input's columns, followed by a column for each of `values`.
Relation WithValues(Scope& scope, const Relation& input, Exprs values) {
  const PlanPtr plan = scope.ResolveInOrder(input.plan, values);
  Relation result{nullptr, input.columns};
  std::vector<NamedExpr> columns;
  NameSet kept;
  for (const std::string& name : input.columns) {
    const bool is_new = kept.insert(name).second;
    if (is_new) columns.push_back({name, ColumnRef(name)});
  }
  for (const ExprPtr& value : values) {
    const bool is_kept = value->is(Expr::Kind::kColumn) && kept.contains(value->name);
    result.columns.push_back(is_kept ? value->name : AddColumn(columns, value));
  }
  result.plan = Projected(plan, std::move(columns));
  return result;
}

Relation ReadProject(PlanReader& reader, const Message& project) {
  project.CheckFields("a projection",
                      {Any::kCommon, Any::kInput, Any::kAdvanced, proto::Project::kExpressions});
  const Relation input = reader.ReadInput(project);
  Scope scope(reader, input, project);
  return WithValues(scope, input, scope.ReadAll(project, proto::Project::kExpressions));
}

Relation ReadWindow(PlanReader& reader, const Message& window) {
  using Fields = proto::Window;
  window.CheckFields("a window", {Any::kCommon, Any::kInput, Any::kAdvanced, Fields::kFunctions,
                                  Fields::kPartitions, Fields::kSorts});
  const Relation input = reader.ReadInput(window);
  Scope scope(reader, input, window);
  const WindowOptions keys{scope.ReadAll(window, Fields::kPartitions),
                           scope.ReadSortKeys(window, Fields::kSorts)};
  Exprs values;
  for (const std::string_view call : window.Texts(Fields::kFunctions)) {
    reader.CountNode();
    reader.CountExpanded(keys.partition.size() + keys.order.size());
    values.push_back(scope.ReadWindowCall(Message(call), keys));
  }
  return WithValues(scope, input, std::move(values));
}

Relation ReadFilter(PlanReader& reader, const Message& filter) {
  filter.CheckFields("a filter",
                     {Any::kCommon, Any::kInput, Any::kAdvanced, proto::Filter::kCondition});
  const Relation input = reader.ReadInput(filter);
  Scope scope(reader, input, filter);
  const Exprs conditions = scope.ReadConditions(filter.Child(proto::Filter::kCondition));
  return {scope.Filter(input.plan, conditions), input.columns};
}

// Returns the sort keys, and adds to `input` the columns that their subqueries need.
std::vector<SortKey> ReadOrder(PlanReader& reader, const Message& sort, Relation& input) {
  Scope scope(reader, input, sort);
  std::vector<SortKey> keys = scope.ReadSortKeys(sort, proto::Sort::kKeys);
  Exprs values;
  for (const SortKey& key : keys) values.push_back(key.expr);
  input.plan = scope.Resolve(input.plan, values);
  for (size_t i = 0; i < keys.size(); ++i) keys[i].expr = values[i];
  return keys;
}

Relation ReadSort(PlanReader& reader, const Message& sort) {
  sort.CheckFields("a sort", {Any::kCommon, Any::kInput, Any::kAdvanced, proto::Sort::kKeys});
  Relation input = reader.ReadInput(sort);
  std::vector<SortKey> keys = ReadOrder(reader, sort, input);
  if (keys.empty()) return input;
  return {MakePlan(SortNode{std::move(keys)}, {input.plan}), input.columns};
}

size_t CheckedCount(Int128 count) {
  if (count < 0) Refuse("a fetch has a negative offset or count");
  return static_cast<size_t>(std::min<Int128>(count, INT64_MAX));
}

// Returns nothing if the field is absent or its value is null.
std::optional<size_t> ReadCount(PlanReader& reader, const Message& fetch, int field) {
  if (!fetch.Has(field)) return std::nullopt;
  Scope scope(reader, {SingleRowPlan()}, fetch);
  const ExprPtr count = scope.Read(fetch.Child(field));
  const Type type = scope.TypeOf(count);
  const auto is_outer = [](const Expr& node) { return node.is(Expr::Kind::kOuterColumn); };
  if (AnyNode(count, is_outer) || !(type.is_integer() || type.is(TypeId::kNull))) {
    Refuse("the offset and the count of a fetch must be constant integers");
  }
  const Value value = EvaluateConstant(count);
  return value.is_null() ? std::nullopt : std::optional(CheckedCount(value.integer()));
}

// Returns the count of a fetch that states none. Until version 0.64 the count was a plain number,
// with -1 for all rows, and Protocol Buffers leave out a plain 0. Since then no count means all
// rows.
size_t CountOfFetchWithout(const Message& plan, const Message& fetch) {
  constexpr int64_t kFirstWithOptionalCount = 64;
  const int64_t minor = plan.Child(proto::PlanMessage::kVersion).Number(proto::Version::kMinor);
  const int64_t major = plan.Child(proto::PlanMessage::kVersion).Number(proto::Version::kMajor);
  const bool is_new = major > 0 || minor >= kFirstWithOptionalCount ||
                      plan.Has(proto::PlanMessage::kUrns) ||
                      fetch.Has(proto::Fetch::kOffsetExpression);
  if (is_new) return SIZE_MAX;
  if (fetch.Number(proto::Fetch::kOffset) == 0) return 0;
  if (minor == 0) return SIZE_MAX;
  Refuse("a fetch of version 0.", minor,
         " has an offset and no count, which tools write both for no rows and for all");
}

Relation ReadFetch(PlanReader& reader, const Message& fetch) {
  using Fields = proto::Fetch;
  fetch.CheckFields("a fetch",
                    {Any::kCommon, Any::kInput, Any::kAdvanced, Fields::kOffset, Fields::kCount,
                     Fields::kOffsetExpression, Fields::kCountExpression});
  const Relation input = reader.ReadInput(fetch);
  LimitNode limit;
  limit.offset = ReadCount(reader, fetch, Fields::kOffsetExpression)
                     .value_or(CheckedCount(fetch.Number(Fields::kOffset)));
  if (fetch.Has(Fields::kCountExpression)) {
    limit.count = ReadCount(reader, fetch, Fields::kCountExpression).value_or(SIZE_MAX);
  } else if (!fetch.Has(Fields::kCount)) {
    limit.count = CountOfFetchWithout(reader.plan(), fetch);
  } else if (fetch.Number(Fields::kCount) != -1) {
    limit.count = CheckedCount(fetch.Number(Fields::kCount));
  }
  return {MakePlan(limit, {input.plan}), input.columns};
}

Relation ReadTopN(PlanReader& reader, const Message& top) {
  using Fields = proto::TopN;
  top.CheckFields("a top-N", {Any::kCommon, Any::kInput, Fields::kKeys, Fields::kOffset,
                              Fields::kCount, Fields::kMode, Fields::kAdvanced});
  CheckNoEnhancement(top.Child(Fields::kAdvanced), "a top-N");
  Relation input = reader.ReadInput(top);
  const std::vector<SortKey> keys = ReadOrder(reader, top, input);
  const int64_t mode = top.Number(Fields::kMode);
  if (keys.empty() || mode < 0 || mode > Fields::kWithTies) Refuse("a top-N has no keys or mode");
  LimitNode limit{ReadCount(reader, top, Fields::kOffset).value_or(0),
                  ReadCount(reader, top, Fields::kCount).value_or(SIZE_MAX)};
  if (mode == Fields::kWithTies && limit.count != 0 && limit.count != SIZE_MAX) {
    const std::string rank = PrivateName("rank");
    const ExprPtr last =
        IntLiteral(CheckedCount(Int128{limit.offset} + limit.count), TypeId::kInt64);
    input.plan = Filtered(MakePlan(WindowNode{{{}, keys, {{rank, {"rank"}}}}}, {input.plan}),
                          {Call("<=", {ColumnRef(rank), last})});
    limit.count = SIZE_MAX;
  }
  return {MakePlan(limit, {MakePlan(SortNode{keys}, {input.plan})}), input.columns};
}

// An expand is a union of projections, one for each copy of the rows. The last column numbers the
// copy.
Relation ReadExpand(PlanReader& reader, const Message& expand) {
  using Fields = proto::Expand;
  expand.CheckFields("an expansion", {Any::kCommon, Any::kInput, Any::kAdvanced, Fields::kFields});
  Relation input = reader.ReadInput(expand);
  Scope scope(reader, input, expand);
  struct Versions {
    Exprs values;
    bool is_switching = false;
  };
  std::vector<Versions> fields;
  size_t copies = 1;
  for (const Message& field : expand.Children(Fields::kFields)) {
    Versions& versions = fields.emplace_back();
    versions.is_switching = field.kind() == Fields::kSwitching;
    versions.values = versions.is_switching ? scope.ReadAll(field.Child(field.kind()), proto::kOnly)
                                            : Exprs{scope.Read(field.Child(Fields::kConsistent))};
    input.plan = scope.Resolve(input.plan, versions.values);
    copies = std::max(copies, versions.values.size());
  }
  while (fields.size() < input.columns.size()) {
    fields.push_back({{ColumnRef(input.columns[fields.size()])}});
  }
  std::vector<Relation> projections;
  for (size_t copy = 0; copy < copies; ++copy) {
    reader.CountNode();
    reader.CountExpanded(fields.size());
    std::vector<NamedExpr> columns;
    for (const auto& [values, is_switching] : fields) {
      const size_t version = is_switching ? copy : 0;
      AddColumn(columns, version < values.size() ? values[version] : NullLiteral());
    }
    AddColumn(columns, IntLiteral(copy, TypeId::kInt64));
    const PlanPtr plan = Projected(input.plan, std::move(columns));
    projections.push_back({plan, plan->schema->names()});
  }
  return UnionOf(projections);
}

}  // namespace

Relation PlanReader::ReadBody(int kind, const Message& body) {
  using Kind = proto::Rel;
  switch (kind) {
    case Kind::kRead:
      return ReadTable(*this, body);
    case Kind::kFilter:
      return ReadFilter(*this, body);
    case Kind::kProject:
      return ReadProject(*this, body);
    case Kind::kWindow:
      return ReadWindow(*this, body);
    case Kind::kSort:
      return ReadSort(*this, body);
    case Kind::kFetch:
      return ReadFetch(*this, body);
    case Kind::kTopN:
      return ReadTopN(*this, body);
    case Kind::kExpand:
      return ReadExpand(*this, body);
    case Kind::kAggregate:
      return ReadAggregate(*this, body);
    case Kind::kSet:
      return ReadSet(*this, body);
    case Kind::kJoin:
    case Kind::kLateralJoin:
    case Kind::kCross:
    case Kind::kHashJoin:
    case Kind::kMergeJoin:
    case Kind::kNestedLoopJoin:
      return ReadJoin(*this, kind, body);
    case Kind::kExtensionSingle:
    case Kind::kExtensionMulti:
    case Kind::kExtensionLeaf:
      Refuse("a relation of an extension is not supported");
    case Kind::kExchange:
      Refuse("an exchange is not supported");
    case Kind::kWrite:
    case Kind::kDdl:
    case Kind::kUpdate:
      Refuse("a plan that writes, updates or defines a table is not supported");
    default:
      Refuse("a relation of kind ", kind, " is not supported");
  }
}

}  // namespace tammar::internal::substrait
