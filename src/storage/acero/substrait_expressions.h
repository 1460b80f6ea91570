// Converts Substrait's expressions into Acero's.
#pragma once

#include <arrow/engine/substrait/extension_set.h>

#include <map>

#include "storage/acero/substrait.h"
#include "storage/acero/substrait_types.h"

namespace tammar::internal::storage {

/// Reads the expressions of one plan, whose bytes must outlive it. Throws query errors. `depth`
/// counts the relations and expressions around a message.
class ExpressionReader {
 public:
  explicit ExpressionReader(const Message& plan);

  cp::Expression Read(std::string_view bytes, int depth);
  /// Appends the measure's arguments to `inputs`. The result's targets are their positions there.
  cp::Aggregate ReadMeasure(const Message& measure, int depth, std::vector<cp::Expression>& inputs);
  ArrowSchema ReadSchema(std::string_view bytes) const;

 private:
  arrow::engine::Id FunctionAt(int64_t anchor) const;
  cp::Expression ReadCall(const Message& call, int depth);
  cp::Expression ReadIfThen(const Message& choice, int depth);
  cp::Expression ReadOrList(const Message& list, int depth);

  std::map<int64_t, arrow::engine::Id> functions_;
  arrow::engine::ExtensionSet types_;
  int expressions_ = 0;
};

}  // namespace tammar::internal::storage
