// Runs user code as operators.
//
// Each `code` parameter names the user's code in messages, such as "function 'tokenize'". Types
// that the code does not declare may change from batch to batch, and the next edge settles them.
#pragma once

#include "graph/operator.h"
#include "graph/partitioner.h"
#include "ops/user/rebatcher.h"
#include "tammar/routing.h"

namespace tammar::internal {

/// One input of a user's executor.
struct UserStream {
  /// The number by which the executor knows the stream.
  int id = 0;
  Batching batching;
};

/// Returns the `code` of a function: "function 'name'".
std::string FunctionCode(const std::string& name);

/// The operator's streams are the positions in `streams`. A channel calls `make` when it first
/// needs its executor.
OperatorSpecPtr UserExecutorSpec(std::string code, std::function<std::unique_ptr<Executor>()> make,
                                 std::vector<UserStream> streams);

/// Returns operators to be run one after the other. There is only one, unless the batches are work
/// items.
std::vector<OperatorSpecPtr> TableFunctionSpecs(const TableFunction& function, Batching batching);

/// Emits the columns that `functions` do not replace, and then theirs. The functions see only the
/// `required` columns.
OperatorSpecPtr ColumnFunctionsSpec(const std::string& code, std::vector<ColumnFunction> functions,
                                    Names required, Batching batching);

/// Selects `outputs` from each batch by name, and casts them to their types where those are known.
/// Emits at least one batch.
OperatorSpecPtr ConformSpec(std::string code, std::vector<Field> outputs);

/// Returns one operator that runs `operators` one after the other. The first of them takes the
/// streams.
OperatorSpecPtr ChainSpec(std::string description, std::vector<OperatorSpecPtr> operators);

Partitioner::Function UserPartitionFunction(std::string code, PartitionFunction function);

}  // namespace tammar::internal
