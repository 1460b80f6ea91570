#include "plan/whole_files.h"

namespace tammar::internal {
namespace {

class FileSource : public Source {
 public:
  FileSource(std::unique_ptr<Source> inner, std::span<const size_t> bounds)
      : inner_(std::move(inner)), bounds_(bounds) {}

  void Start(size_t file) override {
    item_ = bounds_[file];
    end_ = bounds_[file + 1];
    inner_->Start(item_);
  }
  bool Next(Batch& out) override {
    while (!inner_->Next(out)) {
      ++item_;
      if (item_ == end_) return false;
      inner_->Start(item_);
    }
    return true;
  }

 private:
  std::unique_ptr<Source> inner_;
  std::span<const size_t> bounds_;
  size_t item_ = 0;
  size_t end_ = 0;
};

class FileScan : public SourceSpec {
 public:
  FileScan(TablePtr owner, const Table& files, ScanRequest request)
      : owner_(std::move(owner)), request_(std::move(request)), inner_(files.Scan(request_)) {
    for (size_t item = 0; item < inner_->items(); ++item) {
      if (item == 0 || inner_->FileOf(item) != inner_->FileOf(item - 1)) bounds_.push_back(item);
    }
    bounds_.push_back(inner_->items());
  }

  std::string Describe() const override { return DescribeScan(*owner_, request_); }
  SchemaPtr schema() const override { return inner_->schema(); }
  size_t items() const override { return bounds_.size() - 1; }
  size_t ItemBytes() const override { return inner_->ItemBytes(); }
  std::optional<size_t> FileOf(size_t item) const override { return inner_->FileOf(bounds_[item]); }
  std::string PathOf(size_t file) const override { return inner_->PathOf(file); }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return std::make_unique<FileSource>(inner_->Open(context), bounds_);
  }
  void Save(Archive& archive) const override { archive.SaveCall<&ScanOf>(owner_, request_, 0); }

 private:
  TablePtr owner_;
  ScanRequest request_;
  SourceSpecPtr inner_;
  std::vector<size_t> bounds_;
};

class WholeFiles : public Table {
 public:
  explicit WholeFiles(TablePtr files) : files_(std::move(files)) {}

  std::string Describe() const override { return files_->Describe() + " in whole files"; }
  SchemaPtr schema() const override { return files_->schema(); }
  double EstimateRows() const override { return files_->EstimateRows(); }
  ColumnStatistics Statistics(size_t column) const override { return files_->Statistics(column); }
  const TableFiles* ListedFiles() const override { return files_->ListedFiles(); }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return std::make_shared<FileScan>(shared_from_this(), *files_, std::move(request));
  }
  void Save(Archive& archive) const override { archive.SaveCall<&InWholeFiles>(files_); }

 private:
  TablePtr files_;
};

}  // namespace

TablePtr InWholeFiles(TablePtr files) { return std::make_shared<WholeFiles>(std::move(files)); }

bool HasWholeFiles(const Plan& plan) {
  if (const auto* scan = plan.as<ScanNode>()) {
    return dynamic_cast<const WholeFiles*>(scan->table.get()) != nullptr;
  }
  const auto* user = plan.as<UserNode>();
  const bool keeps_files =
      IsAnyOf<FilterNode, ProjectNode>(plan.node) || (user != nullptr && user->appends);
  return keeps_files && HasWholeFiles(*plan.inputs[0]);
}

}  // namespace tammar::internal
