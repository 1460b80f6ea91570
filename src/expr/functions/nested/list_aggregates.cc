// Any aggregate function over the items of each list.
#include "core/ascii.h"
#include "expr/functions/nested/families.h"
#include "expr/group_aggregator.h"
#include "expr/item_set.h"

namespace tammar::internal {
namespace {

constexpr const char* kItemColumn = "item";

// A literal cannot be nested, so such a constant goes by way of its text.
ExprPtr AsConstantExpr(const NodePtr& node) {
  if (!node->is_constant()) {
    Fail(Fault::kQuery, "the further arguments of a list's aggregate must be constants");
  }
  if (!node->type.is(TypeId::kNested)) return Literal(node->value());
  return CastTo(Literal(CastNode(node, TypeId::kString)->value()), node->type);
}

// Items have an order, unlike the rows of a group, so the first of the most frequent wins.
Column ModeOfItems(Args args) {
  const ListReader lists(args[0]);
  ItemSet set(lists.items());
  std::vector<uint32_t> counts;
  return GatherOrNull(lists.items(), args[0].size(), [&](size_t row) -> int64_t {
    const int64_t begin = lists.begin(row);
    set.Load(begin, lists.end(row));
    counts.assign(lists.size(row), 0);
    for (int64_t i = begin; i < lists.end(row); ++i) {
      if (lists.items().IsValid(i)) ++counts[set.Find(set.keys(), i) - begin];
    }
    return counts.empty() ? -1 : begin + (std::ranges::max_element(counts) - counts.begin());
  });
}

NodePtr AggregateNode(const std::string& function, const NodePtr& list,
                      std::span<const NodePtr> constants) {
  const Type item = *ItemType(list->type);
  if (function == "mode" && constants.empty()) return KernelNode(item, {list}, ModeOfItems);
  if (group_aggregator == nullptr) Fail(Fault::kQuery, "this program has no aggregate functions");
  AggregateCall call{function, {ColumnRef(kItemColumn)}};
  for (const NodePtr& constant : constants) call.args.push_back(AsConstantExpr(constant));
  const SchemaPtr schema = MakeSchema({{kItemColumn, item}});
  const Batch no_items{schema, {Column(Vector::Nulls(item, 0))}, 0};
  const auto kernel = [=](Args args) {
    const Lists lists = ListReader(args[0]).Packed();
    const Batch items{schema, {lists.items}, lists.items.size()};
    const Column results = group_aggregator(call, items, *ParentRowsOf(lists), args[0].size());
    return GatherOrNull(results, results.size(), [&](size_t row) {
      return args[0].IsValid(row) ? static_cast<int64_t>(row) : -1;
    });
  };
  return KernelNode(group_aggregator(call, no_items, {}, 0).type(), {list}, kernel,
                    Effect::kMayFail);
}

NodePtr BindListAggregate(const Nodes& args) {
  const std::string function = AsciiLower(ConstantText(args[1], "the name of an aggregate"));
  return AggregateNode(function, args[0], std::span(args).subspan(2));
}

}  // namespace

void AddListAggregates(Registry& registry) {
  registry.Add("list_aggregate list_aggr array_aggregate array_aggr aggregate", 2,
               Registry::kAnyCount, OfList(BindListAggregate));
  for (const char* function : {"any_value",   "approx_count_distinct",
                               "avg",         "bit_and",
                               "bit_or",      "bit_xor",
                               "bool_and",    "bool_or",
                               "count",       "entropy",
                               "first",       "histogram",
                               "kurtosis",    "kurtosis_pop",
                               "last",        "mad",
                               "max",         "median",
                               "min",         "mode",
                               "product",     "sem",
                               "skewness",    "stddev_pop",
                               "stddev_samp", "string_agg",
                               "sum",         "var_pop",
                               "var_samp"}) {
    registry.Add(Cat("list_", function), 1, 1,
                 OfList([=](const Nodes& args) { return AggregateNode(function, args[0], {}); }));
  }
  registry.Add("array_to_string_comma_default", 1, 2, [](const Nodes& args) {
    const NodePtr separator = args.size() == 2 ? args[1] : ConstantNode(Value::String(","));
    return CallNode("array_to_string", {args[0], separator});
  });
}

}  // namespace tammar::internal
