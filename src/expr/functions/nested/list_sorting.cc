// Functions that sort the items of lists.
#include "core/ascii.h"
#include "core/comparable.h"
#include "expr/functions/nested/families.h"

namespace tammar::internal {
namespace {

struct ListSortOptions {
  bool descends = false;
  bool nulls_first = false;
  bool is_distinct = false;  ///< Drops nulls too.
};

// Appends the positions of the items from `begin` to `end`. The sort is stable.
template <class T>
void AppendSorted(const Vector& keys, int64_t begin, int64_t end, ListSortOptions options,
                  Positions& positions) {
  const auto append = [&](bool valid) {
    for (int64_t i = begin; i < end; ++i) {
      if (keys.IsValid(i) == valid) positions.push_back(i);
    }
  };
  const bool has_nulls = keys.validity() != nullptr && !options.is_distinct;
  if (has_nulls && options.nulls_first) append(false);
  const auto first = std::ssize(positions);
  append(true);
  const T* values = keys.values<T>();
  const auto same = [=](uint32_t a, uint32_t b) { return SqlEqual(values[a], values[b]); };
  std::sort(positions.begin() + first, positions.end(), [=](uint32_t a, uint32_t b) {
    return same(a, b) ? a < b : SqlLess(values[a], values[b]) != options.descends;
  });
  if (options.is_distinct) {
    positions.erase(std::unique(positions.begin() + first, positions.end(), same), positions.end());
  }
  if (has_nulls && !options.nulls_first) append(false);
}

// Returns the sorted items, or with `grades` their original positions, counted from 1.
Column SortLists(Args args, ListSortOptions options, bool grades) {
  const ListReader lists(args[0]);
  const VectorPtr keys = ComparableForm(lists.items()).Flat();
  Column items = lists.items();
  if (grades) {
    auto indices = Vector::Nulls(TypeId::kInt64, items.size());
    for (size_t row = 0; row < args[0].size(); ++row) {
      for (int64_t i = lists.begin(row); i < lists.end(row); ++i) {
        indices->mutable_values<int64_t>()[i] = i - lists.begin(row) + 1;
        indices->mutable_validity()[i] = 1;
      }
    }
    items = Column(std::move(indices));
  }
  const auto append =
      VisitLayout(keys->type().layout(), []<class T>() { return &AppendSorted<T>; });
  return GatherLists(items, args[0].size(), args, [&](size_t row, Positions& positions) {
    append(*keys, lists.begin(row), lists.end(row), options, positions);
  });
}

NodePtr SortNode(const NodePtr& list, ListSortOptions options, bool grades = false) {
  return KernelNode(ListType(grades ? TypeId::kInt64 : *ItemType(list->type)), {list},
                    [=](Args args) { return SortLists(args, options, grades); });
}

// Whether the argument at `index` says `chosen` rather than `usual`.
bool ChoosesOption(const Nodes& args, size_t index, std::string_view usual,
                   std::string_view chosen) {
  if (index >= args.size()) return false;
  std::string word = AsciiLower(ConstantText(args[index], "the order of a list"));
  std::ranges::replace(word, '_', ' ');
  if (word == "ascending" || word == "descending") word.resize(word.find("ending"));
  if (word != usual && word != chosen) {
    Fail(Fault::kQuery, "a list is sorted '", usual, "' or '", chosen, "', not '", word, '\'');
  }
  return word == chosen;
}

Overload Sorting(bool is_reverse, bool grades) {
  const Type of_null = grades ? ListType(TypeId::kInt64) : TypeId::kNull;
  const auto bind = [=](const Nodes& args) {
    if (std::ranges::any_of(args, IsNullType)) return NullNode(of_null);
    const ListSortOptions options = {
        is_reverse || ChoosesOption(args, 1, "asc", "desc"),
        ChoosesOption(args, is_reverse ? 1 : 2, "nulls last", "nulls first")};
    return SortNode(args[0], options, grades);
  };
  return OfList(bind, of_null);
}

}  // namespace

void AddListSorting(Registry& registry) {
  registry.Add("list_sort array_sort", 1, 3, Sorting(false, false));
  registry.Add("list_reverse_sort array_reverse_sort", 1, 2, Sorting(true, false));
  registry.Add("list_grade_up array_grade_up grade_up", 1, 3, Sorting(false, true));
  registry.Add("list_distinct array_distinct", 1, 1,
               OfList([](const Nodes& args) { return SortNode(args[0], {.is_distinct = true}); }));
}

}  // namespace tammar::internal
