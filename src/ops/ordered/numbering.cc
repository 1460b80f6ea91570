#include "ops/ordered/numbering.h"

#include <numeric>

namespace tammar::internal {
namespace {

class NumberRows : public BatchMapper {
 public:
  NumberRows(const std::string& column, ChannelContext& /*context*/, MemoryMeter& /*meter*/)
      : column_(column) {}

 private:
  Batch Map(Batch batch) override {
    if (!schema_) {
      std::vector<Field> fields = batch.schema->fields();
      fields.push_back({column_, TypeId::kInt64});
      schema_ = MakeSchema(std::move(fields));
    }
    const auto numbers = Vector::Make(TypeId::kInt64, batch.rows);
    auto* values = numbers->mutable_values<int64_t>();
    std::iota(values, values + batch.rows, next_);
    next_ += static_cast<int64_t>(batch.rows);
    batch.schema = schema_;
    batch.columns.emplace_back(numbers);
    return batch;
  }

  const std::string& column_;
  SchemaPtr schema_;
  int64_t next_ = 0;
};

}  // namespace

OperatorSpecPtr NumberRowsSpec(std::string column) {
  return MakeOperatorSpec<NumberRows>("Number rows", std::move(column));
}

}  // namespace tammar::internal
