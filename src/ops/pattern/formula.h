// Turns a pattern's conditions and measures into ordinary expressions.
//
// Whatever reads the match becomes a *term*, and the expression sees each term as a column. So
// `LAST(b.price) - FIRST(a.price)` is a subtraction over two terms, each of which is a column of
// one row that a RowPointer finds.
#pragma once

#include <optional>

#include "core/schema.h"
#include "expr/expr.h"

namespace tammar::internal::pattern {

/// The function that stands for `variable.value`. Its arguments are the variable's name and the
/// value, whose columns then mean that variable's rows.
inline const std::string kVariableCall = "#variable";
/// The two columns that an aggregate's arguments can read beside those of the input.
inline const std::string kClassifierColumn = "CLASSIFIER()";
inline const std::string kMatchNumberColumn = "MATCH_NUMBER()";

/// The named sets of a match's rows. A set is identified by its index in `names`.
struct Variables {
  static constexpr uint32_t kAllRows = UINT32_MAX;

  /// The pattern's variables, and then the subsets.
  std::vector<std::string> names;
  /// For each variable of the pattern, the sets that hold its rows: its own, then subsets.
  std::vector<std::vector<uint32_t>> sets_of;

  void AddPrimary(std::string name);
  /// Throws a query error for a name that is taken, or an unknown member.
  void AddSubset(const std::string& name, const std::vector<std::string>& members);
  /// Throws a query error for an unknown name.
  uint32_t Find(std::string_view name) const;
  bool Holds(uint32_t set, uint32_t variable) const;
};

/// Points at a row. It starts from one end of a set, steps over `skipped` of the set's rows, and
/// from there moves by `moved` rows of the partition. The default points at the current row.
struct RowPointer {
  uint32_t set = Variables::kAllRows;
  bool from_first = false;
  /// Whether the set includes its rows after the current one, as with FINAL.
  bool is_final = false;
  int32_t skipped = 0;
  int32_t moved = 0;

  bool is_near_current_row() const { return *this == RowPointer{.moved = moved}; }
  friend bool operator==(const RowPointer&, const RowPointer&) = default;
};

/// A value that is read from a match.
struct Term {
  enum class Kind : uint8_t { kColumn, kExists, kClassifier, kCount, kAggregate, kMatchNumber };

  Kind kind = Kind::kColumn;
  /// For a count or an aggregate, it only names the set.
  RowPointer row;
  std::string column;
  AggregateCall call;
  /// The name of the column as which expressions read it.
  std::string name;

  /// Whether the current row decides its value, whatever has been matched.
  bool is_local() const { return kind <= Kind::kExists && row.is_near_current_row(); }
};

struct Formula {
  std::vector<Term> terms;
  /// Expressions whose columns are the terms.
  std::vector<ExprPtr> exprs;
};

/// Replaces the variables, PREV, NEXT, FIRST, LAST, RUNNING, FINAL, CLASSIFIER, MATCH_NUMBER and
/// aggregates in `exprs` by terms. For a condition, `defined` is the variable that it defines.
/// Throws a query error for what the standard does not allow.
Formula MakeFormula(const std::vector<ExprPtr>& exprs, const Variables& variables,
                    std::optional<uint32_t> defined);

/// A column for each term. Throws a query error for an unknown column or a wrong aggregate.
SchemaPtr TermSchema(std::span<const Term> terms, const Schema& input);

/// The columns that `call` reads, which may include kClassifierColumn and kMatchNumberColumn.
SchemaPtr ArgumentSchema(const AggregateCall& call, const Schema& input);

/// Adds to `names` the input columns that `formula` reads.
void CollectInputs(const Formula& formula, NameSet& names);

}  // namespace tammar::internal::pattern
