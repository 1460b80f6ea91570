#include "ops/aggregate/row_collector.h"

#include <numeric>

#include "ops/aggregate/group_table.h"
#include "ops/common/flat_lists.h"

namespace tammar::internal {
namespace {

// Appends the rows of all groups to one set of columns, and sorts them by group only for export.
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

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    ListEnd(group_ids_.size() + rows.ids.size());
    const Column group_ids(
        Vector::Borrow(TypeId::kInt32, rows.ids.size(), rows.ids.data(), nullptr, nullptr));
    if (distinct_) {
      std::vector<Column> keys(args.begin(),
                               args.begin() + static_cast<ptrdiff_t>(distinct_columns_));
      keys.push_back(group_ids);
      const uint32_t* kept_rows = distinct_->Assign(keys);
      if (counts_) Count(args.back(), kept_rows);
    }
    const auto append = [&](ColumnBuilder& to, const Column& column) {
      if (distinct_) {
        to.Append(column, distinct_->fresh_rows());
      } else {
        to.Append(column);
      }
    };
    append(group_ids_, group_ids);
    for (size_t i = 0; i < columns_.size(); ++i) append(columns_[i], args[i]);
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    std::vector<Column> values;
    FlatLists lists;
    for (const Column& column : state) {
      lists = FlatLists::Of(column);
      values.push_back(lists.values);
    }
    const IndicesPtr ids = Indices::Copy(rows.ids)->Take(*lists.ParentIndices());
    Update(values, GroupAssignment(*ids, rows.groups, false));
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    if (finished_.empty()) SortByGroup();
    const uint32_t begin = starts_[first];
    FlatLists lists;
    for (size_t i = 0; i <= count; ++i) lists.offsets.push_back(starts_[first + i] - begin);
    for (const VectorPtr& column : finished_) {
      lists.values = Column(Gather(column, order_.data() + begin, lists.offsets.back()));
      out.push_back(lists.ToColumn());
    }
  }

  size_t bytes() const override {
    // Each distinct row takes about two slots of the hash index.
    constexpr size_t kIndexBytesPerRow = 2 * sizeof(uint64_t);
    size_t bytes = group_ids_.bytes() + totals_.bytes();
    if (distinct_) bytes += distinct_->key_bytes() + kIndexBytesPerRow * group_ids_.size();
    for (const ColumnBuilder& column : columns_) bytes += column.bytes();
    return bytes;
  }

 private:
  void Count(const Column& counts, const uint32_t* kept_rows) {
    totals_.Resize(distinct_->size());
    for (size_t row = 0; row < counts.size(); ++row) {
      totals_[kept_rows[row]] += counts.At<int64_t>(row);
    }
  }

  void SortByGroup() {
    distinct_.reset();
    const std::span group_ids(group_ids_.values<uint32_t>(), group_ids_.size());
    // A counting sort. The starts are shifted by one, so that filling a group leaves its entry at
    // the start of the next group.
    starts_.assign(groups_ + 2, 0);
    for (const uint32_t group : group_ids) ++starts_[group + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    order_.resize(group_ids.size());
    for (uint32_t row = 0; row < group_ids.size(); ++row) {
      order_[starts_[group_ids[row] + 1]++] = row;
    }
    for (ColumnBuilder& column : columns_) finished_.push_back(column.Finish());
    if (!counts_) return;
    const auto total_of = [this](size_t row) { return totals_[row]; };
    finished_.push_back(GenerateColumn<int64_t>(TypeId::kInt64, totals_.size(), total_of).vector());
  }

  size_t distinct_columns_;
  bool counts_;  // Whether the arguments end with a count, which is summed for equal rows.
  StateArray<int64_t> totals_;
  size_t groups_ = 0;
  std::optional<GroupTable> distinct_;
  // The group of each kept row.
  ColumnBuilder group_ids_{TypeId::kInt32};
  std::vector<ColumnBuilder> columns_;
  std::vector<VectorPtr> finished_;
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> order_;
};

}  // namespace

AccumulatorPtr MakeRowCollector(std::span<const Type> types, size_t distinct_columns,
                                bool collide) {
  return std::make_unique<RowCollector>(types, distinct_columns, false, collide);
}

AccumulatorPtr MakeValueCounter(const Type& type, bool collide) {
  return std::make_unique<RowCollector>(std::span(&type, 1), 1, true, collide);
}

}  // namespace tammar::internal
