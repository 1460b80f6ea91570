// The steps of a stream that call a user's function.
#include <algorithm>

#include "api/access.h"
#include "api/column_names.h"
#include "api/session.h"
#include "ops/user/rebatcher.h"
#include "plan/order.h"
#include "plan/rewrite.h"
#include "plan/whole_files.h"

namespace tammar::internal {
namespace {

Batching BatchingOf(const FunctionOptions& options, const Plan& input) {
  if (!options.batch_rows) {
    return {HasWholeFiles(input) ? Batching::Kind::kWorkItems : Batching::Kind::kGathered};
  }
  if (*options.batch_rows < 1 || *options.batch_rows > INT32_MAX) {
    Fail(Fault::kQuery, "batch_rows must be from 1 to ", INT32_MAX, ", not ", *options.batch_rows);
  }
  return {Batching::Kind::kExact, static_cast<size_t>(*options.batch_rows)};
}

// Puts `node` above `input`. The caller has already set its `required` columns and its spec.
PlanPtr FunctionPlan(UserNode node, const PlanPtr& input, const FunctionOptions& options,
                     const Session& session) {
  const Batching batching = BatchingOf(options, *input);
  const bool takes_files = batching.kind == Batching::Kind::kWorkItems;
  if (options.tag) {
    // A tag needs an actor of its own, which could get the rows of several files at once.
    if (takes_files) Fail(Fault::kQuery, "a function that takes whole files cannot have a tag");
    session.TotalChannels({1, options.tag}, NodeType::kExec);  // This throws for an unknown tag.
    node.tag = *options.tag;
  }
  node.foldable = takes_files || (options.foldable && !options.tag);
  node.batch_rows = batching.rows;
  return MakePlan(std::move(node), {input});
}

}  // namespace

}  // namespace tammar::internal

namespace tammar {

DataStream DataStream::WithFunctionColumns(const std::vector<ColumnFunction>& functions,
                                           const Names& required,
                                           const FunctionOptions& options) const {
  Names added;
  for (const ColumnFunction& function : functions) added.push_back(function.column);
  const std::vector<internal::NamedExpr> in_place =
      internal::Overlay(*impl_, internal::ColumnRefs(added));
  const Names inputs = internal::RequiredOrAll(*impl_, required);
  // Each function gets a node of its own, so that it can be pruned with its column. That is not
  // possible if one replaces a column that they read, since the later ones would see the new
  // values.
  const bool are_apart = std::ranges::find_first_of(added, inputs) == added.end();
  internal::PlanPtr plan = impl_;
  for (auto first = functions.begin(); first != functions.end();) {
    const std::vector<ColumnFunction> own(first, are_apart ? first + 1 : functions.end());
    first += std::ssize(own);
    internal::UserNode node{.required = inputs, .appends = true};
    Names codes;
    for (const ColumnFunction& function : own) {
      node.outputs.push_back({function.column, internal::TypeId::kUnknown});
      codes.push_back(internal::FunctionCode(function.name));
    }
    node.name = internal::JoinText(codes, " or ");
    node.spec = internal::ColumnFunctionsSpec(internal::JoinText(codes), own, inputs,
                                              internal::BatchingOf(options, *plan));
    plan = internal::FunctionPlan(std::move(node), plan, options, *session_);
  }
  return With(internal::Projected(plan, in_place));
}

DataStream DataStream::Transform(const TableFunction& function, const NewSchema& new_schema,
                                 const Names& required, const FunctionOptions& options) const {
  internal::UserNode node = internal::TransformNode(
      internal::FunctionCode(function.name),
      internal::TableFunctionSpecs(function, internal::BatchingOf(options, *impl_)), new_schema,
      internal::RequiredOrAll(*impl_, required));
  node.keeps_order = has_order();
  return With(internal::FunctionPlan(std::move(node), impl_, options, *session_));
}

}  // namespace tammar
