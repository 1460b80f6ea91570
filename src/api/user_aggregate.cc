#include "api/user_aggregate.h"

#include <arrow/array/array_base.h>
#include <arrow/array/builder_base.h>
#include <arrow/scalar.h>

#include <algorithm>

#include "api/access.h"
#include "core/arrow_status.h"
#include "core/ascii.h"
#include "expr/registry.h"
#include "ops/aggregate/aggregate.h"
#include "ops/window/functions.h"

namespace tammar {
namespace internal {

void CheckAggregateName(const std::string& name) {
  if (name.empty()) Fail(Fault::kQuery, "a function's name cannot be empty");
  const std::string lower = AsciiLower(name);
  static const NameSet kSyntax = {"grouping", "grouping_id", "unnest"};
  if (IsAggregateFunction(lower) || kSyntax.contains(lower) ||
      std::ranges::count(Registry::Get().names(), lower) > 0 || IsWindowFunction(lower)) {
    Fail(Fault::kQuery, "'", name, "' is a built-in function; give yours another name");
  }
}

AggregateCode Describe(const UserAggregate& aggregate, const std::string& name) {
  const auto import = [&](const ArrowType& type) {
    if (!type) Fail(Fault::kQuery, "a type of aggregate '", name, "' is a null pointer");
    return Type::FromArrow(type);
  };
  AggregateCode code{name, {}, import(aggregate.state_type()), import(aggregate.result_type())};
  for (const ArrowType& type : aggregate.argument_types()) {
    code.argument_types.push_back(import(type));
  }
  return code;
}

ArrowArrayPtr AggregateSteps::operator()(AggregateStep step, const AggregateCode::Arrays& arrays,
                                         const AggregateCode::Offsets& offsets) const {
  // The engine has one type for several of Arrow's, such as string and large_string.
  const std::vector<ArrowType> declared = step == AggregateStep::kUpdate
                                              ? aggregate->argument_types()
                                              : std::vector{aggregate->state_type()};
  AggregateCode::Arrays inputs = arrays;
  for (size_t i = 0; i < declared.size(); ++i) {
    if (!inputs[i]->type()->Equals(declared[i])) inputs[i] = ArrowCast(inputs[i], declared[i]);
  }
  const auto value_of = [&](uint32_t begin, uint32_t end) {
    if (step == AggregateStep::kFinalize) {
      return aggregate->Finalize(Unwrap(inputs[0]->GetScalar(begin)));
    }
    AggregateCode::Arrays group;
    for (const ArrowArrayPtr& input : inputs) group.push_back(input->Slice(begin, end - begin));
    return step == AggregateStep::kUpdate ? aggregate->Update(group) : aggregate->Merge(group[0]);
  };
  const auto builder = Unwrap(arrow::MakeBuilder(
      step == AggregateStep::kFinalize ? aggregate->result_type() : aggregate->state_type()));
  const std::string subject = Cat("aggregate '", name, "' gave a bad value");
  for (size_t group = 0; group + 1 < offsets.size(); ++group) {
    const ArrowScalar value = value_of(offsets[group], offsets[group + 1]);
    if (value) Check(value->Validate(), Fault::kData, subject);
    if (value) {
      Check(builder->AppendScalar(*value), Fault::kData, subject);
    } else {
      Check(builder->AppendNull(), Fault::kData, subject);
    }
  }
  return Unwrap(builder->Finish());
}

}  // namespace internal

namespace {

internal::AggregateCode CodeOf(std::shared_ptr<const UserAggregate> aggregate,
                               const std::string& name) {
  if (!aggregate) internal::Fail(Fault::kQuery, "aggregate '", name, "' is a null pointer");
  internal::AggregateCode code = internal::Describe(*aggregate, name);
  code.run = internal::AggregateSteps{std::move(aggregate), name};
  return code;
}

}  // namespace

AnyAggregate::AnyAggregate(std::shared_ptr<const UserAggregate> aggregate, const std::string& name)
    : AnyAggregate(CodeOf(std::move(aggregate), name)) {}

AnyAggregate::AnyAggregate(internal::AggregateCode code)
    : impl_(std::make_shared<internal::AggregateCode>(std::move(code))) {
  internal::CheckAggregateName(impl_->name);
}

Expression AnyAggregate::operator()(const std::vector<Expression>& args, bool distinct) const {
  return internal::Wrap(internal::AggregateRef(
      internal::CallOf(impl_, {impl_->name, internal::ToExprs(args), distinct})));
}

}  // namespace tammar
