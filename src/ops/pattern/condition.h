#pragma once

#include "ops/pattern/row_store.h"

namespace tammar::internal::pattern {

/// What is known of a condition.
enum class Verdict : uint8_t {
  kFalse,
  kTrue,
  kOpen,    ///< The conjuncts that read the match remain to be compared.
  kUnknown  ///< Only Select can tell.
};

/// The condition of one variable, tested in up to three steps, of which each costs more a row:
/// Screen, Compare and Select. Only the last raises errors, so a row that the search never comes to
/// raises none. Not thread-safe.
class Condition {
 public:
  /// `formula` has one expression. It and `store`, which has no rows yet, outlive the condition.
  /// Verdicts go to the store's note at `note`.
  Condition(const Formula& formula, RowStore& store, size_t note);

  /// Whether its value can depend on what has been matched.
  bool reads_match() const { return reads_match_; }

  /// Notes a verdict for some new rows, from the conjuncts whose terms are all local.
  /// `neighbours(n)` gives the row that lies n after each of them.
  void Screen(const std::function<std::span<const Slot>(int32_t)>& neighbours);
  Verdict Screened(Slot row) const { return static_cast<Verdict>(store_.note(row, note_)); }

  /// Tries to settle a row that was screened. `locate` turns a RowPointer into a slot.
  template <class Locate>
  Verdict Compare(Slot row, Locate locate) const {
    const Verdict screened = Screened(row);
    if (screened != Verdict::kOpen) return screened;
    for (const Comparison& comparison : comparisons_) {
      const Verdict verdict = Test(comparison, locate(comparison.a.row), locate(comparison.b.row));
      if (verdict != Verdict::kTrue) return verdict;
    }
    return has_other_conjuncts_ ? Verdict::kUnknown : Verdict::kTrue;
  }

  /// As Predicate::Select, given a column for each term of the formula.
  IndicesPtr Select(std::vector<Column> terms, size_t rows) {
    return whole_.Select({schema_, std::move(terms), rows});
  }

 private:
  // A value that is computed from one row, when that arrives.
  struct Operand {
    RowPointer row;
    size_t column = 0;
    bool is_derived = false;
  };
  // a = b or a < b, or the opposite.
  struct Comparison {
    Operand a;
    Operand b;
    Layout layout = Layout::kByte;
    bool is_equality = false;
    bool is_negated = false;
  };

  bool AddComparison(const Expr& conjunct);
  std::optional<RowPointer> OnlyRow(const ExprPtr& value) const;
  Operand AddOperand(const ExprPtr& value, const RowPointer& row, const Type& type);
  Verdict Test(const Comparison& comparison, Slot a, Slot b) const;
  const Term& TermNamed(const std::string& name) const { return terms_[schema_->IndexOf(name)]; }

  std::span<const Term> terms_;
  RowStore& store_;
  size_t note_;
  SchemaPtr schema_;
  Predicate whole_;
  std::optional<Predicate> local_;
  SchemaPtr local_schema_;
  std::vector<Comparison> comparisons_;
  bool reads_match_ = false;
  bool has_other_conjuncts_ = false;
};

/// Throws a query error unless the one expression of `formula` is a condition.
void CheckCondition(const Formula& formula, const std::string& variable, const Schema& input);

}  // namespace tammar::internal::pattern
