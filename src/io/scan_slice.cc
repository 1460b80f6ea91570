#include "io/scan_slice.h"

namespace tammar::internal {
namespace {

class SliceSource final : public Source {
 public:
  SliceSource(std::unique_ptr<Source> whole, size_t first)
      : whole_(std::move(whole)), first_(first) {}

  void Start(size_t item) override { whole_->Start(first_ + item); }
  void StartDescribed(const WorkItem& item) override { whole_->StartDescribed(item); }
  bool Next(Batch& out) override { return whole_->Next(out); }

 private:
  std::unique_ptr<Source> whole_;
  size_t first_;
};

class SliceSpec final : public SourceSpec {
 public:
  SliceSpec(SourceSpecPtr whole, ItemRange range) : whole_(std::move(whole)), range_(range) {}

  std::string Describe() const override {
    return Cat(whole_->Describe(), ", ", range_.count, " items from ", range_.first);
  }
  SchemaPtr schema() const override { return whole_->schema(); }
  size_t items() const override { return range_.count; }
  size_t ItemBytes() const override { return whole_->ItemBytes(); }
  std::vector<WorkItemPtr> DescribeItems(std::span<const uint32_t> items) const override {
    std::vector<uint32_t> of_whole(items.begin(), items.end());
    for (uint32_t& item : of_whole) item += range_.first;
    return whole_->DescribeItems(of_whole);
  }
  std::function<void()> Prefetch(const WorkItem& item) const override {
    return whole_->Prefetch(item);
  }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return std::make_unique<SliceSource>(whole_->Open(context), range_.first);
  }
  void Save(Archive& archive) const override { archive.SaveCall<&ScanSlice>(whole_, range_); }

 private:
  SourceSpecPtr whole_;
  ItemRange range_;
};

}  // namespace

SourceSpecPtr ScanSlice(SourceSpecPtr scan, ItemRange range) {
  TAMMAR_CHECK(range.first + range.count <= scan->items());
  return std::make_shared<SliceSpec>(std::move(scan), range);
}

}  // namespace tammar::internal
