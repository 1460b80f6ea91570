// Extracts from a scan's filters the simple comparisons that another engine can apply for us.
#pragma once

#include "core/schema.h"
#include "expr/expr.h"

namespace tammar::internal {

/// A comparison of a column with constants, or an AND or OR of such tests.
struct ColumnTest {
  /// One of `=`, `<>`, `<`, `<=`, `>`, `>=`, `in`, `is_null`, `is_not_null`, `and` and `or`.
  std::string function;
  /// Empty for `and` and `or`.
  std::string column;
  /// The constants. They have the column's type and are not null. A comparison has exactly one.
  std::vector<Value> values;
  std::vector<ColumnTest> operands;
};

/// Returns tests that every row passes if it passes `filters`. The reverse need not hold, so the
/// caller must still apply the filters.
std::vector<ColumnTest> ColumnTestsOf(const std::vector<ExprPtr>& filters, const Schema& schema);

}  // namespace tammar::internal
