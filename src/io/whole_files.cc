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
    for (const Field& field : schema_->fields()) out.columns.push_back(ColumnOf(field.type));
    files_ = {};
    return true;
  }

 private:
  // No two of the table's columns have the same type, so the type tells which column is wanted.
  Column ColumnOf(const Type& type) const {
    const auto vector = Vector::Make(type, files_.size());
    for (size_t row = 0; row < files_.size(); ++row) {
      const DataFile& file = files_[row];
      if (type.layout() == Layout::kString) {
        vector->mutable_values<StringView>()[row] =
            type.is(TypeId::kBinary) ? Read(file, *vector) : vector->heap().Copy(file.path);
      } else {
        vector->mutable_values<int64_t>()[row] =
            type.is(TypeId::kInt64) ? file.size : file.modified_nanos / 1000;
      }
    }
    return Column(vector);
  }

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

TablePtr TableOfWholeFiles(std::vector<DataFile> files, bool has_details);

class WholeFiles : public Table {
 public:
  WholeFiles(std::vector<DataFile> files, bool has_details)
      : files_(std::move(files)), has_details_(has_details) {
    std::vector<Field> fields = {{"filename", TypeId::kString}, {"object", TypeId::kBinary}};
    if (has_details) {
      fields.push_back({"size", TypeId::kInt64});
      fields.push_back({"last_modified", Type::Timestamp(TimeUnit::kMicro, "UTC")});
    }
    schema_ = MakeSchema(std::move(fields));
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
  void Save(Archive& archive) const override {
    archive.SaveCall<&TableOfWholeFiles>(files_, has_details_);
  }

 private:
  std::vector<DataFile> files_;
  bool has_details_;
  SchemaPtr schema_;
  std::vector<FileRun> items_;
};

TablePtr TableOfWholeFiles(std::vector<DataFile> files, bool has_details) {
  return std::make_shared<WholeFiles>(std::move(files), has_details);
}

}  // namespace

TablePtr OpenWholeFiles(const std::vector<std::string>& locations, bool has_details) {
  return TableOfWholeFiles(ListFiles(locations, {}), has_details);
}

}  // namespace tammar::internal
