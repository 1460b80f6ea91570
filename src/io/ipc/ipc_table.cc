#include "io/ipc/ipc_table.h"

#include <arrow/record_batch.h>

#include "io/column_union.h"
#include "io/folder/data_files.h"
#include "io/ipc/ipc_reader.h"
#include "io/parallel.h"
#include "io/plain_file_table.h"

namespace tammar::internal {
namespace {

struct IpcFile {
  DataFile stored;
  SchemaPtr schema;
  std::optional<size_t> batches;
};

struct IpcItem {
  size_t file = 0;
  size_t first_batch = 0;
  size_t end_batch = SIZE_MAX;
};

struct IpcInput {
  std::vector<IpcFile> files;
  std::vector<IpcItem> items;
};

class IpcSource : public Source {
 public:
  IpcSource(const IpcInput& input, SchemaPtr columns, RunContext& run)
      : input_(input), columns_(std::move(columns)), run_(run) {}

  void Start(size_t item) override {
    item_ = input_.items[item];
    const IpcFile& file = input_.files[item_.file];
    if (file_ == &file && file.batches) return;
    std::vector<int> wanted;
    for (size_t i = 0; i < file.schema->size(); ++i) {
      if (columns_->Find((*file.schema)[i].name)) wanted.push_back(static_cast<int>(i));
    }
    // An empty list would decode all columns, so a count of rows asks for one.
    if (wanted.empty() && file.schema->size() > 0) wanted = {0};
    reader_.emplace(file.stored, wanted, &run_.bytes_read);
    file_ = &file;
  }

  bool Next(Batch& out) override {
    if (!batch_ || next_row_ == batch_->num_rows()) {
      batch_ = nullptr;
      next_row_ = 0;
      if (item_.first_batch >= item_.end_batch) return false;
      batch_ = reader_->Read(item_.first_batch);
      ++item_.first_batch;
      if (!batch_) return false;
    }
    const int64_t rows = std::min<int64_t>(kUserBatchRows, batch_->num_rows() - next_row_);
    out = ToTableBatch(*batch_->Slice(next_row_, rows), *reader_->schema(), columns_, "Arrow IPC",
                       file_->stored);
    next_row_ += rows;
    return true;
  }

 private:
  const IpcInput& input_;
  SchemaPtr columns_;
  RunContext& run_;
  const IpcFile* file_ = nullptr;
  std::optional<IpcReader> reader_;
  IpcItem item_;  // The batches of the work item that are left to read.
  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t next_row_ = 0;
};

void AddItems(size_t position, const IpcFile& file, std::vector<IpcItem>& items) {
  if (!file.batches) {
    items.push_back({position});
    return;
  }
  constexpr size_t kItemBytes = size_t{4} << 20;
  const size_t step = std::max<size_t>(1, *file.batches * kItemBytes / file.stored.size);
  for (size_t first = 0; first < *file.batches; first += step) {
    items.push_back({position, first, first + step});
  }
}

// The footer does not count the rows, and counting them would take a read for each batch.
double GuessRows(const IpcFile& file) {
  constexpr size_t kValueBytes = 8;
  return static_cast<double>(file.stored.size) /
         static_cast<double>(kValueBytes * std::max<size_t>(1, file.schema->size()));
}

FileFormatPtr IpcFormatOf(SchemaPtr settled);

class IpcFormat : public FileFormat {
 public:
  explicit IpcFormat(SchemaPtr settled) : settled_(std::move(settled)) {}

  FileTablePtr Open(TableFiles files) const override {
    const auto input = std::make_shared<IpcInput>();
    input->files.resize(files.files.size());
    ForEachFile(files.files, [&](size_t i) {
      const IpcReader reader(files.files[i]);
      input->files[i] = {files.files[i], reader.schema(), reader.batches()};
    });
    ColumnUnion columns(files, settled_);
    PlainFileSpec spec;
    for (size_t i = 0; i < input->files.size(); ++i) {
      columns.Add(files.files[i], *input->files[i].schema);
      AddItems(i, input->files[i], input->items);
      spec.rows += GuessRows(input->files[i]);
    }
    spec.fields = columns.fields();
    spec.items = input->items.size();
    spec.file_of = [input](size_t item) { return input->items[item].file; };
    spec.open = [input](const SchemaPtr& wanted, ChannelContext& context) {
      return std::make_unique<IpcSource>(*input, wanted, context.run());
    };
    spec.format = IpcFormatOf(MakeSchema(spec.fields));
    spec.stated_types = columns.hidden_types();
    return MakePlainFileTable(std::move(files), std::move(spec));
  }

  void Save(Archive& archive) const override { archive.SaveCall<&IpcFormatOf>(settled_); }

 private:
  SchemaPtr settled_;
};

FileFormatPtr IpcFormatOf(SchemaPtr settled) {
  return std::make_shared<IpcFormat>(std::move(settled));
}

}  // namespace

TablePtr OpenIpc(const std::vector<std::string>& locations, const IpcOptions& options) {
  return OpenFiles(IpcFormat(nullptr), "ipc", locations, kIpcEndings, options.partitions,
                   options.filename);
}

}  // namespace tammar::internal
