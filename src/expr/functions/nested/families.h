// The families of functions over nested types, and what they share.
#pragma once

#include "expr/list_access.h"
#include "expr/registry.h"

namespace tammar::internal {

using Positions = std::vector<uint32_t>;

inline void AppendRange(int64_t begin, int64_t end, Positions& positions) {
  for (int64_t i = begin; i < end; ++i) positions.push_back(i);
}

inline bool IsNullType(const NodePtr& node) { return node->type.is(TypeId::kNull); }
inline NodePtr NullNode(const Type& type = TypeId::kNull) {
  return ConstantNode(Value::Null(type));
}
inline NodePtr BigIntNode(int64_t value) {
  return ConstantNode(Value::Integer(TypeId::kInt64, value));
}

/// The items of a list or an array. A bare NULL counts as a list of nulls.
inline std::optional<Type> ItemOrNull(const Type& type) {
  if (type.is(TypeId::kNull)) return type;
  return IsList(type) ? ItemType(type) : std::nullopt;
}

/// `node` if it is a list or an array, a null list for a bare NULL, and otherwise a null pointer.
inline NodePtr AsList(const NodePtr& node) {
  if (IsNullType(node)) return NullNode(ListType(TypeId::kNull));
  return IsList(node->type) ? node : nullptr;
}

/// Restricts `bind` to a first argument that is a list or an array. A bare NULL there gives a null
/// of `type`.
inline Overload OfList(Overload bind, const Type& type = TypeId::kNull) {
  return [bind = std::move(bind), type](const Nodes& args) {
    if (IsNullType(args[0])) return NullNode(type);
    return IsList(args[0]->type) ? bind(args) : nullptr;
  };
}

/// Calls `function(row)` for each row that is null in none of `nulls_from`.
template <class Function>
Column MapLists(const Type& type, Args nulls_from, Function function) {
  auto out = MakeResult(type, nulls_from);
  for (size_t row = 0; row < out->size(); ++row) {
    StoreRow(*out, row, out->IsValid(row) ? function(row) : decltype(function(row)){});
  }
  return Column(std::move(out));
}

// Each of these registers the functions of one file in this folder.
void AddLambdas(Registry& registry);
void AddListAggregates(Registry& registry);
void AddListMaking(Registry& registry);
void AddListSelection(Registry& registry);
void AddListReading(Registry& registry);
void AddListSets(Registry& registry);
void AddListSorting(Registry& registry);
void AddMaps(Registry& registry);
void AddSeries(Registry& registry);
void AddStructs(Registry& registry);
void AddUnions(Registry& registry);
void AddVectors(Registry& registry);

}  // namespace tammar::internal
