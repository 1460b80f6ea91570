// Appends the columns that users' functions compute.
#include <arrow/table.h>

#include <algorithm>

#include "expr/result_types.h"
#include "graph/user_output.h"
#include "ops/user/rebatcher.h"
#include "ops/user/user.h"

namespace tammar::internal {
namespace {

struct AppendOptions {
  std::vector<ColumnFunction> functions;
  Names required;
};

class AppendColumns : public BatchMapper {
 public:
  AppendColumns(const AppendOptions& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : options_(options), run_(context.run()) {}

 private:
  Batch Map(Batch batch) override {
    std::vector<Field> fields;
    std::vector<Column> columns;
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      const Field& field = (*batch.schema)[i];
      if (std::ranges::count(options_.functions, field.name, &ColumnFunction::column) > 0) continue;
      fields.push_back(field);
      columns.push_back(batch.columns[i]);
    }
    const ArrowTable input = UserTable(batch.Project(batch.schema->IndicesOf(options_.required),
                                                     batch.schema->Select(options_.required)));
    for (const ColumnFunction& function : options_.functions) {
      columns.push_back(batch.rows == 0 ? Column::Nulls(TypeId::kNull, 0) : Call(function, input));
      fields.push_back({function.column, columns.back().type()});
    }
    return {MakeSchema(std::move(fields)), std::move(columns), batch.rows};
  }

  Column Call(const ColumnFunction& function, const ArrowTable& input) const {
    run_.CheckCancelled();
    const InUserCode scope(run_);
    const std::shared_ptr<arrow::ChunkedArray> values = function.call(input);
    const int64_t count = values ? values->length() : 0;
    const std::string code = FunctionCode(function.name);
    if (count != input->num_rows()) {
      Fail(Fault::kQuery, code, " gave ", count, " values of column '", function.column, "' for ",
           input->num_rows(), " rows");
    }
    const auto schema = arrow::schema({arrow::field(function.column, values->type())});
    return ImportUserTable(*arrow::Table::Make(schema, {values}), code).columns.front();
  }

  const AppendOptions& options_;
  const RunContext& run_;
};

}  // namespace

OperatorSpecPtr ColumnFunctionsSpec(const std::string& code, std::vector<ColumnFunction> functions,
                                    Names required, Batching batching) {
  AppendOptions options{std::move(functions), std::move(required)};
  return ChainSpec(
      code, {RebatchSpec(batching), MakeOperatorSpec<AppendColumns>(code, std::move(options))});
}

}  // namespace tammar::internal
