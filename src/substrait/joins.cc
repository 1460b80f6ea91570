// Joins: the logical one, its physical forms, cross products and lateral joins.
#include "substrait/scope.h"

namespace tammar::internal::substrait {
namespace {

// Each of Substrait's right joins is a left one with its sides exchanged.
struct JoinType {
  JoinKind kind;
  bool is_mirrored = false;
};

// Logical and physical joins number their semi, anti and single types differently.
template <class Number>
JoinType JoinTypeOf(int64_t number) {
  using enum JoinKind;
  switch (number) {
    case Number::kInner:
      return {kInner};
    case Number::kOuter:
      return {kFull};
    case Number::kLeft:
    case Number::kRight:
      return {kLeft, number == Number::kRight};
    case Number::kLeftSemi:
    case Number::kRightSemi:
      return {kSemi, number == Number::kRightSemi};
    case Number::kLeftAnti:
    case Number::kRightAnti:
      return {kAnti, number == Number::kRightAnti};
    case Number::kLeftSingle:
    case Number::kRightSingle:
      return {kSingle, number == Number::kRightSingle};
    case Number::kLeftMark:
    case Number::kRightMark:
      return {kMark, number == Number::kRightMark};
    default:
      Refuse("a join has the unknown type ", number);
  }
}

JoinType JoinTypeOf(int rel_kind, int64_t number) {
  const bool is_logical = rel_kind == proto::Rel::kJoin || rel_kind == proto::Rel::kLateralJoin;
  return is_logical ? JoinTypeOf<proto::LogicalJoinType>(number)
                    : JoinTypeOf<proto::PhysicalJoinType>(number);
}

// The numbers of the fields in which the kinds of join differ. A field that a kind lacks is 0.
struct JoinFields {
  int type = 0;
  int condition = 0;
  int post_filter = 0;
  bool has_keys = false;
};

JoinFields CheckedFieldsOf(int kind, const Message& join) {
  using Keyed = proto::KeyedJoin;
  JoinFields fields;
  if (kind == proto::Rel::kJoin || kind == proto::Rel::kLateralJoin) {
    fields = {proto::Join::kKind, proto::Join::kCondition, proto::Join::kPostFilter};
  } else if (kind == proto::Rel::kNestedLoopJoin) {
    fields = {proto::NestedLoopJoin::kKind, proto::Join::kCondition};
  } else if (kind != proto::Rel::kCross) {
    int residual = Keyed::kMergeResidual;
    if (kind == proto::Rel::kHashJoin) residual = Keyed::kHashResidual;
    fields = {Keyed::kKind, residual, Keyed::kPostFilter, true};
  }
  const auto keyed = [&](int field) { return fields.has_keys ? field : 0; };
  join.CheckFields("a join", {proto::AnyRel::kCommon, proto::AnyRel::kInput, proto::Join::kRight,
                              proto::AnyRel::kAdvanced, fields.type, fields.condition,
                              fields.post_filter, keyed(Keyed::kLeftKeys), keyed(Keyed::kRightKeys),
                              keyed(Keyed::kKeys), keyed(Keyed::kHashBuildSide)});
  return fields;
}

// Reads the keys of a hash or merge join. Each reference counts the columns of its own side.
Exprs ReadKeys(PlanReader& reader, const Message& join, const Relation& left,
               const Relation& right) {
  Scope of_left(reader, left, join);
  Scope of_right(reader, right, join);
  Exprs conditions;
  const auto add = [&](const char* function, const Message& a, const Message& b) {
    reader.CountNode();
    conditions.push_back(Call(function, {of_left.ReadSelection(a), of_right.ReadSelection(b)}));
  };
  const std::vector<Message> lefts = join.Children(proto::KeyedJoin::kLeftKeys);
  const std::vector<Message> rights = join.Children(proto::KeyedJoin::kRightKeys);
  if (lefts.size() != rights.size()) Refuse("a join's sides have unequal numbers of keys");
  for (size_t i = 0; i < lefts.size(); ++i) add("=", lefts[i], rights[i]);
  for (const Message& key : join.Children(proto::KeyedJoin::kKeys)) {
    const int64_t comparison = key.Child(proto::JoinKey::kComparison).Number(proto::kOnly);
    if (comparison != proto::JoinKey::kEqual && comparison != proto::JoinKey::kNotDistinct) {
      Refuse("a join's keys must be compared by EQ or IS_NOT_DISTINCT_FROM");
    }
    add(comparison == proto::JoinKey::kEqual ? "=" : "is_not_distinct_from",
        key.Child(proto::JoinKey::kLeft), key.Child(proto::JoinKey::kRight));
  }
  return conditions;
}

Replacements AsOuterColumns(const Schema& schema) {
  Replacements outer;
  for (const auto& [name, type] : schema.fields()) outer[name] = OuterColumnRef(name, type);
  return outer;
}

// Plans the join as a correlated subquery over `other` for each row of `preserved`, which allows
// any condition. For a mark join, the result's value is the mark.
JoinedSubquery JoinRowByRow(Scope& scope, JoinKind kind, const PlanPtr& preserved, PlanPtr other,
                            Exprs conditions) {
  if (kind == JoinKind::kFull || kind == JoinKind::kSingle) {
    Refuse("a full or single join that is lateral, or has a subquery, is not supported");
  }
  const Replacements outer = AsOuterColumns(*preserved->schema);
  other = scope.Resolve(other, conditions, outer);
  for (ExprPtr& condition : conditions) condition = Substitute(condition, outer);
  if (kind == JoinKind::kMark) {
    std::vector<NamedExpr> tests;
    const ExprPtr test = ColumnRef(AddColumn(tests, Conjunction(conditions)));
    return JoinAny(preserved, Projected(other, tests), test, /*null_is_false=*/false);
  }
  const PlanPtr matches = Filtered(other, conditions);
  if (OutputsRight(kind)) return {JoinLateral(preserved, matches, kind, {})};
  const auto [plan, exists] = JoinExists(preserved, matches);
  return {Filtered(plan, {kind == JoinKind::kSemi ? exists : Not(exists)})};
}

JoinedSubquery JoinPlainly(JoinKind kind, const PlanPtr& preserved, const PlanPtr& other,
                           const Exprs& conditions, Producer producer) {
  if (kind != JoinKind::kMark) return {MakePlan(JoinNode{kind, conditions}, {preserved, other})};
  // DataFusion's mark is that of EXISTS, and never null.
  if (producer != Producer::kDataFusion) {
    return JoinAny(preserved, other, Conjunction(conditions), /*null_is_false=*/false);
  }
  const std::string mark = PrivateName("mark");
  return {MakePlan(JoinNode{kind, conditions, mark}, {preserved, other}), ColumnRef(mark)};
}

}  // namespace

Relation ReadJoin(PlanReader& reader, int kind, const Message& join) {
  const JoinFields fields = CheckedFieldsOf(kind, join);
  const JoinType type = kind == proto::Rel::kCross ? JoinType{JoinKind::kInner}
                                                   : JoinTypeOf(kind, join.Number(fields.type));
  const bool is_lateral = kind == proto::Rel::kLateralJoin;
  if (is_lateral && type.is_mirrored) Refuse("a lateral join cannot be a right one");
  const Relation left = reader.ReadInput(join);
  const Message right_rel = join.Child(proto::Join::kRight);
  const Relation right =
      is_lateral ? reader.ReadWithin(Scope(reader, left, join), right_rel) : reader.Read(right_rel);

  Relation pairs{MakePlan(JoinNode{}, {left.plan, right.plan}), left.columns};
  pairs.columns.insert(pairs.columns.end(), right.columns.begin(), right.columns.end());
  Scope scope(reader, pairs, join);
  Exprs conditions = fields.has_keys ? ReadKeys(reader, join, left, right) : Exprs();
  if (join.Has(fields.condition)) {
    const Message condition = join.Child(fields.condition);
    std::ranges::move(type.kind == JoinKind::kMark ? Conjuncts(scope.Read(condition))
                                                   : scope.ReadConditions(condition),
                      std::back_inserter(conditions));
  }

  const Relation& preserved = type.is_mirrored ? right : left;
  const Relation& other = type.is_mirrored ? left : right;
  const bool has_subquery = scope.HasPlaceholder(Conjunction(conditions));
  JoinedSubquery joined;
  if (!is_lateral && !has_subquery) {
    joined = JoinPlainly(type.kind, preserved.plan, other.plan, conditions, reader.producer());
  } else if (!is_lateral && type.kind == JoinKind::kInner) {
    joined.plan = scope.Filter(pairs.plan, conditions);
  } else {
    joined = JoinRowByRow(scope, type.kind, preserved.plan, other.plan, conditions);
  }

  Relation result{joined.plan, OutputsRight(type.kind) ? pairs.columns : preserved.columns};
  if (joined.value) {
    std::vector<NamedExpr> mark;
    result.columns.push_back(AddColumn(mark, joined.value));
    result.plan = Extended(result.plan, mark);
  }
  if (join.Has(fields.post_filter)) {
    Scope output(reader, result, join);
    result.plan = output.Filter(result.plan, output.ReadConditions(join.Child(fields.post_filter)));
  }
  return result;
}

}  // namespace tammar::internal::substrait
