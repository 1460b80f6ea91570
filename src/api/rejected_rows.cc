// DataStream::RejectedRows.
#include <set>

#include "api/access.h"
#include "io/file_table.h"
#include "plan/rewrite.h"

namespace tammar {

DataStream DataStream::RejectedRows() const {
  std::set<const internal::FileTable*> seen;
  std::vector<internal::PlanPtr> scans;
  for (const internal::PlanPtr& plan : internal::InputsFirst(impl_)) {
    const auto* scan = plan->as<internal::ScanNode>();
    const auto* table =
        scan ? dynamic_cast<const internal::FileTable*>(scan->table.get()) : nullptr;
    if (table == nullptr) continue;
    const bool is_new = seen.insert(table).second;
    if (!is_new) continue;
    if (internal::TablePtr rejects = table->Rejects()) {
      scans.push_back(internal::ScanPlan(std::move(rejects)));
    }
  }
  if (scans.empty()) {
    internal::Fail(Fault::kQuery, "the stream reads no file with on_bad_rows set to reject");
  }
  return With(scans.size() == 1 ? scans[0] : internal::MakePlan(internal::UnionNode{}, scans));
}

}  // namespace tammar
