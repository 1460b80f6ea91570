// Expressions over a stream's columns, with SQL's semantics and DuckDB's functions.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <set>

#include "tammar/forward.h"

namespace tammar {

class StringMethods;
class TimeMethods;

/// Immutable and cheap to copy. Names and types are checked when a stream takes it.
class Expression {
 public:
  // NOLINTBEGIN(google-explicit-constructor): plain values stand for literals.
  /// An integer is an INTEGER if it fits, else a BIGINT.
  template <std::integral T>
  Expression(T value)
      : Expression(std::same_as<T, bool> ? Boolean(value != 0) : Integer(__int128_t{value})) {}
  Expression(double value);
  Expression(const char* text) : Expression(std::string(text)) {}
  Expression(std::string text);
  // NOLINTEND(google-explicit-constructor)

  /// Returns this expression with a name for its column.
  Expression Alias(std::string name) const;
  /// A value that does not convert is an error if `strict`, else null.
  Expression Cast(const ArrowType& type, bool strict = true) const;
  Expression IsNull() const;
  Expression IsNotNull() const;
  Expression FillNull(const Expression& value) const;
  /// SQL's IN. It is false if `values` is empty.
  Expression IsIn(const std::vector<Expression>& values) const;
  /// Both ends are included.
  Expression IsBetween(const Expression& low, const Expression& high) const;
  StringMethods str() const;
  TimeMethods dt() const;

  /// Returns the alias if there is one, the column's name for a bare column, and otherwise the SQL
  /// text.
  std::string name() const;
  std::string Sql() const;
  std::set<std::string> RequiredColumns() const;

 private:
  friend internal::Access;
  explicit Expression(std::shared_ptr<const internal::Expr> expr) : impl_(std::move(expr)) {}
  static Expression Boolean(bool value);
  static Expression Integer(__int128_t value);

  std::shared_ptr<const internal::Expr> impl_;
  std::optional<std::string> alias_;
};

Expression Col(std::string name);
/// Makes a literal of the only value of `single`, which may be null, with the array's type.
Expression Lit(const std::shared_ptr<arrow::Array>& single);
/// Makes a date from text such as "1995-03-15".
Expression Date(std::string text);
/// Calls a scalar function by its SQL name, such as "round".
Expression Function(std::string name, const std::vector<Expression>& args);
/// Calls an aggregate function by its SQL name. "count" without arguments counts rows.
Expression Aggregate(std::string name, const std::vector<Expression>& args, bool distinct = false);
/// The aggregate `operation` ("mean" stands for "avg") of one column, named column_operation.
/// The column "*" with "count" gives the number of rows, named count.
Expression Summary(const std::string& column, const std::string& operation);

Expression operator+(const Expression& a, const Expression& b);
Expression operator-(const Expression& a, const Expression& b);
Expression operator*(const Expression& a, const Expression& b);
/// True division, of integers too.
Expression operator/(const Expression& a, const Expression& b);
Expression operator%(const Expression& a, const Expression& b);
Expression operator==(const Expression& a, const Expression& b);
Expression operator!=(const Expression& a, const Expression& b);
Expression operator<(const Expression& a, const Expression& b);
Expression operator<=(const Expression& a, const Expression& b);
Expression operator>(const Expression& a, const Expression& b);
Expression operator>=(const Expression& a, const Expression& b);
Expression operator&&(const Expression& a, const Expression& b);
Expression operator||(const Expression& a, const Expression& b);
Expression operator!(const Expression& a);
Expression operator-(const Expression& a);

/// SQL's CASE: When(a).Then(x).When(b).Then(y).Otherwise(z).
class When {
 public:
  class Branches;
  explicit When(const Expression& condition) : parts_{condition} {}
  Branches Then(const Expression& value) const;

 private:
  std::vector<Expression> parts_;
};

/// As an expression, it is null where no condition holds.
class When::Branches : public Expression {
 public:
  tammar::When When(const Expression& condition) const;
  Expression Otherwise(const Expression& value) const;

 private:
  friend tammar::When;
  explicit Branches(std::vector<Expression> parts);

  std::vector<Expression> parts_;
};

/// Text is matched literally, except by Like and Matches. Positions count characters.
class StringMethods {
 public:
  Expression ToUppercase() const;
  Expression ToLowercase() const;
  Expression Length() const;
  Expression Hash() const;
  /// Removes the spaces at both ends.
  Expression Strip() const;
  Expression Contains(const Expression& part) const;
  Expression StartsWith(const Expression& prefix) const;
  Expression EndsWith(const Expression& suffix) const;
  Expression Like(const Expression& pattern) const;
  /// Whether the regular expression matches anywhere.
  Expression Matches(const Expression& pattern) const;
  Expression ReplaceAll(const Expression& part, const Expression& replacement) const;
  /// `offset` counts from 0, or from the end if it is negative.
  Expression Slice(int32_t offset, std::optional<uint32_t> length = {}) const;
  /// Gives a field of a JSON object as text, or null.
  Expression JsonExtract(const std::string& field) const;
  /// Reads ISO text as a "datetime", "date" or "time".
  Expression Strptime(const std::string& kind = "datetime") const;

 private:
  friend Expression;
  explicit StringMethods(Expression text) : text_(std::move(text)) {}

  Expression text_;
};

class TimeMethods {
 public:
  Expression Year() const;
  Expression Quarter() const;
  Expression Month() const;
  /// The ISO week.
  Expression Week() const;
  Expression Day() const;
  /// Sunday is 0.
  Expression Weekday() const;
  Expression Hour() const;
  Expression Minute() const;
  Expression Second() const;
  /// These two include the whole seconds.
  Expression Millisecond() const;
  Expression Microsecond() const;
  /// Writes ISO 8601 text, or text in a format such as "%d/%m/%Y".
  Expression Strftime(const std::optional<std::string>& format = {}) const;
  /// `unit` is ms, s, m (minute), h, d, w, M (month) or y.
  Expression OffsetBy(int64_t count, const std::string& unit) const;
  /// Rounds down to the start of the `unit`, which is written as for OffsetBy.
  Expression Truncate(const std::string& unit) const;

 private:
  friend Expression;
  explicit TimeMethods(Expression time) : time_(std::move(time)) {}

  Expression time_;
};

/// One key of a sort. A string stands for the column of that name.
struct OrderBy {
  // NOLINTBEGIN(google-explicit-constructor)
  OrderBy(Expression by, bool is_descending = false, bool has_nulls_first = false)
      : key(std::move(by)), descending(is_descending), nulls_first(has_nulls_first) {}
  OrderBy(const std::string& column, bool is_descending = false, bool has_nulls_first = false)
      : OrderBy(Col(column), is_descending, has_nulls_first) {}
  OrderBy(const char* column, bool is_descending = false, bool has_nulls_first = false)
      : OrderBy(Col(column), is_descending, has_nulls_first) {}
  // NOLINTEND(google-explicit-constructor)

  Expression key;
  bool descending;
  bool nulls_first;
};

}  // namespace tammar
