#include "ops/ordered/numbering.h"

#include <numeric>

#include "ops/common/batch_columns.h"
#include "ops/common/row_order.h"

namespace tammar::internal {
namespace {

struct NumberingOptions {
  std::string column;
  bool by_item;
};

class NumberRows : public BatchMapper {
 public:
  NumberRows(const NumberingOptions& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : options_(options), context_(context) {}

 private:
  Batch Map(Batch batch) override {
    if (!schema_) schema_ = WithAddedFields(*batch.schema, {{options_.column, TypeId::kInt64}});
    if (options_.by_item && context_.origin() != item_) {
      item_ = context_.origin();
      next_ = item_ << kRowBitsInItem;
    }
    const auto numbers = Vector::Make(TypeId::kInt64, batch.rows);
    auto* values = numbers->mutable_values<int64_t>();
    std::iota(values, values + batch.rows, next_);
    next_ += batch.rows;
    batch.schema = schema_;
    batch.columns.emplace_back(numbers);
    return batch;
  }

  const NumberingOptions& options_;
  ChannelContext& context_;
  SchemaPtr schema_;
  size_t item_ = 0;
  uint64_t next_ = 0;
};

}  // namespace

OperatorSpecPtr NumberRowsSpec(std::string column, bool by_item) {
  return MakeOperatorSpec<NumberRows>("Number rows", NumberingOptions{std::move(column), by_item});
}

}  // namespace tammar::internal
