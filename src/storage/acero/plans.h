// Runs Acero plans over streams. Only `skyhook_source`, and plans that ask for Arrow's functions,
// run in Acero: they are promised its meaning, which is not SQL's.
#pragma once

#include <arrow/acero/exec_plan.h>
#include <arrow/acero/options.h>

#include "storage/catalog.h"
#include "storage/stream.h"

namespace tammar::internal::storage {

namespace acero = arrow::acero;
namespace cp = arrow::compute;

/// Throws a query error if the node has options of another class.
template <class Options>
const Options& OptionsOf(const acero::Declaration& node) {
  const auto* options = dynamic_cast<const Options*>(node.options.get());
  if (options == nullptr) {
    Fail(Fault::kQuery, "the node '", node.factory_name, "' has wrong options");
  }
  return *options;
}

/// Throws a query error unless the node has exactly one input, which is a declaration.
const acero::Declaration& InputOf(const acero::Declaration& node);

/// Adds to `plan` a source node that emits the batches of the stream that `open` returns, in order,
/// and stops reading while it is paused. The batches have the columns at the positions `columns` of
/// `schema`, and the node fills the others with nulls. Set `waits` if the stream blocks; it is then
/// read on I/O threads.
acero::ExecNode* AddReaderNode(acero::ExecPlan& plan, const char* kind, ArrowSchema schema,
                               std::vector<int> columns, OpenStream<ArrowBatch> open, bool waits);

/// Declares such a node, for a stream that does not block.
acero::Declaration ReaderSource(ArrowSchema schema, std::vector<int> columns,
                                OpenStream<ArrowBatch> open);
/// Returns the positions of all columns.
std::vector<int> AllColumns(const arrow::Schema& schema);

/// What a plan wants from one of its `named_table` nodes.
struct TableUse {
  std::string name;
  ArrowSchema schema;
  /// The columns of `schema` that the plan reads, ascending.
  std::vector<int> columns;
  /// The plan drops the rows that fail one of these.
  std::vector<cp::Expression> filters;

  std::vector<std::string> names() const;
};

/// Returns, in ascending order, the fragments in which a row may pass all filters of `use`.
std::vector<int64_t> FragmentsForUse(const TableInfo& table, const TableUse& use);

/// Replaces each `named_table` by a source. `bind` returns its stream, which must have the columns
/// of TableUse::names().
acero::Declaration BindTables(const acero::Declaration& plan,
                              const std::function<OpenStream<ArrowBatch>(const TableUse&)>& bind);

/// Returns the result's schema. `plan` may have named tables. Throws a query error if Acero refuses
/// the plan.
ArrowSchema SchemaOf(const acero::Declaration& plan);

class PlanReader : public Stream<ArrowBatch> {
 public:
  virtual ArrowSchema schema() const = 0;
};

/// The plan runs only inside Next, on the caller's thread, so equal input gives equal batches.
/// Throws a query error if Acero refuses it.
std::shared_ptr<PlanReader> RunPlan(acero::Declaration plan, std::vector<std::string> names = {});

}  // namespace tammar::internal::storage
