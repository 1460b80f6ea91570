// USING SAMPLE and TABLESAMPLE.
#include <cmath>
#include <cstdlib>

#include "plan/row_sample.h"
#include "sql/binder.h"

namespace tammar::internal::sql {

Relation ApplySample(const Environment& env, const Relation& rows, const ast::Sample& sample) {
  constexpr int64_t kMaxRows = 1'000'000'000;
  const double size = std::strtod(sample.size->text.c_str(), nullptr);
  if (size < 0) env.Fail(sample.size->span, "a sample's size cannot be negative");
  if (sample.is_percent) {
    const auto draw = sample.method == "reservoir" ? SampleShare : SampleEachRow;
    return {draw(rows.plan, size / 100, sample.seed), rows.columns};
  }
  if (sample.method == "bernoulli") env.Fail(sample.span, "a Bernoulli sample needs a percentage");
  if (size > kMaxRows) env.Fail(sample.size->span, "a sample has at most ", kMaxRows, " rows");
  return {SampleRows(rows.plan, std::llround(size), sample.seed), rows.columns};
}

}  // namespace tammar::internal::sql
