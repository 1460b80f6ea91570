// The root of a plan, and what all of its relations have in common.
#include "substrait/plan_reader.h"

namespace tammar::internal::substrait {
namespace {

constexpr size_t kMaxExpandedSize = 5'000'000;
// When the same bytes are read again, this many count as one value of the expanded size.
constexpr size_t kBytesPerValue = 16;

// Returns the Rel message in a PlanRel.
Message RelOf(const Message& root) {
  if (root.Has(proto::PlanRel::kDetachedExpressions) || root.Has(proto::PlanRel::kDetachedRels)) {
    Refuse("detached relations and expressions are not supported");
  }
  return root.Has(proto::PlanRel::kRoot)
             ? root.Child(proto::PlanRel::kRoot).Child(proto::Root::kInput)
             : root.Child(proto::PlanRel::kRel);
}

// Returns the PlanRel that gives the result. Any others are there for references to point to.
Message ResultOf(const Message& plan) {
  std::vector<Message> roots = plan.Children(proto::PlanMessage::kRelations);
  if (roots.size() > 1) {
    std::erase_if(roots, [](const Message& root) { return !root.Has(proto::PlanRel::kRoot); });
  }
  if (roots.size() != 1) {
    Fail(Fault::kQuery, "not a Substrait plan with one result: it has ", roots.size());
  }
  return roots[0];
}

// Adds a number to a name that is taken, as SQL does. `taken` has each name's last number.
std::string UnusedName(const std::string& wanted, std::map<std::string, size_t>& taken) {
  std::string name = wanted;
  while (taken.contains(name)) {
    size_t& number = taken[wanted];
    ++number;
    name = Cat(wanted, '_', number);
  }
  taken[name] = 0;
  return name;
}

PlanPtr Named(const Relation& result, std::vector<std::string_view> names) {
  if (result.columns.empty()) Refuse("the result has no columns");
  const bool has_names = !names.empty();
  std::vector<Type> types;
  for (const std::string_view column : result.columns) {
    types.push_back(result.plan->schema->TypeOf(column));
    if (!has_names) names.push_back(column.substr(column.find(':') + 1));
  }
  const std::vector<Field> fields = WithNames(types, names);
  std::vector<NamedExpr> columns;
  std::map<std::string, size_t> taken;
  for (size_t i = 0; i < fields.size(); ++i) {
    columns.push_back({UnusedName(fields[i].name, taken),
                       CastByPosition(ColumnRef(result.columns[i]), types[i], fields[i].type)});
  }
  return Projected(result.plan, std::move(columns));
}

}  // namespace

Relation Relation::Renamed() const {
  std::vector<NamedExpr> renamed;
  for (const ExprPtr& column : Refs()) AddColumn(renamed, column);
  const PlanPtr copy = Projected(plan, std::move(renamed));
  return {copy, copy->schema->names()};
}

Exprs Relation::Refs() const {
  Exprs refs;
  refs.reserve(columns.size());
  for (const std::string& name : columns) refs.push_back(ColumnRef(name));
  return refs;
}

void CheckNoEnhancement(const Message& advanced, std::string_view what) {
  if (!advanced.Has(proto::Advanced::kEnhancement)) return;
  Refuse(what, " has the enhancement '",
         advanced.Child(proto::Advanced::kEnhancement).Text(proto::Any::kUrl),
         "', which is not supported");
}

ExprPtr CastByPosition(const ExprPtr& value, const Type& from, const Type& to) {
  if (from == to) return value;
  const Type unnamed = WithoutFieldNames(from);
  return CastTo(unnamed == from ? value : CastTo(value, unnamed), to);
}

std::string AddColumn(std::vector<NamedExpr>& columns, const ExprPtr& value) {
  columns.push_back({PrivateName(value->is(Expr::Kind::kColumn) ? value->name : "column"), value});
  return columns.back().name;
}

PlanReader::PlanReader(const Message& plan, const TableResolver& tables)
    : plan_(plan),
      tables_(tables),
      extensions_(plan),
      types_(extensions_),
      roots_(plan.Texts(proto::PlanMessage::kRelations)) {
  for (const std::string_view bytes : plan.Texts(proto::PlanMessage::kParameters)) {
    const Message binding(bytes);
    parameters_[binding.Number(proto::Anchored::kAnchor)] = binding.Text(proto::Anchored::kValue);
  }
}

Relation PlanReader::Read(const Message& rel) {
  const Level level(*this);
  CountNode();
  const int kind = rel.kind();
  if (kind == 0) Refuse("a relation is missing");
  if (kind == proto::Rel::kDetached) Refuse("detached relations are not supported");
  const Message body = rel.Child(kind);
  if (kind == proto::Rel::kReference) return ReadReference(body.Number(proto::kOnly));

  Relation result = ReadBody(kind, body);
  const Message common = body.Child(proto::AnyRel::kCommon);
  common.CheckFields("a relation",
                     {proto::Common::kDirect, proto::Common::kEmit, proto::Common::kHint,
                      proto::Common::kAdvanced, proto::Common::kAnchor});
  CheckNoEnhancement(common.Child(proto::Common::kAdvanced), "a relation");
  CheckNoEnhancement(body.Child(proto::AnyRel::kAdvanced), "a relation");
  if (common.Has(proto::Common::kEmit)) {
    std::vector<std::string> emitted;
    for (const int64_t index : common.Child(proto::Common::kEmit).Numbers(proto::kOnly)) {
      emitted.push_back(ItemAt(result.columns, index, "column"));
    }
    result.columns = std::move(emitted);
  }
  const size_t width = std::max(result.columns.size(), result.plan->schema->size());
  if (width > kMaxPlanExpressions) {
    Refuse("a relation has more than ", kMaxPlanExpressions, " columns");
  }
  CountExpanded(width);
  result.anchor = common.Number(proto::Common::kAnchor);
  return result;
}

// A relation with several references is read once and shared, so it is also computed once. Inside a
// subquery it may refer to the enclosing scopes, so there it is read anew for each reference.
Relation PlanReader::ReadReference(int64_t ordinal) {
  const std::string_view root = ItemAt(roots_, ordinal, "relation");
  if (!outer_scopes_.empty()) {
    CountExpanded(root.size() / kBytesPerValue);
    return Read(RelOf(Message(root)));
  }
  if (!referenced_.contains(ordinal)) referenced_.emplace(ordinal, Read(RelOf(Message(root))));
  CountExpanded(referenced_.at(ordinal).columns.size());
  return referenced_.at(ordinal).Renamed();
}

Relation PlanReader::ReadWithin(const Scope& outer, const Message& rel) {
  outer_scopes_.push_back(&outer);
  Relation rows = Read(rel);
  outer_scopes_.pop_back();
  return rows;
}

Message PlanReader::ValueOfParameter(int64_t anchor) {
  const auto found = parameters_.find(anchor);
  if (found == parameters_.end()) Refuse("the plan binds no value to the parameter ", anchor);
  CountExpanded(found->second.size() / kBytesPerValue);
  return Message(found->second);
}

void PlanReader::CountExpanded(size_t count) {
  expanded_size_ += count;
  if (expanded_size_ > kMaxExpandedSize) {
    Refuse("the plan stands for more than ", kMaxExpandedSize, " values and columns");
  }
}

void PlanReader::CountExpanded(const ExprPtr& expr) {
  CountExpanded(TreeSize(expr, kMaxExpandedSize - expanded_size_ + 1));
}

PlanPtr ReadPlan(std::string_view bytes, const TableResolver& tables) {
  using Fields = proto::PlanMessage;
  const Message plan(bytes);
  const Message root = ResultOf(plan);
  // Aliases and named lambdas are refused where they are used.
  plan.CheckFields("the plan",
                   {Fields::kUris, Fields::kExtensions, Fields::kRelations, Fields::kAdvanced,
                    Fields::kExpectedTypes, Fields::kVersion, Fields::kParameters, Fields::kUrns,
                    Fields::kTypeAliases, Fields::kBehavior, Fields::kNamedLambdas});
  CheckNoEnhancement(plan.Child(Fields::kAdvanced), "the plan");
  PlanReader reader(plan, tables);
  return Named(reader.Read(RelOf(root)),
               root.Child(proto::PlanRel::kRoot).Texts(proto::Root::kNames));
}

}  // namespace tammar::internal::substrait
