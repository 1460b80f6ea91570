#include "io/write/single_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "core/value.h"
#include "io/folder/walk.h"
#include "io/write/folder_transaction.h"

namespace tammar::internal {
namespace {

class Encode : public Operator {
 public:
  Encode(const Encoding& encoding, ChannelContext& context, MemoryMeter& /*meter*/)
      : encoding_(encoding), encoder_(MakeEncoder(encoding, EncodersBytes(context.run()))) {}

  void Push(Batch batch, int /*stream*/) override {
    if (batch.rows == 0) return;
    if (rows_ == 0) encoding_.CheckColumns(*batch.schema);
    encoder_->Add(batch);
    rows_ += batch.rows;
  }

  void Finish(int /*stream*/) override { has_ended_ = true; }

  Poll Pull(Batch& out) override {
    if (!has_ended_ && !encoder_->is_full()) return Poll::kNeedsInput;
    if (has_emitted_ && rows_ == 0) return Poll::kFinished;
    has_emitted_ = true;
    out = rows_ == 0 ? Batch::Empty(PortionSchema()) : TakePortion();
    return Poll::kOutput;
  }

 private:
  Batch TakePortion() {
    const auto bytes = std::make_shared<const std::string>(encoder_->Take());
    const auto portion = Vector::Make(TypeId::kBinary, 1);
    *portion->mutable_values<StringView>() = StringView(*bytes);
    portion->Retain(bytes);
    const Value rows = Value::Integer(TypeId::kInt64, rows_);
    rows_ = 0;
    return {PortionSchema(), {Column(portion), rows.Repeat(1)}, 1};
  }

  const Encoding& encoding_;
  std::unique_ptr<Encoder> encoder_;
  size_t rows_ = 0;
  bool has_ended_ = false;
  bool has_emitted_ = false;
};

class AssemblePortions : public Operator {
 public:
  AssemblePortions(const std::shared_ptr<SingleFileOutput>& output, ChannelContext& /*context*/,
                   MemoryMeter& /*meter*/)
      : output_(*output) {}

  void Push(Batch batch, int /*stream*/) override { output_.Add(batch); }
  void Finish(int /*stream*/) override { has_ended_ = true; }
  Poll Pull(Batch& /*out*/) override { return has_ended_ ? Poll::kFinished : Poll::kNeedsInput; }

 private:
  SingleFileOutput& output_;
  bool has_ended_ = false;
};

[[noreturn]] void FailExists(const std::string& path) {
  Fail(Fault::kIo, "'", path, "' already exists; give the mode overwrite to replace it");
}

// Renames `draft` unless `path` exists. Where that takes a link, `draft` remains as a second name.
void MoveToFreeName(const std::string& draft, const std::string& path) {
  const int renamed = renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE);
  if (renamed == 0) return;
  // NFS lacks that flag.
  if (errno == EINVAL) {
    const int linked = link(draft.c_str(), path.c_str());
    if (linked == 0) return;
  }
  if (errno == EEXIST) FailExists(path);
  FailOnPath("write", path, {errno, std::generic_category()});
}

}  // namespace

PendingFile::PendingFile(Destination place, WriteMode mode)
    : place_(std::move(place)),
      mode_(mode),
      is_device_(CheckedKind() == Destination::Kind::kDevice) {
  if (!is_device_) CheckOutsideLogs(place_);
  if (!place_.cloud && !is_device_) {
    scratch_.emplace(NewScratch(place_), place_.path);
    for (const std::string& above : FoldersAbove({place_.path}, nullptr)) scratch_->Sweep({above});
  }
  if (!is_device_) RecoverFoldersAbove(place_);
  CheckIsFree();
  Open();
}

Destination::Kind PendingFile::CheckedKind() const {
  if (mode_ != WriteMode::kError && mode_ != WriteMode::kOverwrite) {
    Fail(Fault::kQuery, "'", place_.path, "' is one file, so the mode must be error or overwrite");
  }
  const Destination::Kind kind = place_.kind();
  if (kind == Destination::Kind::kFolder) Fail(Fault::kIo, "'", place_.path, "' is a folder");
  return kind;
}

void PendingFile::CheckIsFree() const {
  if (mode_ == WriteMode::kError && CheckedKind() == Destination::Kind::kFile) {
    FailExists(place_.path);
  }
}

void PendingFile::Open() {
  file_.emplace(draft(), place_.path,
                mode_ == WriteMode::kError ? WriteCondition::Absent() : WriteCondition());
}

bool PendingFile::Restart() {
  if (is_device_) return file_->size() == 0;
  Open();
  return true;
}

void PendingFile::Commit() {
  namespace fs = std::filesystem;
  if (!is_device_) RecoverFoldersAbove(place_);
  CheckIsFree();
  const bool replaces = CheckedKind() == Destination::Kind::kFile;
  const bool is_closed = file_->TryClose();
  if (!is_closed) FailExists(place_.path);
  if (!scratch_) return;
  const std::string draft_path = draft().path;
  try {
    if (replaces) {
      SyncFile(draft_path);
      fs::permissions(draft_path, fs::status(place_.path).permissions());
    }
    fs::create_directories(fs::path(place_.path).parent_path());
    if (mode_ == WriteMode::kError) {
      MoveToFreeName(draft_path, place_.path);
    } else {
      fs::rename(draft_path, place_.path);
    }
    scratch_.reset();
  } catch (const fs::filesystem_error& error) {
    FailOnPath("write", place_.path, error.code());
  }
}

SingleFileOutput::SingleFileOutput(const Destination& place, WriteMode mode, Encoding encoding,
                                   SchemaPtr schema)
    : encoding_(std::move(encoding)), schema_(std::move(schema)), pending_(place, mode) {}

void SingleFileOutput::Add(const Batch& portions) {
  const std::scoped_lock lock(mutex_);
  for (size_t row = 0; row < portions.rows; ++row) {
    if (!assembler_) {
      assembler_ = MakeAssembler(encoding_, schema_->names(), Schema({}), pending_.file());
    }
    assembler_->Append(portions.columns[0].At<StringView>(row).view());
    rows_ += portions.columns[1].At<int64_t>(row);
  }
}

bool SingleFileOutput::Reset() {
  const std::scoped_lock lock(mutex_);
  assembler_.reset();
  rows_ = 0;
  return pending_.Restart();
}

int64_t SingleFileOutput::Commit() {
  const std::scoped_lock lock(mutex_);
  if (assembler_) {
    assembler_->Finish();
  } else {
    WriteWithoutRows(encoding_, schema_, pending_.file());
  }
  pending_.Commit();
  return rows_;
}

const SchemaPtr& PortionSchema() {
  static const auto* const kSchema =
      new SchemaPtr(MakeSchema({{"portion", TypeId::kBinary}, {"rows", TypeId::kInt64}}));
  return *kSchema;
}

OperatorSpecPtr EncodeSpec(Encoding encoding) {
  std::string text = Cat("Encode as *", encoding.extension());
  return MakeOperatorSpec<Encode>(std::move(text), std::move(encoding));
}

OperatorSpecPtr AssembleSpec(std::shared_ptr<SingleFileOutput> output, const std::string& path) {
  return MakeOperatorSpec<AssemblePortions>(Cat("Write '", path, "'"), std::move(output));
}

}  // namespace tammar::internal
