// Unions, intersections and differences.
#include "expr/cast.h"
#include "substrait/plan_reader.h"

namespace tammar::internal::substrait {
namespace {

// Projects each input to its own columns, under new names and in the inputs' common types.
std::vector<Relation> Aligned(const std::vector<Relation>& inputs) {
  std::vector<Type> types(inputs[0].columns.size(), TypeId::kNull);
  for (const Relation& input : inputs) {
    if (input.columns.size() != types.size()) {
      Refuse("the inputs of a set have ", types.size(), " and ", input.columns.size(), " columns");
    }
    for (size_t i = 0; i < types.size(); ++i) {
      const Type& own = input.plan->schema->TypeOf(input.columns[i]);
      // To Substrait, structs that differ only in their fields' names have the same type.
      if (WithoutFieldNames(own) == WithoutFieldNames(types[i])) continue;
      const std::optional<Type> common = CommonType(types[i], own);
      if (!common) Refuse("a set cannot combine ", types[i], " and ", own, " in column ", i);
      types[i] = *common;
    }
  }
  std::vector<Relation> aligned;
  for (const Relation& input : inputs) {
    Relation& cast = aligned.emplace_back();
    std::vector<NamedExpr> columns;
    for (size_t i = 0; i < types.size(); ++i) {
      const std::string& name = input.columns[i];
      cast.columns.push_back(PrivateName(name));
      columns.push_back(
          {cast.columns.back(),
           CastByPosition(ColumnRef(name), input.plan->schema->TypeOf(name), types[i])});
    }
    cast.plan = Projected(input.plan, std::move(columns));
  }
  return aligned;
}

Relation DistinctRows(const Relation& rows) {
  if (rows.columns.empty()) return {MakePlan(LimitNode{0, 1}, {rows.plan})};
  return {MakePlan(AggregateNode{ColumnRefs(rows.columns)}, {rows.plan}), rows.columns};
}

// Adds a column that numbers the duplicates of each row, from 1.
Relation WithCopyNumbers(Relation rows) {
  const std::string copy = PrivateName("copy");
  rows.plan = MakePlan(WindowNode{{rows.Refs(), {}, {{copy, {"row_number"}}}}}, {rows.plan});
  rows.columns.push_back(copy);
  return rows;
}

// A semi or anti join on all columns. With `by_copy`, the nth duplicate of a row matches only the
// nth duplicate on the other side, which gives the semantics of INTERSECT ALL and EXCEPT ALL.
Relation Matched(const Relation& left, JoinKind kind, const Relation& right, bool by_copy = false) {
  const Relation a = by_copy ? WithCopyNumbers(left) : left;
  const Relation b = by_copy ? WithCopyNumbers(right) : right;
  JoinNode join{kind};
  for (size_t i = 0; i < a.columns.size(); ++i) {
    join.conditions.push_back(
        Call("is_not_distinct_from", {ColumnRef(a.columns[i]), ColumnRef(b.columns[i])}));
  }
  return {MakePlan(std::move(join), {a.plan, b.plan}), left.columns};
}

Relation InAll(const std::vector<Relation>& inputs, bool by_copy) {
  Relation rows = inputs[0];
  for (size_t i = 1; i < inputs.size(); ++i) {
    rows = Matched(rows, JoinKind::kSemi, inputs[i], by_copy);
  }
  return rows;
}

}  // namespace

Relation UnionOf(const std::vector<Relation>& inputs) {
  const std::vector<Relation> aligned = Aligned(inputs);
  std::vector<PlanPtr> plans;
  for (const Relation& input : aligned) {
    std::vector<NamedExpr> columns = ColumnRefs(input.columns);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].name = aligned[0].columns[i];
    plans.push_back(Projected(input.plan, std::move(columns)));
  }
  return {plans.size() == 1 ? plans[0] : MakePlan(UnionNode{}, plans), aligned[0].columns};
}

Relation ReadSet(PlanReader& reader, const Message& set) {
  using Operation = proto::Set;
  set.CheckFields("a set", {proto::AnyRel::kCommon, proto::AnyRel::kInput, proto::AnyRel::kAdvanced,
                            Operation::kOperation});
  std::vector<Relation> inputs;
  for (const std::string_view rel : set.Texts(proto::AnyRel::kInput)) {
    inputs.push_back(reader.Read(Message(rel)));
  }
  const int64_t operation = set.Number(Operation::kOperation);
  if (!inputs.empty() && operation == Operation::kUnionAll) return UnionOf(inputs);
  if (inputs.size() < 2) Refuse("a set needs two inputs or more");
  if (operation == Operation::kUnionDistinct) return DistinctRows(UnionOf(inputs));

  inputs = Aligned(inputs);
  const Relation& primary = inputs[0];
  const std::vector<Relation> others(inputs.begin() + 1, inputs.end());
  switch (operation) {
    case Operation::kMinusPrimary:
      return DistinctRows(Matched(primary, JoinKind::kAnti, UnionOf(others)));
    case Operation::kMinusPrimaryAll:
      return Matched(primary, JoinKind::kAnti, UnionOf(others), /*by_copy=*/true);
    case Operation::kMinusMultiset:
      return Matched(primary, JoinKind::kAnti, InAll(others, /*by_copy=*/false));
    case Operation::kIntersectionPrimary:
      return DistinctRows(Matched(primary, JoinKind::kSemi, UnionOf(others)));
    case Operation::kIntersectionMultiset:
      return DistinctRows(InAll(inputs, /*by_copy=*/false));
    case Operation::kIntersectionMultisetAll:
      return InAll(inputs, /*by_copy=*/true);
    default:
      Refuse("a set has the unknown operation ", operation);
  }
}

}  // namespace tammar::internal::substrait
