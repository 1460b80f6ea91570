// UPDATE, DELETE and MERGE run in two steps. A first query finds the ids of the rows to remove,
// computes the rows to add, and stores both. The table then applies these changes. So each
// expression is computed once, and only the files that hold changed rows are read whole.
//
// MERGE joins the target to the source, gives each joined row the number of the first WHEN clause
// that applies to it, and unites the changes that each clause makes of its rows.
#include <algorithm>

#include "core/ascii.h"
#include "plan/lakes.h"
#include "plan/ranges.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/definitions.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

using When = ast::MergeClause::When;
using Action = ast::MergeClause::Action;

// The stored changes have kRowId, these two flags, and the table's columns if any row can be added.
const std::string kIsRemoved = "#is removed";
const std::string kIsAdded = "#is added";

bool AddsRow(const ast::MergeClause& clause) {
  return clause.action == Action::kUpdate || clause.action == Action::kInsert;
}

std::string VerbOf(const ast::Change& change) {
  static constexpr std::array kVerbs = {"UPDATE", "DELETE", "MERGE"};
  return kVerbs[static_cast<size_t>(change.kind)];
}

class ChangeBinder {
 public:
  ChangeBinder(const Environment& env, const ast::Change& change, Target& table, ast::Span span)
      : env_(env), change_(change), table_(table), span_(span), verb_(VerbOf(change)) {
    const ast::Name& name = change.alias ? change.alias : change.path.back();
    target_ = env.Instance(table.RowsWithIds(), AsciiLower(name.text));
    row_id_ = ColumnRef(target_.columns.back().id);
    target_.columns.pop_back();
    for (size_t i = 0; i < target_.columns.size(); ++i) {
      target_.columns[i].collation = table.constraints()[i].collation;
      if (!change.alias) target_.columns[i].schema = env.catalog().Qualify(change.path).schema;
    }
    if (change.source) source_ = BindTable(env, *change.source);
  }

  PlanPtr Bind() { return change_.kind == ast::Change::Kind::kMerge ? BindMerge() : BindPlain(); }

 private:
  PlanPtr BindPlain() {
    matched_ = target_;
    if (change_.source) {
      matched_ =
          JoinRelations(env_, {.method = ast::Join::Method::kCross}, target_, source_, span_);
    }
    QueryBinder rows(env_, matched_, {"WHERE"});
    if (change_.condition) rows.Filter(rows.BindConditions(change_.condition));
    // A row is deleted once, however many rows it matches.
    const bool has_repeats = change_.source && change_.kind == ast::Change::Kind::kDelete;
    if (!has_repeats) return ChangesOf(rows.plan(), change_.clauses[0]);
    return AsChanges(MakePlan(AggregateNode{{{row_id_->name, row_id_}}, {}}, {rows.plan()}),
                     True());
  }

  bool Has(When when) const {
    return std::ranges::count(change_.clauses, when, &ast::MergeClause::when) > 0;
  }

  PlanPtr BindMerge() {
    using Kind = ast::Join::Kind;
    const ExprPtr has_source = ColumnRef(env_.statement->NewColumn("has source", TypeId::kBool));
    source_.plan = Extended(source_.plan, {{has_source->name, True()}});
    Kind kind = Has(When::kNotMatched) ? Kind::kRight : Kind::kInner;
    if (Has(When::kNotMatchedBySource)) kind = kind == Kind::kRight ? Kind::kFull : Kind::kLeft;
    const ast::Join join{
        .kind = kind, .on = change_.condition, .using_columns = change_.using_columns};
    matched_ = JoinRelations(env_, join, target_, source_, span_);

    PlanPtr rows = matched_.plan;
    const ExprPtr of_source = ChooseClause(rows, When::kNotMatched);
    const ExprPtr of_target = ChooseClause(rows, When::kNotMatchedBySource);
    const ExprPtr of_both = ChooseClause(rows, When::kMatched);
    const ExprPtr chosen = ColumnRef(env_.statement->NewColumn("clause", TypeId::kInt64));
    rows = Extended(
        rows, {{chosen->name, Call("case", {Call("is_null", {row_id_}), of_source,
                                            Call("is_null", {has_source}), of_target, of_both})}});
    const auto rows_of = [&](int64_t number) {
      return Filtered(rows, {Call("=", {chosen, BigintConstant(number)})});
    };
    std::vector<PlanPtr> branches;
    for (int64_t number = 0; const ast::MergeClause& clause : change_.clauses) {
      if (clause.action != Action::kNothing) branches.push_back(ChangesOf(rows_of(number), clause));
      ++number;
    }
    // Matched rows that stay are stored too, since a second match is an error even for them.
    if (Has(When::kMatched) || branches.empty()) {
      branches.push_back(AsChanges(rows_of(kMatchedAndKept), Literal(Value::Bool(false))));
    }
    return branches.size() == 1 ? branches[0] : MakePlan(UnionNode{}, std::move(branches));
  }

  // Returns an expression for the number of the first clause of the kind `when` that applies to a
  // row. The subqueries in the clauses' conditions are joined to `rows`.
  ExprPtr ChooseClause(PlanPtr& rows, When when) const {
    const ExprPtr none =
        BigintConstant(when == When::kMatched && Has(when) ? kMatchedAndKept : kIgnored);
    std::vector<ExprPtr> cases;
    bool has_catch_all = false;
    for (int64_t number = 0; number < std::ssize(change_.clauses); ++number) {
      const ast::MergeClause& clause = change_.clauses[number];
      if (clause.when != when) continue;
      if (has_catch_all) {
        env_.Fail(clause.span, "an earlier WHEN without a condition takes all such rows");
      }
      has_catch_all = !clause.condition;
      QueryBinder binder(env_, {rows, VisibleColumns(when)}, {"WHEN"});
      cases.push_back(has_catch_all
                          ? True()
                          : binder.Evaluable(Conjunction(binder.BindConditions(clause.condition))));
      cases.push_back(clause.action == Action::kNothing ? none : BigintConstant(number));
      rows = binder.plan();
    }
    cases.push_back(none);
    return cases.size() == 1 ? none : Call("case", std::move(cases));
  }

  const std::vector<Attribute>& VisibleColumns(When when) const {
    if (when == When::kMatched) return matched_.columns;
    return when == When::kNotMatched ? source_.columns : target_.columns;
  }

  // The changes that `clause` makes, given the rows that it applies to.
  PlanPtr ChangesOf(const PlanPtr& rows, const ast::MergeClause& clause) const {
    if (clause.action == Action::kDelete) return AsChanges(rows, True());
    QueryBinder binder(env_, {rows, VisibleColumns(clause.when)}, {verb_});
    if (clause.action == Action::kError) {
      const ExprPtr message =
          clause.values.empty()
              ? TextLiteral(Cat("a row has met the clause ", env_.source.TextOf(clause.span)))
              : binder.Evaluable(binder.Bind(*clause.values[0]));
      const ExprPtr text =
          Call("coalesce", {CastTo(message, TypeId::kString), TextLiteral("ERROR")});
      return AsChanges(binder.plan(), CastTo(Call("error", {text}), TypeId::kBool));
    }
    const bool is_update = clause.action == Action::kUpdate;
    const std::vector<ExprPtr> defaults = table_.Defaults();
    std::vector<ExprPtr> values = defaults;
    for (size_t i = 0; is_update && i < values.size(); ++i) {
      values[i] = ColumnRef(target_.columns[i].id);
    }
    const bool is_listed = clause.form == ast::MergeClause::Values::kListed;
    const std::vector<size_t> places = is_listed ? PlacesOfListed(clause) : PlacesOfSource(clause);
    for (size_t i = 0; i < places.size(); ++i) {
      if (!is_listed) {
        values[places[i]] = ColumnRef(source_.columns[i].id);
      } else if (clause.values[i]->is(ast::Expr::Kind::kDefault)) {
        values[places[i]] = defaults[places[i]];
      } else {
        values[places[i]] =
            binder.Evaluable(env_.Cast(binder.Bind(*clause.values[i]),
                                       table_.schema()[places[i]].type, clause.values[i]->span));
      }
    }
    return AsChanges(binder.plan(), Literal(Value::Bool(is_update)), table_.AsStored(values));
  }

  // These two give the table's column for each value.
  std::vector<size_t> PlacesOfListed(const ast::MergeClause& clause) const {
    if (clause.values.empty()) return {};
    return CheckedPlaces(table_.ColumnsNamed(clause.columns, verb_), clause.values.size(), clause);
  }

  std::vector<size_t> PlacesOfSource(const ast::MergeClause& clause) const {
    using enum ast::MergeClause::Values;
    if (clause.when == When::kNotMatchedBySource) {
      env_.Fail(clause.span, "there is no source row to take values from, so this needs SET");
    }
    ast::Names names;
    for (const Attribute& column : source_.columns) {
      names.push_back({column.name, true, clause.span});
    }
    if (clause.form == kByName) return table_.ColumnsNamed(names, verb_);
    std::vector<size_t> places =
        CheckedPlaces(table_.ColumnsNamed({}, verb_), names.size(), clause);
    // DuckDB goes by position here, and Spark by name.
    const Scope table(target_);
    for (size_t i = 0; clause.form == kAll && i < names.size(); ++i) {
      const std::vector<const Attribute*> found = table.Find(names[i].text);
      if (found.empty() || found[0] == &target_.columns[i]) continue;
      env_.Fail(clause.span, "the source has the column '", names[i].text,
                "' in another place than the table; say BY NAME or BY POSITION");
    }
    return places;
  }

  std::vector<size_t> CheckedPlaces(std::vector<size_t> places, size_t values,
                                    const ast::MergeClause& clause) const {
    if (places.size() != values) {
      env_.Fail(clause.span, "the clause has ", values, " values for ", places.size(), " columns");
    }
    return places;
  }

  // `rows` in the form of the stored changes. They add no row unless they have `values`.
  PlanPtr AsChanges(const PlanPtr& rows, const ExprPtr& is_removed,
                    const std::vector<NamedExpr>& values = {}) const {
    std::vector<NamedExpr> columns = {{kRowId, row_id_},
                                      {kIsRemoved, is_removed},
                                      {kIsAdded, Literal(Value::Bool(!values.empty()))}};
    columns.insert(columns.end(), values.begin(), values.end());
    if (values.empty() && std::ranges::any_of(change_.clauses, AddsRow)) {
      for (const auto& [name, type] : table_.schema().fields()) {
        columns.push_back({name, CastTo(Literal(Value()), type)});
      }
    }
    return Projected(rows, std::move(columns));
  }

  static ExprPtr True() { return Literal(Value::Bool(true)); }

  // These take the place of a clause's number for a row to which no clause applies.
  static constexpr int64_t kIgnored = -1;
  static constexpr int64_t kMatchedAndKept = -2;

  const Environment& env_;
  const ast::Change& change_;
  const Target& table_;
  const ast::Span span_;
  const std::string verb_;
  Relation target_;
  Relation source_;
  // The join of the target and the source.
  Relation matched_;
  ExprPtr row_id_;
};

// For each file: its number, and its rows that are removed, added, changed at all, and repeated.
// Inserted rows have a null for the file.
PlanPtr CountsByFile(const PlanPtr& changes, bool may_repeat) {
  const ExprPtr id = ColumnRef(kRowId);
  const ExprPtr is_removed = ColumnRef(kIsRemoved);
  const ExprPtr is_added = ColumnRef(kIsAdded);
  const auto count_where = [](const ExprPtr& test) {
    return AggregateRef({.function = "count", .filter = test});
  };
  const ExprPtr repeats = Minus(AggregateRef({"count", {id}}), AggregateRef({"count", {id}, true}));
  return AggregatePlan(changes, {{"file", FileNumberOf(id)}},
                       {{"removed", count_where(is_removed)},
                        {"added", count_where(is_added)},
                        {"changed", count_where(Call("or", {is_removed, is_added}))},
                        {"repeated", may_repeat ? repeats : BigintConstant(0)}});
}

}  // namespace

WriteResult BindChange(const Environment& env, const ast::Change& change, ast::Span span) {
  const std::unique_ptr<Target> table = Target::Find(env, change.path, VerbOf(change));
  const Environment inner = WithCtes(env, change.with);
  const PlanPtr stored = table->StoreChanges(ChangeBinder(inner, change, *table, span).Bind());
  const Batch counts = env.statement->host->Run(CountsByFile(stored, change.source != nullptr));
  RowChanges changes{Filtered(stored, {ColumnRef(kIsRemoved)})};
  int64_t added = 0;
  int64_t changed = 0;
  for (size_t row = 0; row < counts.rows; ++row) {
    const auto count = [&](const std::string& name) {
      return counts.columns[counts.schema->IndexOf(name)].At<int64_t>(row);
    };
    if (count("repeated") > 0) {
      Fail(Fault::kData, VerbOf(change), " has several source rows for one row of '",
           PathText(change.path), "', so nothing was changed; keep one source row for each key");
    }
    if (count("removed") > 0) changes.removed_by_file[count("file")] = count("removed");
    added += count("added");
    changed += count("changed");
  }
  if (changed == 0) return {NoChange, CountReport(0)};
  Names columns = table->schema().names();
  columns.push_back(kRowId);
  if (added > 0) changes.added = Selected(Filtered(stored, {ColumnRef(kIsAdded)}), columns);
  return {table->Apply(changes), CountReport(changed)};
}

}  // namespace tammar::internal::sql
