// Finds a value among constants: IN over a list, and the range that it falls into.
#include "core/builder.h"
#include "core/comparable.h"
#include "core/hash.h"
#include "expr/registry.h"

namespace tammar::internal {
namespace {

// The constants of an IN list. A few are compared one by one, and more go into a hash table.
class ValueSet {
 public:
  /// `items` has no nulls.
  explicit ValueSet(VectorPtr items) : items_(std::move(items)) {
    constexpr size_t kMaxScanned = 4;
    if (items_->size() <= kMaxScanned) return;
    // A sparse table makes most misses one well-predicted step.
    slots_.resize(std::bit_ceil(items_->size() * 8));
    VisitLayout(items_->type().layout(), [&]<class T>() {
      for (size_t i = 0; i < items_->size(); ++i) slots_[SlotOf(items_->values<T>()[i])] = i + 1;
    });
  }

  void Contains(const Column& column, uint8_t* __restrict found) const {
    VisitLayout(items_->type().layout(), [&]<class T>() {
      const size_t size = column.size();
      const VectorPtr flat = column.Flat();
      const T* values = flat->values<T>();
      if (!slots_.empty()) {
        for (size_t i = 0; i < size; ++i) found[i] = slots_[SlotOf(values[i])] != 0;
        return;
      }
      std::memset(found, 0, size);
      for (const T item : std::span(items_->values<T>(), items_->size())) {
        for (size_t i = 0; i < size; ++i) found[i] |= SqlEqual(values[i], item);
      }
    });
  }

 private:
  // The slot that holds `value`, or the empty one in which it belongs.
  template <class T>
  size_t SlotOf(const T& value) const {
    const size_t mask = slots_.size() - 1;
    size_t slot = HashValue(value) >> 32 & mask;
    while (slots_[slot] != 0 && !SqlEqual(items_->values<T>()[slots_[slot] - 1], value)) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  VectorPtr items_;
  std::vector<uint32_t> slots_;  // An item's position plus 1.
};

NodePtr BindIn(const Nodes& args) {
  if (args.size() == 1) return ConstantNode(Value::Bool(false));
  const Nodes operands = ComparableOperands(args, true);
  if (operands.empty()) return nullptr;
  const NodePtr& value = operands[0];
  ColumnBuilder constants(value->type);
  Nodes tests = {nullptr};
  bool has_null = false;
  for (const NodePtr& item : std::span(operands).subspan(1)) {
    if (!item->is_constant()) {
      tests.push_back(CallNode("=", {value, item}));
    } else if (item->constant.IsValid(0)) {
      constants.Append(Column(item->constant.vector()));
    } else {
      has_null = true;
    }
  }
  tests[0] = KernelNode(TypeId::kBool, {value}, [set = ValueSet(constants.Finish())](Args columns) {
    auto out = MakeResult(TypeId::kBool, columns);
    set.Contains(columns[0], out->mutable_values<uint8_t>());
    return Column(std::move(out));
  });
  if (has_null) tests.push_back(ConstantNode(Value::Null(TypeId::kBool)));
  return CallNode("or", tests);
}

// Sets counts[i] to the number of `bounds` that are at most values[i]. The binary searches of all
// values advance together, a step at a time, so that the CPU overlaps their memory accesses. There
// must be at least one bound.
template <class T>
void CountAtMost(std::span<const T> bounds, std::span<const T> values, int32_t* counts) {
  std::fill_n(counts, values.size(), 0);
  for (size_t left = bounds.size(); left > 1; left -= left / 2) {
    const auto half = static_cast<int32_t>(left / 2);
    for (size_t row = 0; row < values.size(); ++row) {
      counts[row] += half * !SqlLess(values[row], bounds[counts[row] + half]);
    }
  }
  for (size_t row = 0; row < values.size(); ++row) {
    counts[row] += !SqlLess(values[row], bounds[counts[row]]);
  }
}

// _range_of(value, bound...) is how many of the bounds are at most the value. They are constants of
// its type, and ascend.
NodePtr BindRangeOf(const Nodes& args) {
  const Type& type = args[0]->type;
  if (NeedsComparableForm(type) || type.layout() == Layout::kArrow) return nullptr;
  ColumnBuilder constants(type);
  for (const NodePtr& bound : std::span(args).subspan(1)) {
    if (!bound->is_constant() || bound->type != type || !bound->constant.IsValid(0)) return nullptr;
    constants.Append(Column(bound->constant.vector()));
  }
  return KernelNode(TypeId::kInt32, {args[0]}, [bounds = constants.Finish()](Args columns) {
    auto out = MakeResult(TypeId::kInt32, columns);
    const VectorPtr values = columns[0].Flat();
    VisitLayout(bounds->type().layout(), [&]<class T>() {
      CountAtMost<T>({bounds->values<T>(), bounds->size()}, {values->values<T>(), values->size()},
                     out->mutable_values<int32_t>());
    });
    return Column(std::move(out));
  });
}

}  // namespace

void AddMembership(Registry& registry) {
  registry.Add("in", 1, Registry::kAnyCount, BindIn);
  registry.Declare("in", {.strictness = ScalarProperties::Strictness::kFirst});
  registry.Add("_range_of", 2, Registry::kAnyCount, BindRangeOf);
}

}  // namespace tammar::internal
