#include "ops/pattern/formula.h"

#include <algorithm>
#include <unordered_map>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/function.h"

namespace tammar::internal::pattern {
namespace {

bool IsEndOfSet(const Expr& expr) { return expr.is_call("first") || expr.is_call("last"); }
bool IsNeighbour(const Expr& expr) { return expr.is_call("prev") || expr.is_call("next"); }
bool IsExtent(const Expr& expr) { return expr.is_call("running") || expr.is_call("final"); }

std::string Keyword(const Expr& call) {
  std::string name = call.name;
  for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return name;
}

void CheckArguments(const Expr& call, size_t least, size_t most) {
  if (call.args.size() >= least && call.args.size() <= most) return;
  Fail(Fault::kQuery, Keyword(call), " takes ", least, least < most ? Cat(" or ", most) : "",
       most == 1 && least == 1 ? " argument" : " arguments", ", not ", call.args.size());
}

int32_t OffsetOf(const Expr& call, int32_t otherwise) {
  CheckArguments(call, 1, 2);
  if (call.args.size() == 1) return otherwise;
  const Expr& offset = *call.args[1];
  const Value& value = offset.value;
  if (!offset.is(Expr::Kind::kLiteral) || !value.type().is_integer() || value.is_null() ||
      value.integer() < 0 || value.integer() > INT32_MAX) {
    Fail(Fault::kQuery, "the offset of ", Keyword(call), " must be a literal from 0 to ",
         INT32_MAX);
  }
  return static_cast<int32_t>(value.integer());
}

NameSet ColumnsOfCall(const AggregateCall& call) { return ColumnsOf(AggregateRef(call)); }

class TermFinder {
 public:
  TermFinder(const Variables& variables, std::optional<uint32_t> defined)
      : variables_(variables), defined_(defined) {}

  ExprPtr Rewrite(const ExprPtr& expr) {
    ExprPtr& result = rewritten_[expr.get()];
    if (!result) result = RewriteNew(expr);
    return result;
  }

  std::vector<Term> TakeTerms() { return std::move(terms_); }

 private:
  using Kind = Term::Kind;

  // Tracks the argument of a navigation or an aggregate, all of whose columns must name one set.
  struct Argument {
    std::string owner;
    std::optional<uint32_t> set;
    std::unordered_map<const Expr*, ExprPtr> stripped;
  };

  ExprPtr RewriteNew(const ExprPtr& expr) {
    if (expr->is_call("match_number")) {
      CheckArguments(*expr, 0, 0);
      return Use({Kind::kMatchNumber});
    }
    if (expr->is(Expr::Kind::kColumn) || expr->is_call(kVariableCall) ||
        expr->is_call("classifier")) {
      return Read(expr, {}, "a pattern variable");
    }
    if (IsNeighbour(*expr)) return Neighbour(*expr);
    if (IsExtent(*expr) || IsEndOfSet(*expr) || expr->is(Expr::Kind::kAggregate)) {
      RowPointer row;
      const ExprPtr call = WithoutExtent(expr, row);
      return IsEndOfSet(*call) ? EndOfSet(*call, row) : Aggregated(*call->aggregate, row);
    }
    return MapChildren(expr, [this](const ExprPtr& child) { return Rewrite(child); });
  }

  ExprPtr WithoutExtent(const ExprPtr& expr, RowPointer& row) const {
    if (!IsExtent(*expr)) return expr;
    CheckArguments(*expr, 1, 1);
    const ExprPtr& call = expr->args[0];
    if (!IsEndOfSet(*call) && !call->is(Expr::Kind::kAggregate)) {
      Fail(Fault::kQuery, Keyword(*expr), " must be followed by FIRST, LAST or an aggregate");
    }
    row.is_final = expr->is_call("final");
    if (row.is_final && defined_) Fail(Fault::kQuery, "FINAL is not allowed in a condition");
    return call;
  }

  ExprPtr Neighbour(const Expr& call) {
    RowPointer row{.moved = OffsetOf(call, 1) * (call.is_call("prev") ? -1 : 1)};
    const ExprPtr inner = WithoutExtent(call.args[0], row);
    return IsEndOfSet(*inner) ? EndOfSet(*inner, row) : Read(inner, row, Keyword(call));
  }

  ExprPtr EndOfSet(const Expr& call, RowPointer row) {
    row.from_first = call.is_call("first");
    row.skipped = OffsetOf(call, 0);
    return Read(call.args[0], row, Keyword(call));
  }

  // Computes `value` on the row that `row` finds in the set that `value` names. It is null if there
  // is no such row.
  ExprPtr Read(const ExprPtr& value, RowPointer row, std::string owner) {
    Argument argument{std::move(owner)};
    const ExprPtr plain = Strip(value, Variables::kAllRows, argument);
    row.set = argument.set.value_or(Variables::kAllRows);
    // While its condition is tested, the current row counts as the variable's.
    if (defined_ && !row.from_first && row.skipped == 0 && variables_.Holds(row.set, *defined_)) {
      row.set = Variables::kAllRows;
    }
    std::map<std::string, ExprPtr> reads;
    for (const std::string& column : ColumnsOf(plain)) reads[column] = ReadColumn(column, row);
    ExprPtr result = Substitute(plain, reads);
    const bool is_null_without_row =
        plain->is(Expr::Kind::kColumn) && plain->name != kMatchNumberColumn;
    if (is_null_without_row || (defined_ && row == RowPointer{})) return result;
    return Call("case", {Use({Kind::kExists, row}), result, Literal({})});
  }

  ExprPtr ReadColumn(const std::string& column, const RowPointer& row) {
    if (column == kMatchNumberColumn) return Use({Kind::kMatchNumber});
    if (column != kClassifierColumn) return Use({Kind::kColumn, row, column});
    if (!defined_ || row != RowPointer{}) return Use({Kind::kClassifier, row});
    return CastTo(Literal(Value::String(variables_.names[*defined_])), TypeId::kString);
  }

  ExprPtr Aggregated(const AggregateCall& given, RowPointer row) {
    Argument argument{"an aggregate"};
    AggregateCall call = given.Map(
        [&](const ExprPtr& operand) { return Strip(operand, Variables::kAllRows, argument); });
    row.set = argument.set.value_or(Variables::kAllRows);
    const bool takes_every_row =
        call.args.empty() ||
        (call.args.size() == 1 && *call.args[0] == *Literal(Value::Bool(true)));
    if (FunctionOf(call).statistic == Statistic::kCount && takes_every_row && !call.distinct &&
        !call.filter) {
      return Use({Kind::kCount, row});
    }
    return Use({.kind = Kind::kAggregate, .row = row, .call = std::move(call)});
  }

  // Removes the variables from `expr`, which leaves it over the columns of one row. Its columns
  // without a variable mean `set`.
  ExprPtr Strip(const ExprPtr& expr, uint32_t set, Argument& argument) const {
    if (expr->is(Expr::Kind::kColumn)) {
      RequireSet(set, argument);
      return expr;
    }
    if (expr->is_call(kVariableCall)) {
      set = variables_.Find(expr->args[0]->value.text());
      RequireSet(set, argument);
      return Strip(expr->args[1], set, argument);
    }
    if (expr->is_call("classifier")) {
      CheckArguments(*expr, 0, 1);
      RequireSet(expr->args.empty() ? set : SetNamedBy(*expr->args[0]), argument);
      return ColumnRef(kClassifierColumn);
    }
    if (expr->is_call("match_number")) {
      CheckArguments(*expr, 0, 0);
      return ColumnRef(kMatchNumberColumn);
    }
    if (expr->is(Expr::Kind::kAggregate) || IsNeighbour(*expr) || IsEndOfSet(*expr) ||
        IsExtent(*expr)) {
      Fail(Fault::kQuery, expr->aggregate ? "an aggregate" : Keyword(*expr),
           " is not allowed here, inside ", argument.owner);
    }
    ExprPtr& result = argument.stripped[expr.get()];
    if (!result) {
      result = MapChildren(expr, [&](const ExprPtr& child) { return Strip(child, set, argument); });
    }
    return result;
  }

  uint32_t SetNamedBy(const Expr& name) const {
    const Value& value = name.value;
    if (!name.is(Expr::Kind::kLiteral) || !value.type().is(TypeId::kString) || value.is_null()) {
      Fail(Fault::kQuery, "CLASSIFIER takes the name of a pattern variable");
    }
    return variables_.Find(value.text());
  }

  static void RequireSet(uint32_t set, Argument& argument) {
    if (argument.set.value_or(set) != set) {
      Fail(Fault::kQuery, "the columns inside ", argument.owner,
           " must all have the same pattern variable, or all have none");
    }
    argument.set = set;
  }

  // Returns a reference to `term`, and adds the term unless an equal one is known.
  ExprPtr Use(Term term) {
    for (const Term& known : terms_) {
      if (known.kind == term.kind && known.row == term.row && known.column == term.column &&
          known.call == term.call) {
        return ColumnRef(known.name);
      }
    }
    // Messages quote the name, so it stays close to what the user wrote.
    term.name = term.kind == Kind::kAggregate ? ToSql(term.call) : term.column;
    if (term.name.empty()) term.name = "pattern function";
    if (term.row.set != Variables::kAllRows) {
      term.name = Cat(variables_.names[term.row.set], '.', term.name);
    }
    while (names_.contains(term.name)) term.name += Cat('#', terms_.size());
    names_.insert(term.name);
    return ColumnRef(terms_.emplace_back(std::move(term)).name);
  }

  const Variables& variables_;
  std::optional<uint32_t> defined_;
  std::vector<Term> terms_;
  NameSet names_;
  std::unordered_map<const Expr*, ExprPtr> rewritten_;
};

Type TypeOfTerm(const Term& term, const Schema& input) {
  switch (term.kind) {
    case Term::Kind::kColumn:
      return input.TypeOf(term.column);
    case Term::Kind::kExists:
      return TypeId::kBool;
    case Term::Kind::kClassifier:
      return TypeId::kString;
    case Term::Kind::kAggregate:
      return TypeOf(term.call, *ArgumentSchema(term.call, input));
    default:
      return TypeId::kInt64;
  }
}

}  // namespace

void Variables::AddPrimary(std::string name) {
  sets_of.push_back({static_cast<uint32_t>(names.size())});
  names.push_back(std::move(name));
}

void Variables::AddSubset(const std::string& name, const std::vector<std::string>& members) {
  if (std::ranges::count(names, name) > 0) {
    Fail(Fault::kQuery, "the subset '", name, "' has the name of another subset or a variable");
  }
  const uint32_t subset = names.size();
  for (const std::string& member : members) {
    const uint32_t variable = Find(member);
    if (variable >= sets_of.size()) {
      Fail(Fault::kQuery, "the subset '", name, "' cannot hold the subset '", member, "'");
    }
    if (!Holds(subset, variable)) sets_of[variable].push_back(subset);
  }
  names.push_back(name);
}

uint32_t Variables::Find(std::string_view name) const {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) FailUnknown("pattern variable", name, names);
  return found - names.begin();
}

bool Variables::Holds(uint32_t set, uint32_t variable) const {
  return set == kAllRows || std::ranges::count(sets_of[variable], set) > 0;
}

Formula MakeFormula(const std::vector<ExprPtr>& exprs, const Variables& variables,
                    std::optional<uint32_t> defined) {
  TermFinder finder(variables, defined);
  Formula formula;
  for (const ExprPtr& expr : exprs) {
    if (defined && IsVolatile(expr)) {
      Fail(Fault::kQuery, "random() in a pattern's condition is not supported");
    }
    formula.exprs.push_back(finder.Rewrite(expr));
  }
  formula.terms = finder.TakeTerms();
  return formula;
}

SchemaPtr TermSchema(std::span<const Term> terms, const Schema& input) {
  std::vector<Field> fields;
  for (const Term& term : terms) fields.push_back({term.name, TypeOfTerm(term, input)});
  return MakeSchema(std::move(fields));
}

SchemaPtr ArgumentSchema(const AggregateCall& call, const Schema& input) {
  std::vector<Field> fields;
  for (const std::string& name : ColumnsOfCall(call)) {
    if (name == kClassifierColumn) {
      fields.push_back({name, TypeId::kString});
    } else {
      fields.push_back({name, name == kMatchNumberColumn ? TypeId::kInt64 : input.TypeOf(name)});
    }
  }
  return MakeSchema(std::move(fields));
}

void CollectInputs(const Formula& formula, NameSet& names) {
  for (const Term& term : formula.terms) {
    if (term.kind == Term::Kind::kColumn) names.insert(term.column);
    if (term.kind != Term::Kind::kAggregate) continue;
    for (const std::string& name : ColumnsOfCall(term.call)) {
      if (name != kClassifierColumn && name != kMatchNumberColumn) names.insert(name);
    }
  }
}

}  // namespace tammar::internal::pattern
