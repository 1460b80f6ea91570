#include "expr/nested.h"

#include <arrow/array/array_nested.h>
#include <arrow/type_traits.h>

#include <numeric>
#include <ranges>
#include <unordered_map>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/ascii.h"
#include "core/members.h"
#include "expr/cast.h"
#include "expr/kernel.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

Column Composed(const Type& type, size_t size, Members members, Args nulls_from) {
  const auto vector = Vector::Compose(type, size, std::move(members));
  if (!nulls_from.empty()) vector->ShareValidity(MakeResult(TypeId::kBool, nulls_from));
  return Column(vector);
}

// Returns `values` with a null wherever `holder` has one.
Column UnderNullsOf(const Vector& holder, const Column& values) {
  const auto needs_null = [&](size_t row) { return !holder.IsValid(row) && values.IsValid(row); };
  if (holder.validity() == nullptr ||
      std::ranges::none_of(std::views::iota(size_t{0}, holder.size()), needs_null)) {
    return values;
  }
  return GatherOrNull(values, holder.size(), [&](size_t row) {
    return holder.IsValid(row) ? static_cast<int64_t>(row) : -1;
  });
}

Column JoinFixedSizeLists(const Type& type, int32_t length, const Lists& lists, Args nulls_from) {
  const size_t size = lists.offsets.size() - 1;
  CheckItemCount(Int128{size} * length);
  std::vector<uint32_t> positions(size * length, kNoItem);
  for (size_t row = 0; row < size; ++row) {
    const auto is_valid = [&](const Column& column) { return column.IsValid(row); };
    if (!std::ranges::all_of(nulls_from, is_valid)) continue;
    const int32_t actual = lists.offsets[row + 1] - lists.offsets[row];
    if (actual != length) {
      Fail(Fault::kData, "a list of ", actual, " items cannot become one of ", length);
    }
    const std::span own = std::span(positions).subspan(row * length, length);
    std::iota(own.begin(), own.end(), lists.offsets[row]);
  }
  return Composed(type, size, {{ItemsAt(lists.items, positions)}}, nulls_from);
}

void CountMembers(const arrow::DataType& type, size_t& count) {
  constexpr size_t kMaxMembers = 100'000;
  count += type.num_fields();
  if (count > kMaxMembers) Fail(Fault::kQuery, "a type has more than ", kMaxMembers, " members");
  for (const auto& field : type.fields()) CountMembers(*field->type(), count);
}

// A struct that holds one value twice doubles its type, so a short query could fill the memory.
Type OfBoundedSize(const std::shared_ptr<arrow::DataType>& type) {
  size_t count = 0;
  CountMembers(*type, count);
  return Type::FromArrow(type);
}

}  // namespace

std::optional<Type> ItemType(const Type& type) {
  if (!type.is(TypeId::kNested)) return std::nullopt;
  const auto nested = type.ToArrow();
  const auto* list = dynamic_cast<const arrow::BaseListType*>(nested.get());
  return list != nullptr ? std::optional(Type::FromArrow(list->value_type())) : std::nullopt;
}

std::optional<std::vector<Field>> StructFields(const Type& type) {
  const auto nested = type.ToArrow();
  if (nested->id() != arrow::Type::STRUCT) return std::nullopt;
  std::vector<Field> fields;
  for (const auto& field : nested->fields()) {
    fields.push_back({field->name(), Type::FromArrow(field->type())});
  }
  return fields;
}

bool IsMap(const Type& type) { return type.ToArrow()->id() == arrow::Type::MAP; }

bool IsRow(const Type& type) { return IsRow(*type.ToArrow()); }

std::vector<std::optional<size_t>> MatchFields(const Type& from, const Type& to) {
  const arrow::FieldVector have = from.ToArrow()->fields();
  const arrow::FieldVector want = to.ToArrow()->fields();
  std::vector<std::optional<size_t>> sources(want.size());
  if (IsRow(from) || IsRow(to)) {
    if (have.size() == want.size()) std::iota(sources.begin(), sources.end(), size_t{0});
    return sources;
  }
  std::vector<bool> is_taken(have.size());
  for (const bool is_exact : {true, false}) {
    const auto key = [&](const auto& field) {
      return is_exact ? field->name() : AsciiLower(field->name());
    };
    std::unordered_map<std::string, size_t> untaken;
    for (size_t i = 0; i < have.size(); ++i) {
      if (!is_taken[i]) untaken.emplace(key(have[i]), i);
    }
    for (size_t i = 0; i < want.size(); ++i) {
      const auto found = sources[i] ? untaken.end() : untaken.find(key(want[i]));
      if (found == untaken.end()) continue;
      sources[i] = found->second;
      is_taken[found->second] = true;
      untaken.erase(found);
    }
  }
  return sources;
}

Type ListType(const Type& item) { return Type::FromArrow(arrow::list(item.ToArrow())); }

Type ArrayType(const Type& item, int64_t size) {
  constexpr int64_t kMaxItems = 100'000;
  if (size < 1 || size > kMaxItems) {
    Fail(Fault::kQuery, "an array has from 1 to ", kMaxItems, " items, not ", size);
  }
  return Type::FromArrow(arrow::fixed_size_list(item.ToArrow(), static_cast<int32_t>(size)));
}

std::optional<int32_t> ArraySize(const Type& type) {
  const auto nested = type.ToArrow();
  const auto* array = dynamic_cast<const arrow::FixedSizeListType*>(nested.get());
  return array != nullptr ? std::optional(array->list_size()) : std::nullopt;
}

Type MapType(const Type& key, const Type& value) {
  return OfBoundedSize(arrow::map(key.ToArrow(), value.ToArrow()));
}

Type StructType(const std::vector<Field>& fields) {
  arrow::FieldVector members;
  for (const Field& field : fields)
    members.push_back(arrow::field(field.name, field.type.ToArrow()));
  return OfBoundedSize(arrow::struct_(members));
}

Type RowType(const std::vector<Type>& fields) {
  std::vector<Field> unnamed;
  for (const Type& type : fields) {
    unnamed.push_back({std::string(fields.size() == 1 ? kLoneRowField : ""), type});
  }
  return StructType(unnamed);
}

Lists SplitLists(const Column& column) {
  const VectorPtr flat = column.Flat();
  const Members* members = flat->members();
  if (members != nullptr && !members->offsets.empty()) {
    return {members->columns[0], members->offsets};
  }
  const ArrowArrayPtr array = flat->array();
  Lists lists{{}, std::vector<int32_t>(column.size() + 1)};
  const auto split = [&](const auto& source) {
    const int64_t first = column.size() == 0 ? 0 : source.value_offset(0);
    for (size_t row = 1; row <= column.size(); ++row) {
      lists.offsets[row] = source.value_offset(row) - first;
    }
    lists.items = ImportArray(source.values()->Slice(first, lists.offsets.back()));
  };
  if (array->type_id() == arrow::Type::FIXED_SIZE_LIST) {
    split(static_cast<const arrow::FixedSizeListArray&>(*array));
  } else {
    split(static_cast<const arrow::ListArray&>(*array));
  }
  return lists;
}

Column JoinLists(const Type& type, const Lists& lists, Args nulls_from) {
  if (const std::optional<int32_t> size = ArraySize(type)) {
    return JoinFixedSizeLists(type, *size, lists, nulls_from);
  }
  const int32_t first = lists.offsets.front();
  Members members{{lists.items.Slice(first, lists.offsets.back() - first)}, lists.offsets};
  for (int32_t& offset : members.offsets) offset -= first;
  return Composed(type, lists.offsets.size() - 1, std::move(members), nulls_from);
}

Column StructField(const Column& column, size_t index) {
  // Flattening would copy the other fields too.
  if (column.is_constant()) {
    return Column::Constant(StructField(Column(column.vector()), index).Flat(), column.size());
  }
  if (column.indices() && column.vector()->size() <= column.size()) {
    return StructField(Column(column.vector()), index).Select(column.indices());
  }
  const VectorPtr flat = column.Flat();
  if (const Members* members = flat->members()) return UnderNullsOf(*flat, members->columns[index]);
  const auto& structs = static_cast<const arrow::StructArray&>(*flat->array());
  // Arrow cannot lay the nulls of a struct over a union, which has no bitmap.
  if (const ArrowArrayPtr& field = structs.field(static_cast<int>(index));
      arrow::is_union(field->type_id())) {
    return UnderNullsOf(*flat, ImportArray(field));
  }
  return ImportArray(Unwrap(structs.GetFlattenedField(static_cast<int>(index))));
}

Column JoinStruct(const Type& type, Args fields, Args nulls_from) {
  const size_t size = (fields.empty() ? nulls_from : fields)[0].size();
  return Composed(type, size, {{fields.begin(), fields.end()}}, nulls_from);
}

std::optional<Type> CommonNestedType(const Type& a, const Type& b, TypeRule rule) {
  if (ItemType(a) && ItemType(b) && IsMap(a) == IsMap(b)) {
    const std::optional<Type> item = rule(*ItemType(a), *ItemType(b));
    if (!item) return std::nullopt;
    if (ArraySize(a) && ArraySize(a) == ArraySize(b)) {
      return Type::FromArrow(arrow::fixed_size_list(item->ToArrow(), *ArraySize(a)));
    }
    if (!IsMap(a)) return ListType(*item);
    const auto entry = item->ToArrow();
    return Type::FromArrow(arrow::map(entry->field(0)->type(), entry->field(1)->type()));
  }
  std::optional<std::vector<Field>> fields = StructFields(a);
  const std::optional<std::vector<Field>> others = StructFields(b);
  if (!fields || !others) return std::nullopt;
  const bool has_row = IsRow(a) || IsRow(b);
  if (has_row && fields->size() != others->size()) return std::nullopt;
  const std::vector<std::optional<size_t>> matches = MatchFields(a, b);
  for (size_t i = 0; i < others->size(); ++i) {
    const Field& other = (*others)[i];
    if (!matches[i]) {
      fields->push_back(other);
      continue;
    }
    Field& field = (*fields)[*matches[i]];
    const std::optional<Type> common = rule(field.type, other.type);
    if (!common) return std::nullopt;
    field = {IsRow(a) ? other.name : field.name, *common};
  }
  return StructType(*fields);
}

}  // namespace tammar::internal
