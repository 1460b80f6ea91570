// The Acero node `skyhook_source`, which runs a declaration where its table is stored.
#pragma once

#include <arrow/acero/exec_plan.h>
#include <arrow/acero/options.h>

#include "tammar/storage.h"

namespace tammar {

/// The node emits the declaration's final result. While it is paused it asks for no more.
class SkyhookSourceNodeOptions : public arrow::acero::ExecNodeOptions {
 public:
  /// The declaration is a `named_table`, then any of `filter`, `project`, `aggregate`, `order_by`
  /// and `fetch`.
  SkyhookSourceNodeOptions(arrow::acero::Declaration server_side_declaration,
                           std::shared_ptr<SkyhookConnection> connection)
      : server_side_declaration(std::move(server_side_declaration)),
        connection(std::move(connection)) {}

  arrow::acero::Declaration server_side_declaration;
  std::shared_ptr<SkyhookConnection> connection;
};

}  // namespace tammar
