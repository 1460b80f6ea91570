// Tables that Python's libraries read. python/tammar/_foreign has the other side.
#include "api/access.h"
#include "api/foreign_table.h"
#include "api/sql_files.h"
#include "bindings/convert.h"
#include "core/arrow_bridge.h"
#include "core/portable_function.h"

namespace tammar::bindings {
namespace {

using internal::ColumnTest;
using internal::ForeignRows;
using internal::ForeignScan;

struct ReadFragment {
  Callback open;

  Output operator()() const {
    const WithGil gil;
    return ToOutput(open());
  }
};

// Converts each test to a tuple of its members. Each value becomes a table of one cell.
nb::list ToTuples(const std::vector<ColumnTest>& tests) {
  nb::list tuples;
  for (const ColumnTest& test : tests) {
    nb::list values;
    for (const internal::Value& value : test.values) {
      const internal::Batch cell{
          internal::MakeSchema({{"value", value.type()}}), {value.Repeat(1)}, 1};
      values.append(ToPython(internal::ExportTable(cell)));
    }
    tuples.append(nb::make_tuple(test.function, test.column, values, ToTuples(test.operands)));
  }
  return tuples;
}

DataStream ReadForeign(const Context& context, ForeignRows::Kind kind, std::string description,
                       ArrowTable sample, double estimated_rows, nb::handle plan) {
  const auto plan_scan = [plan = Callback(plan)](const Names& columns,
                                                 const std::vector<ColumnTest>& tests) {
    const WithGil gil;
    const nb::object planned = plan(columns, ToTuples(tests));
    ForeignScan scan{nb::cast<std::string>(planned[0])};
    for (const nb::handle fragment : nb::borrow<nb::list>(planned[1])) {
      scan.fragments.push_back(internal::MakePortable(ReadFragment{Callback(fragment)}));
    }
    return scan;
  };
  const internal::TablePtr table = internal::ForeignTable(
      {kind, std::move(description), std::move(sample), estimated_rows, plan_scan});
  return internal::Access::Make<DataStream>(internal::Access::Get(context),
                                            internal::ScanPlan(table));
}

DataStream ReadDatabase(const Context& context, const internal::DatabaseRequest& request) {
  const WithGil gil;
  const nb::module_ module = nb::module_::import_("tammar._foreign.database");
  const auto& [kind, uri, table, query, schema, all_varchar] = request;
  return nb::cast<DataStream>(
      CallPython(module.attr("read_database"),
                 nb::make_tuple(Context(context), kind, uri, table, query, schema, all_varchar)));
}

}  // namespace

void BindForeign(nb::module_& module) {
  nb::enum_<ForeignRows::Kind>(module, "ForeignKind")
      .value("stream", ForeignRows::Kind::kStream)
      .value("query", ForeignRows::Kind::kQuery)
      .value("files", ForeignRows::Kind::kFiles);
  module.def("read_foreign", ReadForeign);
  internal::SetDatabaseReader(ReadDatabase);
}

}  // namespace tammar::bindings
