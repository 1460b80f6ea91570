// Aggregate functions that users write.
#pragma once

#include <concepts>

#include "tammar/expression.h"

namespace arrow {
struct Scalar;
}  // namespace arrow

namespace tammar {

namespace internal {
struct AggregateCode;
}  // namespace internal

using ArrowValues = std::shared_ptr<arrow::Array>;
using ArrowScalar = std::shared_ptr<arrow::Scalar>;

/// An aggregate function. Update reduces some rows of a group to a state, Merge combines states,
/// and Finalize turns the last state into the result. The result must not depend on how the rows
/// are split. Rows with a null argument and null states are skipped, and a group that has none left
/// gives null. Threads share one object, and call it at the same time.
class UserAggregate {
 public:
  virtual ~UserAggregate() = default;

  /// A call's arguments are cast to these. If there are none, it takes any.
  virtual std::vector<ArrowType> argument_types() const = 0;
  virtual ArrowType state_type() const = 0;
  virtual ArrowType result_type() const { return state_type(); }

  /// Returns the state of one or more rows of one group, which are given as an array for each
  /// argument.
  virtual ArrowScalar Update(const std::vector<ArrowValues>& arguments) const = 0;
  /// Combines several states of one group into one.
  virtual ArrowScalar Merge(const ArrowValues& states) const = 0;
  virtual ArrowScalar Finalize(const ArrowScalar& state) const { return state; }
};

/// A user's aggregate that expressions can call. Immutable.
class AnyAggregate {
 public:
  /// `name` is for plans and messages. Throws a query error if a built-in function has it.
  template <std::derived_from<UserAggregate> T>
  explicit AnyAggregate(T aggregate, const std::string& name = "custom")
      : AnyAggregate(std::make_shared<const T>(std::move(aggregate)), name) {}
  AnyAggregate(std::shared_ptr<const UserAggregate> aggregate, const std::string& name);

  /// Makes a call of this aggregate, as Aggregate does for a built-in function.
  Expression operator()(const std::vector<Expression>& args, bool distinct = false) const;

 private:
  friend internal::Access;
  explicit AnyAggregate(internal::AggregateCode code);

  std::shared_ptr<const internal::AggregateCode> impl_;
};

}  // namespace tammar
