// Lists of evenly spaced integers.
#include "expr/functions/nested/families.h"

namespace tammar::internal {
namespace {

// `args` are the start, the stop and the step.
Column Series(Args args, bool includes_stop) {
  const VectorPtr nulls = MakeResult(TypeId::kBool, args);
  Lists lists{{}, {0}};
  for (size_t row = 0; row < nulls->size(); ++row) {
    const Int128 step = nulls->IsValid(row) ? args[2].At<int64_t>(row) : 0;
    const Int128 sign = step < 0 ? -1 : 1;
    const Int128 reach = sign * (Int128{args[1].At<int64_t>(row)} - args[0].At<int64_t>(row)) -
                         (includes_stop ? 0 : 1);
    const Int128 end =
        lists.offsets.back() + (step == 0 || reach < 0 ? 0 : reach / (sign * step) + 1);
    CheckItemCount(end);
    lists.offsets.push_back(static_cast<int32_t>(end));
  }
  auto items = Vector::Make(TypeId::kInt64, lists.offsets.back());
  for (size_t row = 0; row < nulls->size(); ++row) {
    uint64_t value = args[0].At<int64_t>(row);
    for (int32_t i = lists.offsets[row]; i < lists.offsets[row + 1]; ++i) {
      items->mutable_values<uint64_t>()[i] = value;
      value += args[2].At<int64_t>(row);
    }
  }
  lists.items = Column(std::move(items));
  return JoinLists(ListType(TypeId::kInt64), lists, args);
}

NodePtr BindSeries(Nodes args, bool includes_stop) {
  const Type number = TypeId::kInt64;
  if (!std::ranges::all_of(args, [&](const NodePtr& arg) { return Converts(*arg, number); }))
    return nullptr;
  if (args.size() == 1) args.insert(args.begin(), ConstantNode(Value::Integer(number, 0)));
  if (args.size() == 2) args.push_back(ConstantNode(Value::Integer(number, 1)));
  return KernelNode(
      ListType(number), CastAll(args, number),
      [=](Args columns) { return Series(columns, includes_stop); }, Effect::kMayFail);
}

}  // namespace

void AddSeries(Registry& registry) {
  registry.Add("range", 1, 3, [](const Nodes& args) { return BindSeries(args, false); });
  registry.Add("generate_series", 1, 3, [](const Nodes& args) { return BindSeries(args, true); });
}

}  // namespace tammar::internal
