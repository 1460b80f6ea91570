#include "storage/row_group_scan.h"

#include <algorithm>

#include "io/parquet/scan_source.h"

namespace tammar::internal::storage {
namespace {

// Keeps the scan from splitting row groups to get more work items.
ScanRequest WithWholeGroups(ScanRequest request) {
  request.enough_items = 1;
  return request;
}

class RowGroupScan final : public SourceSpec {
 public:
  RowGroupScan(std::shared_ptr<const pq::FileSet> files, const ScanRequest& request,
               const std::vector<size_t>& groups)
      : files_(std::move(files)), plan_(*files_, WithWholeGroups(request)) {
    std::erase_if(plan_.items, [&](const pq::ScanPlan::Item& item) {
      return !std::ranges::binary_search(groups, item.group);
    });
  }

  std::string Describe() const override { return "Scan row groups"; }
  SchemaPtr schema() const override { return plan_.output; }
  size_t items() const override { return plan_.items.size(); }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return pq::OpenScanSource(plan_, context);
  }

 private:
  std::shared_ptr<const pq::FileSet> files_;
  pq::ScanPlan plan_;
};

}  // namespace

SourceSpecPtr ScanRowGroups(std::shared_ptr<const pq::FileSet> files, const ScanRequest& request,
                            const std::vector<size_t>& groups) {
  return std::make_shared<RowGroupScan>(std::move(files), request, groups);
}

}  // namespace tammar::internal::storage
