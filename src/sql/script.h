// Runs the statements of a script against a catalog.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

/// The plan of the script's one query. Without one, it is the count of the last COPY or INSERT, or
/// else no rows. The other statements run in their turn, and the catalog changes only if the whole
/// script is sound. Unless `writes`, a COPY is just its query.
PlanPtr RunScript(const Source& source, const Parameters& parameters, SharedCatalog& catalog,
                  Host& host, bool writes);

}  // namespace tammar::internal::sql
