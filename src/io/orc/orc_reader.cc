#include "io/orc/orc_reader.h"

#include <arrow/adapters/orc/adapter.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "io/parquet/legacy_calendar.h"
#include "io/varint.h"

namespace tammar::internal {
namespace {

// Returns the bytes of a field in a message of Protocol Buffers that has only varints and strings,
// as ORC's tail and footer do. They are empty if there is no such field. Arrow exports neither
// ORC's generated classes nor the library of Protocol Buffers.
std::string_view ProtobufField(std::string_view message, uint64_t number) {
  constexpr uint64_t kWireTypes = 8;
  constexpr uint64_t kLengthDelimited = 2;
  while (const std::optional<uint64_t> tag = TakeVarint(message)) {
    const std::string_view start = message;
    const uint64_t varint = TakeVarint(message).value_or(0);
    std::string_view field = start.substr(0, start.size() - message.size());
    if (*tag % kWireTypes == kLengthDelimited) {
      field = message.substr(0, varint);
      message.remove_prefix(field.size());
    }
    if (*tag / kWireTypes == number) return field;
  }
  return {};
}

// Hive and Spark count the days before 15 October 1582 by the Julian calendar. Arrow does not read
// the footer's field that says so. Java's writer had that calendar before there was the field.
bool HasJulianDates(arrow::adapters::orc::ORCFileReader& file) {
  constexpr uint64_t kFooter = 2;
  constexpr uint64_t kCalendar = 11;
  constexpr uint64_t kJulianGregorian = 1;
  const std::string tail = file.GetSerializedFileTail();
  std::string_view field = ProtobufField(ProtobufField(tail, kFooter), kCalendar);
  const uint64_t calendar = TakeVarint(field).value_or(0);
  if (calendar != 0) return calendar == kJulianGregorian;
  return file.GetWriterId() == arrow::adapters::orc::WriterId::kOrcJava;
}

}  // namespace

// Arrow's adapter turns each exception into a status. This wrapper keeps the exceptions of the file
// itself, such as an interrupt or the error for a changed object, so that they can be rethrown as
// they were.
class OrcReader::Input final : public arrow::io::RandomAccessFile {
 public:
  explicit Input(const DataFile& file) : file_(OpenFile(file)), size_(file.size) {}

  size_t TakeBytesRead() { return std::exchange(bytes_read_, 0); }
  void RethrowFailure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    try {
      ARROW_ASSIGN_OR_RAISE(size, file_->ReadAt(position_, size, out));
    } catch (...) {
      failure_ = std::current_exception();
      return arrow::Status::IOError("");
    }
    position_ += size;
    bytes_read_ += size;
    return size;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t /*size*/) override {
    return arrow::Status::NotImplemented("ORC's library reads into its own buffers");
  }
  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  const std::shared_ptr<arrow::io::RandomAccessFile> file_;
  const int64_t size_;
  int64_t position_ = 0;
  size_t bytes_read_ = 0;
  std::exception_ptr failure_;
};

OrcReader::OrcReader(const DataFile& file)
    : subject_(Cat("cannot read ORC file '", file.path, "'")),
      input_(std::make_shared<Input>(file)) {
  auto opened = arrow::adapters::orc::ORCFileReader::Open(input_, arrow::default_memory_pool());
  CheckDecoded(opened.status());
  file_ = std::move(opened).ValueUnsafe();
  try {
    schema_ = ImportSchema(*Unwrap(file_->ReadSchema()));
    has_julian_dates_ = HasJulianDates(*file_);
  } catch (const std::exception& error) {
    Fail(Fault::kData, subject_, ": ", error.what());
  }
}

OrcReader::~OrcReader() = default;

void OrcReader::CheckDecoded(const arrow::Status& status) const {
  input_->RethrowFailure();
  Check(status, Fault::kData, subject_);
}

std::vector<int64_t> OrcReader::stripes() const {
  std::vector<int64_t> rows(file_->NumberOfStripes());
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = file_->GetStripeInformation(i).num_rows;
  return rows;
}

size_t OrcReader::TakeBytesRead() { return input_->TakeBytesRead(); }

void OrcReader::Start(size_t stripe, const std::vector<std::string>& columns) {
  constexpr int64_t kRowsAtOnce = 8192;
  auto reader = file_->GetStripeReader(static_cast<int64_t>(stripe), kRowsAtOnce, columns);
  CheckDecoded(reader.status());
  stripe_ = *std::move(reader);
  // A name such as "a.b" may also be the path of a field in a struct.
  for (const std::string& name : columns) {
    const auto field = stripe_->schema()->GetFieldByName(name);
    if (!field || Type::FromArrow(*field) != schema_->TypeOf(name)) {
      Fail(Fault::kData, subject_, ": the name of column '", name, "' is ambiguous");
    }
  }
}

std::shared_ptr<arrow::RecordBatch> OrcReader::Next() {
  const auto read = stripe_->Next();
  CheckDecoded(read.status());
  const std::shared_ptr<arrow::RecordBatch>& batch = *read;
  if (!batch) return nullptr;
  CheckDecoded(batch->ValidateFull());
  if (!has_julian_dates_) return batch;
  arrow::ArrayDataVector columns;
  for (const auto& column : batch->column_data()) {
    columns.push_back(pq::WithGregorianDates(*column));
  }
  return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns));
}

}  // namespace tammar::internal
