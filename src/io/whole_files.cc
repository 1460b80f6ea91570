#include "io/whole_files.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "core/arrow_status.h"
#include "io/files.h"
#include "io/plain_scan.h"

namespace tammar::internal {
namespace {

using FileRun = std::span<const DataFile>;

class WholeFileSource : public Source {
 public:
  WholeFileSource(const std::vector<FileRun>& items, SchemaPtr columns, RunContext& run)
      : items_(items), schema_(std::move(columns)), run_(run) {}

  void Start(size_t item) override { files_ = items_[item]; }

  bool Next(Batch& out) override {
    if (files_.empty()) return false;
    out = {schema_, {}, files_.size()};
    for (const Field& field : schema_->fields()) {
      const auto vector = Vector::Make(field.type, files_.size());
      auto* values = vector->mutable_values<StringView>();
      for (const DataFile& file : files_) {
        *values++ =
            field.type.is(TypeId::kBinary) ? Read(file, *vector) : vector->heap().Copy(file.path);
      }
      out.columns.emplace_back(vector);
    }
    files_ = {};
    return true;
  }

 private:
  StringView Read(const DataFile& file, Vector& owner) const {
    run_.CheckCancelled();
    if (std::cmp_greater(file.size, StringHeap::kMaxStringBytes)) {
      Fail(Fault::kResources, "'", file.path, "' is past the limit of 2 GiB for one value");
    }
    const auto bytes = Unwrap(OpenFile(file)->ReadAt(0, file.size), Fault::kIo, file.path);
    run_.bytes_read += bytes->size();
    owner.Retain(bytes);
    return StringView(bytes->size() == 0 ? "" : std::string_view(*bytes));
  }

  const std::vector<FileRun>& items_;
  SchemaPtr schema_;
  RunContext& run_;
  FileRun files_;
};

TablePtr TableOfWholeFiles(std::vector<DataFile> files);

class WholeFiles : public Table {
 public:
  explicit WholeFiles(std::vector<DataFile> files) : files_(std::move(files)) {
    constexpr int64_t kItemBytes = 4 << 20;
    constexpr size_t kItemFiles = 64;
    int64_t bytes = 0;
    for (const DataFile& file : files_) {
      if (items_.empty() || items_.back().size() == kItemFiles || bytes + file.size > kItemBytes) {
        items_.emplace_back(&file, 0);
        bytes = 0;
      }
      items_.back() = {items_.back().data(), items_.back().size() + 1};
      bytes += file.size;
    }
  }

  std::string Describe() const override { return Cat("files (", files_.size(), ")"); }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return static_cast<double>(files_.size()); }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return PlainScan(shared_from_this(), std::move(request), items_.size(),
                     [this](const SchemaPtr& columns, ChannelContext& context) {
                       return std::make_unique<WholeFileSource>(items_, columns, context.run());
                     });
  }
  void Save(Archive& archive) const override { archive.SaveCall<&TableOfWholeFiles>(files_); }

 private:
  SchemaPtr schema_ = MakeSchema({{"filename", TypeId::kString}, {"object", TypeId::kBinary}});
  std::vector<DataFile> files_;
  std::vector<FileRun> items_;
};

TablePtr TableOfWholeFiles(std::vector<DataFile> files) {
  return std::make_shared<WholeFiles>(std::move(files));
}

}  // namespace

TablePtr OpenWholeFiles(const std::vector<std::string>& locations) {
  return TableOfWholeFiles(ListFiles(locations, {}));
}

}  // namespace tammar::internal
