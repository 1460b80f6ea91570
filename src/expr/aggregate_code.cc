#include "expr/aggregate_code.h"

#include "core/portable_function.h"

namespace tammar::internal {

AggregateCall CallOf(std::shared_ptr<const AggregateCode> code, AggregateCall call) {
  const std::vector<Type>& types = code->argument_types;
  if (call.args.empty()) Fail(Fault::kQuery, call.function, " needs an argument");
  if (!types.empty() && types.size() != call.args.size()) {
    Fail(Fault::kQuery, call.function, " takes ", types.size(),
         types.size() == 1 ? " argument" : " arguments", ", not ", call.args.size());
  }
  for (size_t i = 0; i < types.size(); ++i) call.args[i] = CastTo(call.args[i], types[i]);
  call.code = std::move(code);
  return call;
}

void Transfer(Archive& archive, std::shared_ptr<const AggregateCode>& code) {
  archive.SharedObject(code);
}

}  // namespace tammar::internal
