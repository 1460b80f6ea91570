// UNION, INTERSECT and EXCEPT.
#include <algorithm>

#include "core/ascii.h"
#include "expr/cast.h"
#include "expr/nested.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/expression_binder.h"
#include "sql/windows.h"

namespace tammar::internal::sql {
namespace {

// As CommonType, but where there is none, text is cast to a nested type, and any other type to
// text.
std::optional<Type> SetOperationType(const Type& a, const Type& b) {
  if (std::optional<Type> common = CommonType(a, b)) return common;
  if (a.is(TypeId::kString) && b.is(TypeId::kNested)) return b;
  if (a.is(TypeId::kNested) && b.is(TypeId::kString)) return a;
  if (a.is(TypeId::kString) || b.is(TypeId::kString)) return TypeId::kString;
  if (a.is(TypeId::kNested) && b.is(TypeId::kNested)) {
    return CommonNestedType(a, b, SetOperationType);
  }
  return std::nullopt;
}

std::vector<Relation> AlignedByName(const Environment& env, const std::vector<Relation>& inputs,
                                    ast::Span span) {
  std::vector<Attribute> columns;
  std::unordered_map<std::string, size_t> positions;
  for (const Relation& input : inputs) {
    for (const Attribute& column : input.columns) {
      const bool is_new = positions.try_emplace(AsciiLower(column.name), columns.size()).second;
      if (!is_new) continue;
      columns.push_back({.name = column.name,
                         .id = env.statement->NewId(column.name),
                         .synonyms = column.synonyms});
    }
  }
  std::vector<Relation> aligned;
  for (const Relation& input : inputs) {
    const ExprPtr null = Literal(Value());
    std::vector<NamedExpr> outputs;
    for (const Attribute& column : columns) outputs.push_back({column.id, null});
    for (const Attribute& column : input.columns) {
      ExprPtr& value = outputs[positions[AsciiLower(column.name)]].expr;
      if (value != null) env.Fail(span, "UNION BY NAME needs each side's names to differ");
      value = ColumnRef(column.id);
    }
    aligned.push_back({Projected(input.plan, std::move(outputs)), columns});
  }
  return aligned;
}

std::vector<ExprPtr> KeysOfRows(const Relation& rows) {
  std::vector<ExprPtr> keys;
  for (const Attribute& it : rows.columns) {
    keys.push_back(Collations::KeyUnder(ColumnRef(it.id), it.collation));
  }
  return keys;
}

// Plans INTERSECT as a semi join, and EXCEPT as an anti join. With ALL, equal rows are numbered, so
// that the nth copy of a row matches only the nth copy on the other side.
PlanPtr JoinEqualRows(const Environment& env, const Relation& left, const Relation& right,
                      JoinKind kind, bool all) {
  std::array plans = {left.plan, right.plan};
  std::array keys = {KeysOfRows(left), KeysOfRows(right)};
  for (size_t side = 0; side < 2 && all; ++side) {
    const std::string copy = env.statement->NewId("copy");
    plans[side] = WithWindowColumn(plans[side], "row_number", copy, keys[side]);
    keys[side].push_back(ColumnRef(copy));
  }
  JoinNode join{kind};
  for (size_t i = 0; i < keys[0].size(); ++i) {
    join.conditions.push_back(Call("is_not_distinct_from", {keys[0][i], keys[1][i]}));
  }
  return Selected(MakePlan(std::move(join), {plans[0], plans[1]}), left.ids());
}

PlanPtr DistinctRows(const Environment& env, const Relation& rows) {
  AggregateNode node;
  const std::vector<ExprPtr> keys = KeysOfRows(rows);
  for (size_t i = 0; i < keys.size(); ++i) {
    const Attribute& column = rows.columns[i];
    const bool is_plain = column.collation.empty();
    node.keys.push_back({is_plain ? column.id : env.statement->NewId("key"), keys[i]});
    if (!is_plain) node.aggregates.push_back({column.id, {"first", {ColumnRef(column.id)}}});
  }
  return Selected(MakePlan(std::move(node), {rows.plan}), rows.ids());
}

}  // namespace

std::vector<PlanPtr> InCommonTypes(const std::vector<Relation>& relations,
                                   const std::vector<std::string>& ids) {
  std::vector<Type> types(ids.size(), TypeId::kNull);
  for (const Relation& relation : relations) {
    for (size_t i = 0; i < ids.size(); ++i) {
      const Type& own = relation.TypeOf(relation.columns[i]);
      const std::optional<Type> united = SetOperationType(types[i], own);
      if (!united) {
        Fail(Fault::kQuery, "a union cannot combine ", types[i], " and ", own, " in column ", i + 1,
             "; cast one of them");
      }
      types[i] = *united;
    }
  }
  std::vector<PlanPtr> plans;
  for (const Relation& relation : relations) {
    std::vector<NamedExpr> columns;
    for (size_t i = 0; i < ids.size(); ++i) {
      const ExprPtr value = ColumnRef(relation.columns[i].id);
      const bool fits =
          types[i].is(TypeId::kUnknown) || types[i] == relation.TypeOf(relation.columns[i]);
      columns.push_back({ids[i], fits ? value : CastTo(value, types[i])});
    }
    plans.push_back(Projected(relation.plan, std::move(columns)));
  }
  return plans;
}

Relation BindSetOperation(const Environment& env, const ast::SetOperation& operation,
                          ast::Span span) {
  std::vector<Relation> inputs;
  for (const ast::QueryPtr& operand : operation.operands) {
    inputs.push_back(BindQuery(env, *operand));
  }
  return CombineOperands(env, operation, std::move(inputs), span);
}

Relation CombineOperands(const Environment& env, const ast::SetOperation& operation,
                         std::vector<Relation> inputs, ast::Span span) {
  using enum ast::SetOperation::Kind;
  const std::string_view word =
      operation.kind == kUnion ? "UNION" : (operation.kind == kExcept ? "EXCEPT" : "INTERSECT");
  if (operation.by_name) {
    if (operation.kind != kUnion) env.Refuse(span, Cat(word, " BY NAME"));
    inputs = AlignedByName(env, inputs, span);
  }
  Relation result;
  for (const Attribute& it : inputs[0].columns) {
    result.columns.push_back({it.name, env.statement->NewId(it.name)});
  }
  for (const Relation& input : inputs) {
    if (input.columns.size() != result.columns.size()) {
      env.Fail(span, "the sides of ", word, " have ", result.columns.size(), " and ",
               input.columns.size(), " columns");
    }
    for (size_t i = 0; i < input.columns.size(); ++i) {
      std::vector<std::string>& synonyms = result.columns[i].synonyms;
      synonyms.insert(synonyms.end(), input.columns[i].synonyms.begin(),
                      input.columns[i].synonyms.end());
      synonyms.push_back(AsciiLower(input.columns[i].name));
      if (result.columns[i].collation.empty()) {
        result.columns[i].collation = input.columns[i].collation;
      }
    }
  }
  const std::vector<PlanPtr> plans = InCommonTypes(inputs, result.ids());
  if (operation.kind == kUnion) {
    result.plan = MakePlan(UnionNode{}, plans);
  } else {
    const JoinKind kind = operation.kind == kIntersect ? JoinKind::kSemi : JoinKind::kAnti;
    const Relation right = env.Instance(Relation{plans[1], result.columns});
    result.plan = JoinEqualRows(env, {plans[0], result.columns}, right, kind, operation.all);
  }
  if (!operation.all) result.plan = DistinctRows(env, result);
  return result;
}

}  // namespace tammar::internal::sql
