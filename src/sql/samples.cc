// USING SAMPLE and TABLESAMPLE.
#include "sql/binder.h"

namespace tammar::internal::sql {

Relation Sampled(const Environment& env, const Relation& /*rows*/, const ast::Sample& sample) {
  env.Refuse(sample.span, "a sample");
}

}  // namespace tammar::internal::sql
