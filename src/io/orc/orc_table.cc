#include "io/orc/orc_table.h"

#include <arrow/record_batch.h>

#include "io/column_union.h"
#include "io/folder/data_files.h"
#include "io/orc/orc_reader.h"
#include "io/parallel.h"
#include "io/plain_file_table.h"

namespace tammar::internal {
namespace {

struct OrcStripe {
  size_t file = 0;
  size_t index = 0;
  int64_t rows = 0;
};

struct OrcInput {
  std::vector<DataFile> files;
  std::vector<OrcStripe> stripes;
};

class OrcSource : public Source {
 public:
  OrcSource(const OrcInput& input, SchemaPtr columns, RunContext& run)
      : input_(input), columns_(std::move(columns)), run_(run) {}

  void Start(size_t item) override {
    const OrcStripe& stripe = input_.stripes[item];
    if (file_ != &input_.files[stripe.file]) reader_.emplace(input_.files[stripe.file]);
    file_ = &input_.files[stripe.file];
    std::vector<std::string> wanted = columns_->names();
    std::erase_if(wanted, [&](const std::string& name) { return !reader_->schema()->Find(name); });
    decodes_ = !wanted.empty();
    if (decodes_) reader_->Start(stripe.index, wanted);
    rows_left_ = stripe.rows;
  }

  bool Next(Batch& out) override {
    if (rows_left_ <= 0) return false;
    const std::shared_ptr<arrow::RecordBatch> batch =
        decodes_ ? reader_->Next()
                 : arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector()),
                                            std::min<int64_t>(rows_left_, kUserBatchRows),
                                            arrow::ArrayVector());
    if (!batch || batch->num_rows() > rows_left_) {
      Fail(Fault::kData, "cannot read ORC file '", file_->path,
           "': a stripe does not have the rows that the footer counts");
    }
    run_.bytes_read += reader_->TakeBytesRead();
    rows_left_ -= batch->num_rows();
    out = ToTableBatch(*batch, *reader_->schema(), columns_, "ORC", *file_);
    return true;
  }

 private:
  const OrcInput& input_;
  SchemaPtr columns_;
  RunContext& run_;
  const DataFile* file_ = nullptr;
  std::optional<OrcReader> reader_;
  // False if the file has none of the columns, so that its rows need only be counted.
  bool decodes_ = false;
  int64_t rows_left_ = 0;
};

FileFormatPtr OrcFormatOf(SchemaPtr settled);

class OrcFormat : public FileFormat {
 public:
  explicit OrcFormat(SchemaPtr settled) : settled_(std::move(settled)) {}

  FileTablePtr Open(TableFiles files) const override {
    const auto input = std::make_shared<OrcInput>(OrcInput{files.files});
    std::vector<SchemaPtr> schemas(files.files.size());
    std::vector<std::vector<int64_t>> stripes(files.files.size());
    ForEachFile(files.files, [&](size_t i) {
      // Hive leaves an empty file for a bucket without rows.
      if (files.files[i].size == 0 && files.files_sharing_sample() > 1) return;
      const OrcReader reader(files.files[i]);
      schemas[i] = reader.schema();
      stripes[i] = reader.stripes();
    });
    ColumnUnion columns(files, settled_);
    PlainFileSpec spec;
    for (size_t file = 0; file < schemas.size(); ++file) {
      if (schemas[file]) columns.Add(files.files[file], *schemas[file]);
      for (size_t index = 0; index < stripes[file].size(); ++index) {
        input->stripes.push_back({file, index, stripes[file][index]});
        spec.rows += static_cast<double>(stripes[file][index]);
      }
    }
    spec.fields = columns.fields();
    spec.stated_types = columns.hidden_types();
    spec.format = OrcFormatOf(MakeSchema(spec.fields));
    spec.items = input->stripes.size();
    spec.file_of = [input](size_t item) { return input->stripes[item].file; };
    spec.open = [input](const SchemaPtr& wanted, ChannelContext& context) {
      return std::make_unique<OrcSource>(*input, wanted, context.run());
    };
    return MakePlainFileTable(std::move(files), std::move(spec));
  }

  void Save(Archive& archive) const override { archive.SaveCall<&OrcFormatOf>(settled_); }

 private:
  SchemaPtr settled_;
};

FileFormatPtr OrcFormatOf(SchemaPtr settled) {
  return std::make_shared<OrcFormat>(std::move(settled));
}

}  // namespace

TablePtr OpenOrc(const std::vector<std::string>& locations, const OrcOptions& options) {
  return OpenFiles(OrcFormat(nullptr), "orc", locations, kOrcEndings, options.partitions,
                   options.filename);
}

}  // namespace tammar::internal
