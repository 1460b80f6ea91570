// Conditions and measures, as plain expressions over values that are read from a match.
#pragma once

#include <optional>

#include "core/schema.h"
#include "expr/expr.h"

namespace tammar::internal::pattern {

/// The call (name of a variable, value) says whose rows the columns in the value mean.
inline const std::string kVariableCall = "#variable";
/// What an aggregate's arguments read beside the input's columns.
inline const std::string kClassifierColumn = "CLASSIFIER()";
inline const std::string kMatchNumberColumn = "MATCH_NUMBER()";

/// The sets of a match's rows that have a name. A set is known by its place in `names`.
struct Variables {
  static constexpr uint32_t kAllRows = UINT32_MAX;

  /// Those of the pattern, then the subsets.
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

/// Finds a row: from one end of a set, it steps over `skipped` of the set's rows, and from there
/// over `moved` rows of the partition. The default finds the current row.
struct RowPointer {
  uint32_t set = Variables::kAllRows;
  bool from_first = false;
  /// Whether the set has its rows after the current one too.
  bool is_final = false;
  int32_t skipped = 0;
  int32_t moved = 0;

  bool is_near_current_row() const { return *this == RowPointer{.moved = moved}; }
  friend bool operator==(const RowPointer&, const RowPointer&) = default;
};

struct Term {
  enum class Kind : uint8_t { kColumn, kExists, kClassifier, kCount, kAggregate, kMatchNumber };

  Kind kind = Kind::kColumn;
  /// A count or an aggregate takes the whole set.
  RowPointer row;
  std::string column;
  AggregateCall call;
  /// As the column that expressions read.
  std::string name;

  /// Whether the current row decides its value, whatever has been matched.
  bool is_local() const { return kind <= Kind::kExists && row.is_near_current_row(); }
};

struct Formula {
  std::vector<Term> terms;
  /// Over the terms.
  std::vector<ExprPtr> exprs;
};

/// Takes variables, PREV, NEXT, FIRST, LAST, RUNNING, FINAL, CLASSIFIER, MATCH_NUMBER and
/// aggregates out of `exprs`. `defined` is set for the condition of that variable. Throws a query
/// error for what the standard does not allow.
Formula MakeFormula(const std::vector<ExprPtr>& exprs, const Variables& variables,
                    std::optional<uint32_t> defined);

/// A column for each term. Throws a query error for an unknown column or a wrong aggregate.
SchemaPtr TermSchema(std::span<const Term> terms, const Schema& input);

/// The columns that `call` reads, from `input` and the two above.
SchemaPtr ArgumentSchema(const AggregateCall& call, const Schema& input);

/// The input columns that `formula` reads.
void CollectInputs(const Formula& formula, NameSet& names);

}  // namespace tammar::internal::pattern
