#include "ops/aggregate/lists.h"

#include <arrow/type.h>

#include <numeric>

#include "expr/nested.h"
#include "ops/aggregate/group_table.h"

namespace tammar::internal {
namespace {

class RowCollector final : public Accumulator {
 public:
  RowCollector(std::span<const Type> types, size_t distinct_columns, bool counts, bool collide)
      : distinct_columns_(distinct_columns), counts_(counts) {
    for (const Type& type : types) columns_.emplace_back(type);
    if (distinct_columns == 0) return;
    std::vector<Type> keys(types.begin(), types.begin() + static_cast<ptrdiff_t>(distinct_columns));
    keys.emplace_back(TypeId::kInt32);
    distinct_.emplace(keys, collide);
  }

  void Resize(size_t groups) override { groups_ = std::max(groups_, groups); }

  void Update(std::span<const Column> args, const Assignment& rows) override {
    ListEnd(owners_.size() + rows.ids.size());
    const Column owners(
        Vector::Borrow(TypeId::kInt32, rows.ids.size(), rows.ids.data(), nullptr, nullptr));
    if (distinct_) {
      std::vector<Column> keys(args.begin(),
                               args.begin() + static_cast<ptrdiff_t>(distinct_columns_));
      keys.push_back(owners);
      const uint32_t* kept_rows = distinct_->Assign(keys);
      if (counts_) Count(args.back(), kept_rows);
    }
    const auto append = [&](ColumnBuilder& to, const Column& column) {
      distinct_ ? to.Append(column, distinct_->fresh_rows()) : to.Append(column);
    };
    append(owners_, owners);
    for (size_t i = 0; i < columns_.size(); ++i) append(columns_[i], args[i]);
  }

  void Merge(std::span<const Column> state, const Assignment& rows) override {
    std::vector<Column> values;
    ListParts lists;
    for (const Column& column : state) {
      lists = ListParts::Of(column);
      values.push_back(lists.values);
    }
    const IndicesPtr ids = Indices::Copy(rows.ids)->Take(*lists.Owners());
    Update(values, Assignment(*ids, rows.groups, false));
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    if (finished_.empty()) SortByGroup();
    const uint32_t begin = starts_[first];
    ListParts lists;
    for (size_t i = 0; i <= count; ++i) lists.offsets.push_back(starts_[first + i] - begin);
    for (const VectorPtr& column : finished_) {
      lists.values = Column(Gather(column, order_.data() + begin, lists.offsets.back()));
      out.push_back(lists.ToColumn());
    }
  }

  size_t bytes() const override {
    // Each distinct row takes about two slots of the index.
    size_t bytes = owners_.bytes() + (distinct_ ? distinct_->key_bytes() + 16 * owners_.size() : 0);
    bytes += totals_.bytes();
    for (const ColumnBuilder& column : columns_) bytes += column.bytes();
    return bytes;
  }

 private:
  void Count(const Column& counts, const uint32_t* kept_rows) {
    totals_.Resize(distinct_->size());
    for (size_t row = 0; row < counts.size(); ++row)
      totals_[kept_rows[row]] += counts.At<int64_t>(row);
  }

  void SortByGroup() {
    distinct_.reset();
    const std::span owners(owners_.values<uint32_t>(), owners_.size());
    // Shifted by one, so that filling a group leaves the start of the next behind.
    starts_.assign(groups_ + 2, 0);
    for (const uint32_t group : owners) ++starts_[group + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    order_.resize(owners.size());
    for (uint32_t row = 0; row < owners.size(); ++row) order_[starts_[owners[row] + 1]++] = row;
    for (ColumnBuilder& column : columns_) finished_.push_back(column.Finish());
    if (!counts_) return;
    const auto total_of = [this](size_t row) { return totals_[row]; };
    finished_.push_back(GenerateColumn<int64_t>(TypeId::kInt64, totals_.size(), total_of).vector());
  }

  size_t distinct_columns_;
  bool counts_;  // The arguments end with a count, which is summed for equal rows.
  StateArray<int64_t> totals_;
  size_t groups_ = 0;
  std::optional<GroupTable> distinct_;
  ColumnBuilder owners_{TypeId::kInt32};
  std::vector<ColumnBuilder> columns_;
  std::vector<VectorPtr> finished_;
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> order_;
};

}  // namespace

ListParts ListParts::Of(const Column& column) {
  Lists lists = SplitLists(column);
  return {std::move(lists.items), {lists.offsets.begin(), lists.offsets.end()}};
}

Column ListParts::ToColumn(bool empty_is_null) const {
  const auto nulls = Vector::Nulls(TypeId::kBool, offsets.size() - 1);
  uint8_t* valid = nulls->mutable_validity();
  for (size_t i = 0; i < nulls->size(); ++i) valid[i] = offsets[i] != offsets[i + 1];
  const Column nulls_from(nulls);
  return JoinLists(ListType(values.type()), {values, {offsets.begin(), offsets.end()}},
                   {&nulls_from, empty_is_null ? size_t{1} : 0});
}

IndicesPtr ListParts::Owners() const {
  const auto owners = Indices::Make(offsets.back());
  for (uint32_t i = 0; i + 1 < offsets.size(); ++i) {
    std::fill(owners->data() + offsets[i], owners->data() + offsets[i + 1], i);
  }
  return owners;
}

uint32_t ListEnd(size_t count) {
  if (count > INT32_MAX) {
    Fail(Fault::kResources, "an aggregate cannot hold more than ", INT32_MAX, " values at once");
  }
  return count;
}

bool IsList(const Type& type) {
  const arrow::Type::type id = type.ToArrow()->id();
  return id == arrow::Type::LIST || id == arrow::Type::FIXED_SIZE_LIST;
}

Type ElementType(const Type& list) { return Type::FromArrow(list.ToArrow()->field(0)->type()); }

AccumulatorPtr MakeRowCollector(std::span<const Type> types, size_t distinct_columns,
                                bool collide) {
  return std::make_unique<RowCollector>(types, distinct_columns, false, collide);
}

AccumulatorPtr MakeValueCounter(const Type& type, bool collide) {
  return std::make_unique<RowCollector>(std::span(&type, 1), 1, true, collide);
}

}  // namespace tammar::internal
