#include "io/write/draft_writer.h"

#include <algorithm>
#include <random>

#include "core/archive.h"
#include "core/hash.h"
#include "core/process_memory.h"
#include "core/value.h"
#include "io/folder/part_names.h"
#include "io/write/partition_buffer.h"
#include "io/write/partition_folders.h"

namespace tammar::internal {
namespace {

// The numbers come from the system, since a replay repeats the engine's own.
std::string UnusedDraftName() {
  std::random_device random;
  // The name lacks the format's extension, so that no glob for data finds it.
  return Cat(random(), '-', random(), '-', random(), ".tmp");
}

// One open file in the scratch folder.
class Draft {
 public:
  Draft(const DraftOptions& options, std::string filename, const Schema& columns,
        const Schema& keys, const RunContext& run)
      : scratch_(options.scratch),
        filename_(std::move(filename)),
        is_logged_(run.logs_lineage),
        digest_(std::hash<std::string>()(filename_)),
        file_(scratch_ / name_, filename_),
        encoder_(MakeEncoder(options.encoding, EncodersBytes(run))),
        assembler_(MakeAssembler(options.encoding, columns.names(), keys, file_)) {}

  size_t rows() const { return rows_; }
  int64_t bytes() const { return file_.size(); }

  void Add(const Batch& batch) {
    if (encoder_->is_full()) WritePortion();
    encoder_->Add(batch);
    rows_ += batch.rows;
  }

  // Completes the file, and returns its row of DraftSchema.
  Batch Close(const std::string& schema) {
    WritePortion();
    assembler_->Finish();
    file_.Close();
    const std::string draft = is_logged_ ? Cat(digest_) : name_;
    if (is_logged_) OutputFile(scratch_ / Cat(draft, '=', name_), filename_).Close();
    return {DraftSchema(),
            {Value::String(filename_).Repeat(1), Value::Integer(TypeId::kInt64, rows_).Repeat(1),
             Value::String(draft).Repeat(1), Value::String(schema, TypeId::kBinary).Repeat(1)},
            1};
  }

 private:
  void WritePortion() {
    const std::string portion = encoder_->Take();
    if (is_logged_) digest_ = CombineHashes(digest_, std::hash<std::string>()(portion));
    assembler_->Append(portion);
  }

  const Destination& scratch_;
  std::string filename_;
  std::string name_ = UnusedDraftName();
  bool is_logged_;
  uint64_t digest_;
  OutputFile file_;
  std::unique_ptr<Encoder> encoder_;
  std::unique_ptr<Assembler> assembler_;
  size_t rows_ = 0;
};

std::vector<std::string> StoredNames(const DraftOptions& options, const Schema& schema) {
  std::vector<std::string> names = schema.names();
  for (const std::string& key : options.partition_by) std::erase(names, key);
  if (!options.gather_by.empty()) std::erase(names, options.gather_by);
  return names;
}

// An open file takes memory, so only the first partitions get one at once. The rows of the others
// wait for the end of the input, and are then written one partition at a time.
class DraftWriter : public Operator {
 public:
  DraftWriter(const DraftOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options), context_(context), meter_(meter) {}

  void Push(Batch batch, int /*stream*/) override {
    if (batch.rows == 0) return;
    if (!stored_) Bind(*batch.schema);
    const Batch stored = batch.Project(stored_columns_, stored_);
    if (key_columns_.empty()) return Write(open_[0], {}, stored);
    const std::vector<uint32_t> partitions = folders_.Assign(batch.Project(key_columns_, keys_));
    std::vector<uint32_t> slots = partitions;
    for (uint32_t& slot : slots) slot = slot < open_files_ ? slot : kOpenFiles;
    const std::vector<IndicesPtr> rows = GroupRowsByPartition(slots, kOpenFiles + 1);
    for (uint32_t slot = 0; slot <= kOpenFiles; ++slot) {
      if (!rows[slot] || rows[slot]->size() == 0) continue;
      if (slot == kOpenFiles) {
        waiting_->Add(stored, *rows[slot], partitions);
      } else {
        Write(open_[slot], folders_[slot], stored.Select(rows[slot]));
      }
    }
  }

  void Finish(int /*stream*/) override {
    has_ended_ = true;
    // Arrow's encoders have another allocator, and cannot reuse what the reader has freed.
    if (waiting_ && open_files_ == 0) MeasureProcess(context_.run().memory->limit());
  }

  Poll Pull(Batch& out) override {
    if (closed_.rows() == 0 && !has_ended_) return Poll::kNeedsInput;
    if (closed_.rows() == 0) {
      const bool has_worked = WriteRest();
      if (has_worked) return Poll::kYield;
    }
    if (closed_.rows() == 0 && has_emitted_) return Poll::kFinished;
    has_emitted_ = true;
    out = closed_.Finish();
    return Poll::kOutput;
  }

 private:
  static constexpr uint32_t kOpenFiles = 8;

  void Bind(const Schema& schema) {
    CheckDraftColumns(options_, schema);
    if (!options_.scratch.cloud && options_.scratch.kind() != Destination::Kind::kFolder) {
      Fail(Fault::kIo, "a worker does not share the driver's folder '", options_.folder,
           "'; write to a shared folder, to S3, or to one file");
    }
    stored_ = schema.Select(StoredNames(options_, schema));
    stored_columns_ = schema.IndicesOf(stored_->names());
    keys_ = schema.Select(options_.partition_by);
    key_columns_ = schema.IndicesOf(options_.partition_by);
    input_ = MakeSchema(schema.fields());
    unreported_schema_ = ToBytes(input_);
    waiting_.emplace(stored_, context_, meter_);
    // Each column of an open Parquet file has buffers and a hash table of its own.
    constexpr size_t kBytesOfColumn = size_t{64} << 10;
    const size_t of_columns = stored_->size() * kBytesOfColumn;
    const size_t room = EncodersBytes(context_.run());
    // A file that is too wide for its share waits until the reader has given its memory back.
    open_files_ = std::clamp<size_t>(room / (kMaxPortionBytes + of_columns),
                                     of_columns > room ? 0 : 1, kOpenFiles);
  }

  // Opens `draft` if need be, and starts a new file whenever one is full.
  void Write(std::optional<Draft>& draft, const PartitionFolder& partition, const Batch& batch) {
    // S3 copies up to 5 GB in one request.
    constexpr int64_t kLargestFile = int64_t{2} << 30;
    for (size_t done = 0; done < batch.rows;) {
      context_.run().CheckCancelled();
      if (!draft) {
        const std::string name =
            options_.NameOf(*input_, context_.channel(), files_, partition.suffixes);
        ++files_;
        draft.emplace(options_, Cat(options_.folder, '/', partition.path, name), *stored_, *keys_,
                      context_.run());
      }
      const size_t rows = std::min(batch.rows - done, options_.rows_per_file - draft->rows());
      draft->Add(rows == batch.rows ? batch : batch.Slice(done, rows));
      done += rows;
      if (draft->rows() == options_.rows_per_file || draft->bytes() >= kLargestFile) Close(draft);
    }
  }

  void Close(std::optional<Draft>& draft) {
    if (!draft) return;
    closed_.Append(draft->Close(unreported_schema_));
    unreported_schema_.clear();
    draft.reset();
  }

  // Does one step of the work that is left after the input has ended: closes a file, or writes a
  // batch of the waiting rows. Returns false if nothing was left.
  bool WriteRest() {
    for (std::optional<Draft>& draft : open_) {
      if (!draft) continue;
      Close(draft);
      return true;
    }
    uint32_t partition = 0;
    Batch rows;
    const bool has_rows = waiting_ && waiting_->Next(partition, rows);
    if (!has_rows) {
      const bool was_open = late_.has_value();
      Close(late_);
      return was_open;
    }
    if (partition != late_partition_) Close(late_);
    late_partition_ = partition;
    Write(late_, folders_[partition], rows);
    return true;
  }

  const DraftOptions& options_;
  ChannelContext& context_;
  MemoryMeter& meter_;
  SchemaPtr input_;
  SchemaPtr stored_;
  SchemaPtr keys_;
  std::string unreported_schema_;
  std::vector<size_t> stored_columns_;
  std::vector<size_t> key_columns_;
  PartitionFolders folders_;
  std::array<std::optional<Draft>, kOpenFiles> open_;
  size_t open_files_ = 0;
  std::optional<PartitionBuffer> waiting_;
  std::optional<Draft> late_;  // The file to which waiting rows are being written.
  uint32_t late_partition_ = 0;
  size_t files_ = options_.first_number;
  BatchBuilder closed_{DraftSchema()};
  bool has_ended_ = false;
  bool has_emitted_ = false;
};

}  // namespace

std::string DraftOptions::NameOf(const Schema& schema, int channel, size_t number,
                                 std::string_view suffixes) const {
  if (!has_own_prefix) {
    return Cat(prefix, '-', channel, '-', number, suffixes, encoding.extension());
  }
  std::string columns = JoinText(partition_by, "\n");
  for (const Field& field : schema.fields()) columns += Cat('\0', field.name, '\0', field.type);
  if (encoding.csv) columns += Cat('\0', *encoding.csv->separator, encoding.csv->header ? 1 : 0);
  const auto padded = [](const std::string& text) {
    constexpr size_t kDigits = 6;
    return std::string(kDigits - std::min(kDigits, text.size()), '0') + text;
  };
  return Cat(prefix, '-', DigestOfColumns(columns), '-', padded(Cat(channel)), '-',
             padded(Cat(number)), suffixes, encoding.extension());
}

const SchemaPtr& DraftSchema() {
  static const auto* const kSchema = new SchemaPtr(MakeSchema({{"filename", TypeId::kString},
                                                               {"rows", TypeId::kInt64},
                                                               {"draft", TypeId::kString},
                                                               {"schema", TypeId::kBinary}}));
  return *kSchema;
}

OperatorSpecPtr DraftWriterSpec(DraftOptions options) {
  std::string text = Cat("Write '", options.folder, "/*", options.encoding.extension(), "'");
  if (!options.partition_by.empty()) text += Cat(" by ", JoinText(options.partition_by));
  return MakeOperatorSpec<DraftWriter>(std::move(text), std::move(options));
}

void CheckDraftColumns(const DraftOptions& options, const Schema& schema) {
  PartitionFolders::CheckColumns(*schema.Select(options.partition_by));
  const SchemaPtr stored = schema.Select(StoredNames(options, schema));
  if (stored->size() == 0) Fail(Fault::kQuery, "partition_by leaves no column for the files");
  options.encoding.CheckColumns(*stored);
}

}  // namespace tammar::internal
