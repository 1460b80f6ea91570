// SQL: scripts, the catalog's functions, and the SQL expressions that DataStreams take.
#include "api/sql.h"

#include "api/access.h"
#include "api/session.h"
#include "api/sql_client.h"
#include "bindings/convert.h"
#include "expr/aggregate_code.h"
#include "plan/optimizer.h"
#include "sql/literals.h"
#include "sql/parser.h"

namespace tammar::bindings {
namespace {

using internal::Access;
using internal::sql::SnippetNames;

SnippetNames VisibleNames(std::optional<Names> columns, const std::optional<Context>& context,
                          Names events) {
  return {std::move(columns), std::move(events),
          context ? Access::Get(*context)->catalog().Snapshot() : nullptr};
}

ArrowType SqlType(const std::string& name) {
  const internal::sql::Source source(name);
  return internal::sql::ResolveType(internal::sql::ParseTypeName(source), source).ToArrow();
}

std::optional<Expression> CallRegistered(const Context& context, const std::string& name,
                                         const Expression& value) {
  const auto catalog = Access::Get(context)->catalog().Snapshot();
  const auto found = catalog->aggregates.find(name);
  if (found == catalog->aggregates.end()) return std::nullopt;
  return internal::Wrap(
      internal::AggregateRef(internal::CallOf(found->second, {name, {Access::Get(value)}})));
}

Names SqlTypeNames(const DataStream& stream) {
  Names names;
  for (const internal::Field& field : Access::Get(stream)->schema->fields()) {
    names.push_back(field.type.ToString());
  }
  return names;
}

// Calls `run` without the GIL, under a server's admission control. `admission` is the statement's
// place in that queue; see python/tammar/_flight_sql/admission.py.
template <class Run>
auto RunAdmitted(nb::handle admission, const Run& run) {
  const auto method = [&](const char* name) {
    return [callback = Callback(admission.attr(name))] {
      const WithGil gil;
      callback();
    };
  };
  const internal::sql::ClientHooks hooks{method("start"), method("settle")};
  const auto check = method("check");
  const WithoutGil released;
  const internal::InterruptScope interrupts(check);
  return run(hooks);
}

void BindSqlClient(nb::module_& module) {
  using internal::ScriptOutline;
  using internal::SqlClient;
  nb::class_<ScriptOutline>(module, "ScriptOutline")
      .def_ro("has_query", &ScriptOutline::has_query)
      .def_ro("writes", &ScriptOutline::writes)
      .def_ro("parameters", &ScriptOutline::parameters);
  nb::class_<SqlClient>(module, "SqlClient")
      .def(nb::init<Context, bool>())
      .def("outline", &SqlClient::Outline, Waits())
      .def("set_temporary", &SqlClient::SetTemporary, nb::arg(), nb::arg().none(), Waits())
      .def("prepare",
           [](const SqlClient& client, const std::string& text, nb::handle admission) {
             return RunAdmitted(admission,
                                [&](const auto& hooks) { return client.Prepare(text, hooks); });
           })
      .def("run",
           [](SqlClient& client, const std::string& text, const SqlParameters& parameters,
              nb::handle admission) {
             return RunAdmitted(
                 admission, [&](const auto& hooks) { return client.Run(text, parameters, hooks); });
           })
      .def("run_for_each", [](SqlClient& client, const std::string& text,
                              const std::vector<SqlParameters>& bindings, nb::handle admission) {
        return RunAdmitted(
            admission, [&](const auto& hooks) { return client.RunForEach(text, bindings, hooks); });
      });
}

}  // namespace

void BindSql(nb::module_& module) {
  BindSqlClient(module);
  nb::enum_<internal::sql::ResultKind>(module, "ResultKind")
      .value("rows", internal::sql::ResultKind::kRows)
      .value("count", internal::sql::ResultKind::kCount)
      .value("nothing", internal::sql::ResultKind::kNothing);
  nb::borrow<nb::class_<Context>>(module.attr("Context"))
      .def("sql", internal::RunSql, Waits())
      .def("sql_for_each", internal::RunSqlForEach, Waits())
      .def("from_substrait",
           [](const Context& context, const nb::bytes& plan) {
             const std::string_view bytes(plan.c_str(), plan.size());
             const WithoutGil released;
             return context.FromSubstrait(bytes);
           })
      .def("register_aggregate", &Context::RegisterAggregate)
      .def("register_function", &Context::RegisterFunction)
      .def("call_registered", CallRegistered)
      .def("tables", &Context::tables);
  nb::class_<SnippetNames>(module, "SnippetNames").doc() = "The names that SQL text may use.";
  module.def("snippet_names", VisibleNames, nb::arg().none(), nb::arg("context") = nb::none(),
             nb::arg("events") = Names());
  module.def("sql_expression", [](const std::string& text, const SnippetNames& names) {
    return internal::Wrap(internal::sql::BindSnippet(text, names));
  });
  module.def("select_list", internal::SelectList);
  module.def("sql_type", SqlType);
  module.def("sql_type_names", SqlTypeNames);
  module.def("fail_in_sql", [](const std::string& text, uint32_t byte, const std::string& problem) {
    internal::sql::Source(text).Fail({byte, byte}, problem);
  });
  module.def("number", [](const std::string& text) {
    return internal::Wrap(internal::Literal(internal::sql::NumberValue(text)));
  });
  module.def("rule_names", internal::RuleNames);
}

}  // namespace tammar::bindings
