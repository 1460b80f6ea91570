// What a server answers to each kind of ticket.
#pragma once

#include "storage_server/plan_slots.h"
#include "storage_server/served_tables.h"

namespace tammar::internal::storage {

struct Reply {
  ArrowSchema schema;
  /// The work happens as this is read.
  StreamPtr<ArrowBatch> batches;
  /// The plan's slot, which must outlive `batches`. It is null if no plan runs.
  std::shared_ptr<void> slot;
};

/// `ticket` is a Request or a Substrait plan. Throws a query error, or Declined.
Reply ReplyTo(std::string_view ticket, const ServedTables& tables, PlanSlots& slots);

/// Returns the schema of the reply to a Substrait plan, without running it.
ArrowSchema SchemaOfPlan(std::string_view plan, const ServedTables& tables);

}  // namespace tammar::internal::storage
