#include "expr/scalar_code.h"

#include <arrow/table.h>

#include "core/arrow_bridge.h"
#include "core/batch.h"
#include "core/portable_function.h"
#include "expr/result_types.h"

namespace tammar::internal {
namespace {

Column Run(const ScalarCode& code, Args args) {
  std::vector<Field> fields;
  for (const Column& arg : args) fields.push_back({Cat(fields.size()), arg.type()});
  const size_t rows = args[0].size();
  const std::shared_ptr<arrow::ChunkedArray> values =
      code.run(UserTable({MakeSchema(std::move(fields)), {args.begin(), args.end()}, rows}));
  const int64_t count = values ? values->length() : 0;
  if (count != static_cast<int64_t>(rows)) {
    Fail(Fault::kQuery, "function '", code.name, "' gave ", count, " values for ", rows, " rows");
  }
  const auto table =
      arrow::Table::Make(arrow::schema({arrow::field("", values->type())}), {values});
  if (const arrow::Status status = table->ValidateFull(); !status.ok()) {
    Fail(Fault::kData, "function '", code.name, "' gave a malformed array: ", status.message());
  }
  const Column result = Concatenate(ImportTable(*table, rows)).columns[0];
  try {
    return Cast(result, code.result_type, CastMode::kLossless);
  } catch (const Error& error) {
    Fail(Fault::kData, "function '", code.name, "' gave ", result.type(), ", and is declared ",
         code.result_type, ": ", error.what());
  }
}

}  // namespace

NodePtr UserFunctionNode(const std::shared_ptr<const ScalarCode>& code, Nodes args) {
  const auto kernel = [code](Args values) { return Run(*code, values); };
  NodePtr node = KernelNode(code->result_type, std::move(args), kernel, Effect::kVolatile);
  node->can_fail = true;
  node->is_costly = true;
  return node;
}

void Transfer(Archive& archive, std::shared_ptr<const ScalarCode>& code) {
  archive.SharedObject(code);
}

}  // namespace tammar::internal
