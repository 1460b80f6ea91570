// Evaluates the condition of one pattern variable.
#pragma once

#include "ops/pattern/row_store.h"

namespace tammar::internal::pattern {

/// What is known so far about a condition on one row.
enum class ConditionResult : uint8_t {
  kFalse,
  kTrue,
  kNeedsCompare,  ///< The conjuncts that read the match remain to be compared.
  kNeedsSelect    ///< Only the full evaluation can tell.
};

/// Tests a condition in up to three steps, each of which costs more for a row than the one before:
/// - Screen evaluates, for whole batches, the conjuncts that do not depend on the match, such as
///   `price > PREV(price)`.
/// - Compare tests simple comparisons between two rows, such as `price > FIRST(price)`, on raw
///   values.
/// - Select runs the whole expression.
///
/// Only Select raises errors, so a row that the search never comes to raises none. Not thread-safe.
class Condition {
 public:
  /// `formula` has one expression. It and `store`, which has no rows yet, must outlive the
  /// condition. The results of Screen go to byte `note` of each row's notes.
  Condition(const Formula& formula, RowStore& store, size_t note);

  /// Whether its value can depend on what has been matched.
  bool reads_match() const { return reads_match_; }

  /// Records a result for some new rows, from the conjuncts whose terms are all local.
  /// `neighbours(n)` gives the row that lies n rows after each of them.
  void Screen(const std::function<std::span<const Slot>(int32_t)>& neighbours);
  ConditionResult Screened(Slot row) const {
    return static_cast<ConditionResult>(store_.note(row, note_));
  }

  /// Tries to decide the condition for a row that was screened. `locate` turns a RowPointer into a
  /// slot.
  template <class Locate>
  ConditionResult Compare(Slot row, Locate locate) const {
    const ConditionResult screened = Screened(row);
    if (screened != ConditionResult::kNeedsCompare) return screened;
    for (const Comparison& comparison : comparisons_) {
      const ConditionResult result =
          Test(comparison, locate(comparison.a.row), locate(comparison.b.row));
      if (result != ConditionResult::kTrue) return result;
    }
    return has_other_conjuncts_ ? ConditionResult::kNeedsSelect : ConditionResult::kTrue;
  }

  /// As Predicate::Select, given a column for each term of the formula.
  IndicesPtr Select(std::vector<Column> terms, size_t rows) {
    return whole_.Select({schema_, std::move(terms), rows});
  }

 private:
  // A value that depends on one row only, and is computed when that row arrives.
  struct Operand {
    RowPointer row;
    size_t column = 0;
    bool is_derived = false;
  };
  // Either a = b or a < b, or the negation of that.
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
  ConditionResult Test(const Comparison& comparison, Slot a, Slot b) const;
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
