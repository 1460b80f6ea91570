// Functions that take a lambda. Each evaluates its body on the items of many lists at once.
#include "core/builder.h"
#include "core/interrupt.h"
#include "expr/functions/nested/families.h"
#include "expr/lambda.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

// Flattens captured columns whose vectors are longer than they are. An expression of one captured
// column is computed once for each row, rather than for each item, only if that column's vector is
// much shorter than the items.
std::vector<Column> Compacted(Args captured) {
  std::vector<Column> columns;
  for (const Column& column : captured) {
    const bool is_sparse = column.vector()->size() > column.size() && !column.is_dictionary();
    columns.push_back(is_sparse ? WithoutIndices(column) : column);
  }
  return columns;
}

// The items of the lists in `args[0]`, and what a lambda makes of each.
struct MappedItems {
  Lists lists;
  Column results;
};

MappedItems MapItems(const BoundLambda& lambda, Args args) {
  Lists lists = ListReader(args[0]).Packed();
  const IndicesPtr parent_rows = ParentRowsOf(lists);
  std::vector<Column> values = {lists.items};
  if (lambda.parameters() > 1) {
    auto indices = Vector::Make(TypeId::kInt64, parent_rows->size());
    for (size_t i = 0; i < parent_rows->size(); ++i) {
      indices->mutable_values<int64_t>()[i] = i + 1 - lists.offsets[(*parent_rows)[i]];
    }
    values.emplace_back(std::move(indices));
  }
  return {std::move(lists), lambda.Evaluate(values, Compacted(args.subspan(1)), parent_rows)};
}

void CheckParameters(const UnboundLambda& lambda, size_t least, std::string_view usage) {
  if (lambda.parameters < least || lambda.parameters > least + 1) {
    Fail(Fault::kQuery, "the parameters of this lambda must be ", usage,
         ", and perhaps the item's index");
  }
}

// Returns the type of the items for a function of a list and a lambda, or nullopt if the call has
// another form.
std::optional<Type> ItemFor(const Nodes& args, const UnboundLambda& lambda) {
  return lambda.position == 1 ? ItemOrNull(args[0]->type) : std::nullopt;
}

std::optional<BoundLambda> OverItems(const Nodes& args, const UnboundLambda& lambda) {
  const std::optional<Type> item = args.size() == 1 ? ItemFor(args, lambda) : std::nullopt;
  if (!item) return std::nullopt;
  CheckParameters(lambda, 1, "an item");
  return lambda.bind(std::array<Type, 2>{*item, TypeId::kInt64});
}

NodePtr BindTransform(const Nodes& args, const UnboundLambda& unbound) {
  const std::optional<BoundLambda> lambda = OverItems(args, unbound);
  if (!lambda) return nullptr;
  if (IsNullType(args[0])) return NullNode();
  const Type type = ListType(lambda->type());
  return lambda->Call(type, args, [=](Args columns) {
    MappedItems mapped = MapItems(*lambda, columns);
    return JoinLists(type, {mapped.results, std::move(mapped.lists.offsets)}, columns.first(1));
  });
}

NodePtr BindFilter(const Nodes& args, const UnboundLambda& unbound) {
  const std::optional<BoundLambda> lambda = OverItems(args, unbound);
  if (!lambda) return nullptr;
  if (IsNullType(args[0])) return NullNode();
  const BoundLambda test = lambda->WithResultType(TypeId::kBool);
  return test.Call(ListType(*ItemType(args[0]->type)), args, [=](Args columns) {
    const MappedItems mapped = MapItems(test, columns);
    const VectorPtr truth = TruthOf(mapped.results);
    const std::vector<int32_t>& offsets = mapped.lists.offsets;
    return GatherLists(mapped.lists.items, columns[0].size(), columns.first(1),
                       [&](size_t row, Positions& positions) {
                         for (int32_t i = offsets[row]; i < offsets[row + 1]; ++i) {
                           if (truth->values<uint8_t>()[i] != 0) positions.push_back(i);
                         }
                       });
  });
}

// A result may keep its arguments alive, and a chain of those would hold every step's.
Column OwnCopy(const Column& column) {
  ColumnBuilder copy(column.type());
  copy.Append(column);
  return Column(copy.Finish());
}

// Reduces all lists together: step k evaluates the lambda once, on the k-th item of every list that
// has one. A list that has ended leaves its total as a subset of the result.
Column Reduce(const BoundLambda& lambda, Args args, bool has_initial) {
  const ListReader lists(args[0]);
  const std::vector<Column> captured = Compacted(args.subspan(has_initial ? 2 : 1));
  Positions rows;
  Positions nulls;
  for (uint32_t row = 0; row < args[0].size(); ++row) {
    if (args[0].IsValid(row)) {
      rows.push_back(row);
    } else {
      nulls.push_back(row);
    }
  }
  const auto items_at = [&](int64_t step) {
    const auto positions = Indices::Make(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      if (step >= lists.size(rows[i])) {
        Fail(Fault::kData, "an empty list cannot be reduced without an initial value");
      }
      positions->data()[i] = lists.begin(rows[i]) + step;
    }
    return lists.items().Select(positions);
  };
  std::vector<ResultSubset> subsets = {
      {Indices::Copy(nulls), Column::Nulls(lambda.type(), nulls.size())}};
  Column totals =
      has_initial ? args[1].Select(Indices::Copy(rows)) : Cast(items_at(0), lambda.type());
  for (int64_t step = has_initial ? 0 : 1;; ++step) {
    InterruptScope::Check();
    Positions ended;
    Positions open;
    for (uint32_t i = 0; i < rows.size(); ++i) {
      if (step < lists.size(rows[i])) {
        open.push_back(i);
      } else {
        ended.push_back(i);
      }
    }
    IndicesPtr parent_rows = Indices::Copy(rows);
    if (!ended.empty()) {
      subsets.push_back({parent_rows->Take(ended), OwnCopy(totals.Select(Indices::Copy(ended)))});
      totals = totals.Select(Indices::Copy(open));
      parent_rows = parent_rows->Take(open);
      rows.assign(parent_rows->begin(), parent_rows->end());
    }
    if (rows.empty()) return Assemble(lambda.type(), args[0].size(), subsets);
    const Column index = Value::Integer(TypeId::kInt64, step + 1).Repeat(rows.size());
    totals =
        OwnCopy(lambda.Evaluate(std::array{totals, items_at(step), index}, captured, parent_rows));
  }
}

// The total has the type that holds both its first value and what one step makes of that.
NodePtr BindReduce(const Nodes& args, const UnboundLambda& unbound) {
  const std::optional<Type> item = args.size() <= 2 ? ItemFor(args, unbound) : std::nullopt;
  if (!item) return nullptr;
  CheckParameters(unbound, 2, "the total, an item");
  const bool has_initial = args.size() == 2;
  std::array<Type, 3> types = {has_initial ? args[1]->type : *item, *item, TypeId::kInt64};
  BoundLambda lambda = unbound.bind(types);
  if (IsNullType(args[0])) return NullNode();
  const std::optional<Type> total = CommonType(types[0], lambda.type());
  if (!total) {
    Fail(Fault::kQuery, "the lambda of list_reduce gives ", lambda.type(), ", but its total is ",
         types[0]);
  }
  if (*total != types[0]) {
    types[0] = *total;
    lambda = unbound.bind(types);
  }
  lambda = lambda.WithResultType(*total);
  Nodes operands = {args[0]};
  if (has_initial) operands.push_back(CastNode(args[1], *total));
  return lambda.Call(
      *total, operands, [=](Args columns) { return Reduce(lambda, columns, has_initial); },
      Effect::kMayFail);
}

NodePtr BindInvoke(const Nodes& args, const UnboundLambda& unbound) {
  if (unbound.position != 0 || unbound.parameters != args.size() || args.empty()) return nullptr;
  std::vector<Type> types;
  for (const NodePtr& arg : args) types.push_back(arg->type);
  const BoundLambda lambda = unbound.bind(types);
  return lambda.Call(lambda.type(), args, [=](Args columns) {
    return lambda.Evaluate(columns, columns.subspan(lambda.parameters()),
                           Indices::Sequence(0, columns[0].size()));
  });
}

}  // namespace

void AddLambdas(Registry& registry) {
  registry.AddHigherOrder("list_transform list_apply array_transform array_apply apply",
                          BindTransform);
  registry.AddHigherOrder("list_filter array_filter filter", BindFilter);
  registry.AddHigherOrder("list_reduce array_reduce reduce", BindReduce);
  registry.AddHigherOrder("invoke", BindInvoke);
}

}  // namespace tammar::internal
