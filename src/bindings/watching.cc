// What dashboards and notebooks show. python/tammar/_dashboard/state.py has these tuples' fields.
#include "api/access.h"
#include "api/preview.h"
#include "api/query_log.h"
#include "bindings/convert.h"
#include "bindings/module.h"

namespace tammar::bindings {
namespace {

using internal::QueryLog;
using internal::QueryState;

struct SharedQueryLog {
  std::shared_ptr<QueryLog> log = std::make_shared<QueryLog>();
};

template <class Items, class Convert>
nb::list ConvertEach(const Items& items, Convert convert) {
  nb::list converted;
  for (const auto& item : items) converted.append(convert(item));
  return converted;
}

template <class Key>
nb::tuple KeyAndText(const std::pair<Key, std::string>& pair) {
  return nb::make_tuple(pair.first, LenientText(pair.second));
}

nb::tuple ActorTuple(const internal::ActorOutline& actor) {
  return nb::make_tuple(actor.channels, ConvertEach(actor.inputs, KeyAndText<int>), actor.after,
                        ConvertEach(actor.operators, LenientText));
}

nb::tuple CountsTuple(const internal::OperatorActivity& op) {
  return nb::make_tuple(op.rows, op.seconds, op.held_bytes, op.peak_bytes, op.bytes_received,
                        op.bytes_spilled, op.calls);
}

const char* StatusName(internal::ProcessState::Status status) {
  using Status = internal::ProcessState::Status;
  if (status == Status::kWorking) return "working";
  return status == Status::kLost ? "lost" : "drained";
}

nb::tuple ProcessTuple(const internal::ProcessState& process) {
  const internal::Activity& activity = process.activity;
  return nb::make_tuple(process.address, StatusName(process.status), process.heard_at,
                        ConvertEach(activity.operators, CountsTuple), activity.waits,
                        activity.bytes_read, activity.bytes_spilled, activity.steps_replayed);
}

// A query that has no SQL text is shown under its first operator.
nb::tuple SummaryTuple(size_t number, const QueryState& query) {
  const std::string first = query.actors->empty() ? "" : query.actors->front().operators.at(0);
  return nb::make_tuple(number, LenientText(query.sql), LenientText(first), query.started,
                        query.seconds, query.is_over,
                        query.error ? LenientText(*query.error) : nb::none());
}

nb::list Summaries(const SharedQueryLog& shared) {
  return ConvertEach(shared.log->queries(), [](const auto& entry) {
    return SummaryTuple(entry.first, entry.second->summary());
  });
}

nb::object Details(const SharedQueryLog& shared, size_t number) {
  const auto queries = shared.log->queries();
  if (!queries.contains(number)) return nb::none();
  const QueryState query = queries.at(number)->state();
  return nb::make_tuple(SummaryTuple(number, query), ConvertEach(*query.actors, ActorTuple),
                        ConvertEach(query.processes, ProcessTuple),
                        ConvertEach(query.events, KeyAndText<double>), query.workers_lost,
                        query.restarts, query.runs, query.items_done, query.items, query.moved_at,
                        query.wait);
}

SharedQueryLog LogQueries(const Context& context) {
  SharedQueryLog shared;
  internal::Access::Get(context)->SetQueryLog(shared.log);
  return shared;
}

std::optional<ArrowTable> PreviewRows(const DataStream& stream, double seconds) {
  using internal::Access;
  const ArrowTable rows = Preview(Access::SessionOf(stream), Access::Get(stream), seconds);
  return rows ? std::optional(rows) : std::nullopt;
}

}  // namespace

void BindWatching(nb::module_& module) {
  nb::class_<SharedQueryLog>(module, "QueryLog")
      .def("summaries", Summaries)
      .def("details", Details)
      .def("close", [](const SharedQueryLog& shared) { shared.log->Close(); });
  module.def("log_queries", LogQueries);
  module.def("preview", PreviewRows, Waits());
}

}  // namespace tammar::bindings
