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

/// Reduces a group's rows to states, the states to one, and that to a value. How the rows are split
/// must make no difference. Rows with a null argument and null states are skipped, and a group that
/// is left with none gives null. Threads share one object, and call it at the same time.
class UserAggregate {
 public:
  virtual ~UserAggregate() = default;

  /// A call's arguments are cast to these. If there are none, it takes any.
  virtual std::vector<ArrowType> argument_types() const = 0;
  virtual ArrowType state_type() const = 0;
  virtual ArrowType result_type() const { return state_type(); }

  /// The state of some rows of one group, at least one, given as an array for each argument.
  virtual ArrowScalar Update(const std::vector<ArrowValues>& arguments) const = 0;
  /// One state for several of one group.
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

  /// A call, as Aggregate gives for a built-in function.
  Expression operator()(const std::vector<Expression>& args, bool distinct = false) const;

 private:
  friend internal::Access;
  explicit AnyAggregate(internal::AggregateCode code);

  std::shared_ptr<const internal::AggregateCode> impl_;
};

}  // namespace tammar
