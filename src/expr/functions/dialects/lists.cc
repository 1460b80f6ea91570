// The dialects' subscripts and sequences, and the lists that become columns.
#include "expr/functions/dialects/dialect.h"
#include "expr/functions/temporal.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

struct Indexing {
  int64_t first = 1;
  /// Whether -1 is the last item. Then 0 is always an error.
  bool counts_back = false;
  bool needs_item = false;
  bool needs_key = false;
};

NodePtr BindIndexed(const Indexing& how, const Nodes& args) {
  const Type& type = args[0]->type;
  if (IsMap(type) && how.needs_key) {
    return CheckedNode(CallNode("list_extract", args), CallNode("map_contains", args),
                       "the map has no such key");
  }
  if (IsMap(type) || StructFields(type) || type.is(TypeId::kNull)) {
    return CallNode("list_extract", args);
  }
  if (!IsList(type) || !Converts(*args[1], TypeId::kInt64)) return nullptr;
  const auto position = [how](int64_t size, int64_t index) -> int64_t {
    if (how.counts_back && index == 0) Fail(Fault::kData, "the indices of an array begin at 1");
    if (how.counts_back && index < 0 && index >= -size) return index;
    if (index >= how.first && index - how.first < size) return index - how.first + 1;
    if (how.needs_item) Fail(Fault::kData, "an array of ", size, " items has no index ", index);
    return 0;
  };
  const Nodes operands = CastAll({CallNode("len", {args[0]}), args[1]}, TypeId::kInt64);
  return CallNode("list_extract", {args[0], RowNode(TypeId::kInt64, operands, position, kMayFail)});
}

// sequence counts down by default if it must, and its step has to lead to the end.
NodePtr SequenceStep(const Nodes& args, bool is_time) {
  const NodePtr is_rising = CallNode("<=", {args[0], args[1]});
  const auto unit = [&](int64_t count) {
    const NodePtr number = ConstantNode(Value::Integer(TypeId::kInt32, count));
    return is_time ? CallNode("to_days", {number}) : number;
  };
  if (args.size() == 2) return CallNode("case", {is_rising, unit(1), unit(-1)});
  const NodePtr reaches_end = CallNode("=", {is_rising, CallNode(">", {args[2], unit(0)})});
  NodePtr step =
      CheckedNode(args[2], CallNode("or", {reaches_end, CallNode("=", {args[0], args[1]})}),
                  "the step of a sequence leads away from its end");
  if (!is_time) return step;
  // These engines multiply the step, while generate_series adds it again and again.
  const NodePtr is_same =
      RowNode(TypeId::kBool, {CastNode(step, TypeId::kInterval), CallNode("day", {args[0]})},
              [](Interval it, int64_t day) {
                return it.months == 0 || (day <= 28 && it.days == 0 && it.nanos == 0);
              });
  return CheckedNode(
      step, is_same,
      "a sequence of months from the end of a month is not supported in this dialect");
}

NodePtr BindSeries(SqlDialect dialect, const Nodes& args) {
  std::optional<Type> type = CommonType(args[0]->type, args[1]->type);
  if (dialect == SqlDialect::kPostgres) type = UnifiedType({args[0], args[1]});
  if (!type) return nullptr;
  const bool is_date = type->is(TypeId::kDate);
  const bool is_time = is_date || type->is(TypeId::kTimestamp);
  if (!is_time && !type->is_integer()) return nullptr;
  Nodes bounds = CastAll({args[0], args[1]}, is_date ? TypeId::kTimestamp : *type);
  std::ranges::transform(bounds, bounds.begin(), InSessionZone);
  if (args.size() == 3) bounds.push_back(args[2]);
  if (dialect != SqlDialect::kPostgres) {
    NodePtr step = SequenceStep(bounds, is_time);
    if (is_date) {
      const NodePtr is_whole_days = RowNode(TypeId::kBool, {CastNode(step, TypeId::kInterval)},
                                            [](Interval it) { return it.nanos == 0; });
      step = CheckedNode(step, is_whole_days, "the step between dates must be in days or months");
    }
    bounds = {bounds[0], bounds[1], step};
  }
  if (is_date && dialect == SqlDialect::kPostgres) type = InstantType();
  if (!is_time && dialect == SqlDialect::kTrino) type = TypeId::kInt64;
  return CastNode(CallNode("generate_series", bounds), ListType(*type));
}

// One of the `width` lists into which a list or a map is spread: a map's keys and values, the
// fields of a list's structs, or else the list itself.
NodePtr BindColumn(const Nodes& args) {
  const Type& type = args[0]->type;
  if (!IsIntegerConstant(*args[1]) || !IsIntegerConstant(*args[2]) || !ItemType(type))
    return nullptr;
  const auto index = static_cast<size_t>(args[1]->value().integer());
  const auto width = static_cast<size_t>(args[2]->value().integer());
  const auto fields = StructFields(*ItemType(type));
  const size_t count = fields ? fields->size() : 1;
  if (width != count || index >= count) {
    Fail(Fault::kQuery, "the rows of a ", type, " need ", count, " names for their columns");
  }
  if (!fields) return args[0];
  const Type result = ListType((*fields)[index].type);
  return KernelNode(result, {args[0]}, [=](Args columns) {
    const Column lists(columns[0].Flat());
    Lists split = SplitLists(lists);
    split.items = StructField(split.items, index);
    return JoinLists(result, split, {&lists, 1});
  });
}

}  // namespace

void AddDialectLists(Registry& registry) {
  for (const auto& [name, how] :
       {std::pair{"spark_subscript", Indexing{.first = 0, .needs_item = true}},
        {"spark_get", {.first = 0}},
        {"spark_element", {.counts_back = true, .needs_item = true}},
        {"postgres_subscript", {}},
        {"trino_subscript", {.needs_item = true, .needs_key = true}},
        {"dialect_element", {.counts_back = true}}}) {
    registry.Add(name, 2, 2, [how = how](const Nodes& args) { return BindIndexed(how, args); });
  }
  AddForDialects(registry, "series", 2, 3, BindSeries);
  registry.Add("dialect_column", 3, 3, BindColumn);
  registry.Add("dialect_list", 1, 1, [](const Nodes& args) {
    return IsList(args[0]->type) || args[0]->type.is(TypeId::kNull) ? args[0] : nullptr;
  });
  registry.Add("dialect_size", 1, 1, [](const Nodes& args) -> NodePtr {
    if (!ItemType(args[0]->type) && !args[0]->type.is(TypeId::kNull)) return nullptr;
    return CastNode(CallNode(IsMap(args[0]->type) ? "cardinality" : "len", args), TypeId::kInt64);
  });
  // PostgreSQL's arrays of arrays are matrices, whose functions go over all items.
  registry.Add("postgres_array", 1, 1, [](const Nodes& args) {
    const Type& type = args[0]->type;
    return type.is(TypeId::kNull) || (IsList(type) && !IsList(*ItemType(type))) ? args[0] : nullptr;
  });
}

}  // namespace tammar::internal
