// MATCH_RECOGNIZE: resolves its names, and leaves the rest to the engine.
#include <algorithm>

#include "core/ascii.h"
#include "ops/pattern/syntax.h"
#include "plan/rewrite.h"
#include "plan/row_pattern.h"
#include "sql/binder.h"
#include "sql/query_binder.h"
#include "sql/syntax/cursor.h"

namespace tammar::internal::sql {
namespace {

std::string VariableName(const ast::Name& name) {
  return name.is_quoted ? name.text : AsciiUpper(name.text);
}

// Binds over the input's rows. Joining a subquery to them would lose their order.
class PatternInput : public QueryBinder {
 public:
  PatternInput(const Environment& env, const Relation& rows)
      : QueryBinder(env.WithoutOuterQuery(), rows, {"MATCH_RECOGNIZE"}) {}

 protected:
  ExprPtr BindSubquery(const ast::Expr& node) override {
    env().Refuse(node.span, "a subquery in MATCH_RECOGNIZE");
  }
};

// Binds conditions and measures.
class PatternBinder : public PatternInput {
 public:
  PatternBinder(const Environment& env, const Relation& rows, NameSet variables)
      : PatternInput(env, ApplyAlias(env, rows, {})), variables_(std::move(variables)) {}

 protected:
  ExprPtr FindColumn(Scope::Path path) override {
    if (path.size() == 1) return QueryBinder::FindColumn(path);
    const std::string variable = VariableName(path[0]);
    if (variables_.contains(variable)) {
      const ast::Expr name{.kind = ast::Expr::Kind::kName,
                           .span = path[1].span,
                           .path = {path.begin() + 1, path.end()}};
      const ExprPtr value = QueryBinder::FindColumn(name.path);
      if (!value) FailUnknownColumn(name);
      return OfVariable(variable, value);
    }
    if (ExprPtr value = QueryBinder::FindColumn(path)) return value;
    env().Fail(path[0].span,
               "the name is neither a variable of the pattern nor a column with fields");
  }

  bool IsAggregate(const ast::Expr& call) const override {
    return call.text != "first" && call.text != "last" && QueryBinder::IsAggregate(call);
  }

  ExprPtr BindAggregate(const ast::Expr& call) override {
    const bool counts_variable = call.text == "count" && call.args.size() == 1 && !call.clauses &&
                                 call.args[0]->is(ast::Expr::Kind::kStar) &&
                                 call.args[0]->path.size() == 1;
    if (!counts_variable) return AggregateRef(BindAggregateCall(call));
    return AggregateRef(
        {"count", {OfVariable(VariableName(call.args[0]->path[0]), Literal(Value::Bool(true)))}});
  }

  ExprPtr BindFunction(const ast::Expr& call) override {
    if (call.text == "classifier" && call.args.size() == 1 &&
        call.args[0]->is(ast::Expr::Kind::kName) && call.args[0]->path.size() == 1) {
      return Call(call.text, {TextLiteral(VariableName(call.args[0]->path[0]))});
    }
    return QueryBinder::BindFunction(call);
  }

  // The engine checks the functions, of which patterns have some of their own.
  void CheckFunction(const ast::Expr& /*call*/) override {}
  Type TypeIfKnown(const ExprPtr& /*value*/) const override { return {}; }

 private:
  NameSet variables_;
};

void BindOrdering(const Environment& env, const Relation& source, const ast::MatchRecognize& clause,
                  PatternClauses& clauses) {
  PatternInput rows(env, source);
  for (const ast::ExprPtr& key : clause.partition) {
    const ExprPtr value = rows.Bind(*key);
    if (!value->is(Expr::Kind::kColumn)) env.Refuse(key->span, "PARTITION BY anything but columns");
    clauses.partition_by.push_back(value->name);
  }
  clauses.order_by = rows.BindOrder(clause.order);
  if (clause.within) clauses.within = rows.Bind(*clause.within);
}

// Copies SUBSET into `clauses`, and returns the names of all the pattern's variables.
NameSet BindVariables(const Environment& env, const ast::MatchRecognize& clause,
                      PatternClauses& clauses) {
  std::vector<std::string> primaries;
  env.WithErrorPosition(clause.pattern.span,
                        [&] { return pattern::ParsePattern(clauses.pattern, primaries); });
  NameSet variables(primaries.begin(), primaries.end());
  for (const auto& [name, members] : clause.subsets) {
    if (clauses.subsets.contains(name.text)) env.Fail(name.span, "the variable is defined twice");
    variables.insert(name.text);
    for (const ast::Name& member : members) clauses.subsets[name.text].push_back(member.text);
  }
  return variables;
}

void CheckMeasureNames(const Environment& env, const ast::MatchRecognize& clause,
                       const Relation& result) {
  for (const ast::Item& measure : clause.measures) {
    const ast::Name& alias = measure.alias;
    const auto has_same_name = [&](const Attribute& column) {
      return AsciiLower(column.name) == AsciiLower(alias.text);
    };
    if (std::ranges::count_if(result.columns, has_same_name) > 1) {
      env.Fail(alias.span, "another column of the result has the name '", alias.text, "'");
    }
  }
}

}  // namespace

Relation BindMatchRecognize(const Environment& env, const ast::MatchRecognize& clause) {
  const Relation source = BindTable(env, *clause.source);
  // The syntax tree's enumerations list the same values as the engine's.
  PatternClauses clauses{.rows = static_cast<RowsPerMatch>(clause.rows),
                         .skip = static_cast<AfterMatch>(clause.skip),
                         .skip_variable = clause.skip_variable.text,
                         .pattern = clause.pattern.text};
  BindOrdering(env, source, clause, clauses);
  NameSet variables = BindVariables(env, clause, clauses);

  PatternBinder binder(env, source, std::move(variables));
  std::vector<Attribute> known = source.columns;
  for (const auto& [value, alias] : clause.measures) {
    known.push_back({alias.text, env.statement->NewId(alias.text)});
    clauses.measures.push_back({known.back().id, binder.Bind(*value)});
  }
  for (const auto& [condition, variable] : clause.define) {
    if (clauses.define.contains(variable.text)) {
      env.Fail(variable.span, "the variable is defined twice");
    }
    clauses.define[variable.text] = binder.Bind(*condition);
  }
  std::vector<std::string> ids;
  for (const Attribute& column : source.columns) {
    if (std::ranges::count(ids, column.id) == 0) ids.push_back(column.id);
  }
  Relation result;
  result.plan = env.WithErrorPosition(
      clause.pattern.span, [&] { return MatchRecognizePlan(Selected(source.plan, ids), clauses); });
  for (const Field& field : result.plan->schema->fields()) {
    result.columns.push_back(*std::ranges::find(known, field.name, &Attribute::id));
  }
  CheckMeasureNames(env, clause, result);
  return result;
}

}  // namespace tammar::internal::sql
