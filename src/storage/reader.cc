#include "storage/reader.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "core/arrow_status.h"

namespace tammar::internal::storage {
namespace {

[[noreturn]] void FailCancelled() { Fail(Fault::kResources, "the read was cancelled"); }

// Keeps `width` readers open, and reads the first of them.
class ReaderChain : public Reader {
 public:
  ReaderChain(std::vector<OpenReader> readers, size_t width)
      : readers_(std::move(readers)), width_(width) {}

  ArrowBatch Next() override {
    while (true) {
      while (open_.size() < width_ && opened_ < readers_.size()) {
        ReaderPtr reader = readers_[opened_++]();
        const std::scoped_lock lock(mutex_);
        if (is_cancelled_) FailCancelled();
        open_.push_back(std::move(reader));
      }
      if (open_.empty()) return nullptr;
      if (ArrowBatch batch = open_.front()->Next()) return batch;
      const std::scoped_lock lock(mutex_);
      open_.pop_front();
    }
  }

  void Cancel() override {
    const std::scoped_lock lock(mutex_);
    is_cancelled_ = true;
    for (const ReaderPtr& reader : open_) reader->Cancel();
  }

 private:
  std::vector<OpenReader> readers_;
  size_t width_;
  size_t opened_ = 0;
  std::mutex mutex_;
  std::deque<ReaderPtr> open_;
  bool is_cancelled_ = false;
};

class SkippingReader : public Reader {
 public:
  SkippingReader(ReaderPtr input, int64_t rows) : input_(std::move(input)), rows_(rows) {}

  ArrowBatch Next() override {
    while (const ArrowBatch batch = input_->Next()) {
      if (batch->num_rows() > rows_) return batch->Slice(std::exchange(rows_, 0));
      rows_ -= batch->num_rows();
    }
    return nullptr;
  }
  void Cancel() override { input_->Cancel(); }

 private:
  ReaderPtr input_;
  int64_t rows_;
};

struct Handoff {
  static constexpr int64_t kBytesAhead = 1 << 20;

  std::mutex mutex;
  std::condition_variable changed;
  ReaderPtr input;
  std::deque<ArrowBatch> batches;
  int64_t bytes = 0;
  std::exception_ptr failure;
  bool is_cancelled = false;
  bool is_done = false;

  static int64_t BytesOf(const ArrowBatch& batch) {
    constexpr int64_t kOverhead = 1024;
    return kOverhead + arrow::util::TotalBufferSize(*batch);
  }

  void Fill(const ReaderPtr& reader) {
    std::unique_lock lock(mutex);
    input = reader;
    while (true) {
      changed.wait(lock, [&] { return is_cancelled || bytes < kBytesAhead; });
      if (is_cancelled) return;
      lock.unlock();
      ArrowBatch batch = reader->Next();
      if (!batch) return;
      lock.lock();
      bytes += BytesOf(batch);
      batches.push_back(std::move(batch));
      changed.notify_all();
    }
  }

  void Run(const OpenReader& open) {
    std::exception_ptr thrown;
    try {
      Fill(open());
    } catch (...) {
      thrown = std::current_exception();
    }
    const std::scoped_lock lock(mutex);
    input.reset();
    failure = thrown;
    is_done = true;
    changed.notify_all();
  }
};

class ThreadedReader : public Reader {
 public:
  ThreadedReader(OpenReader open, std::function<void()> check)
      : check_(std::move(check)),
        thread_([handoff = handoff_, open = std::move(open)] { handoff->Run(open); }) {}

  ~ThreadedReader() override {
    ThreadedReader::Cancel();
    std::unique_lock lock(handoff_->mutex);
    const bool is_done = handoff_->changed.wait_for(lock, std::chrono::seconds(1),
                                                    [&] { return handoff_->is_done; });
    lock.unlock();
    // Neither Flight nor librados can interrupt a call that has had no answer at all.
    is_done ? thread_.join() : thread_.detach();
  }

  ArrowBatch Next() override {
    Handoff& state = *handoff_;
    std::unique_lock lock(state.mutex);
    const auto is_ready = [&] {
      return state.is_cancelled || state.is_done || !state.batches.empty();
    };
    while (!state.changed.wait_for(lock, std::chrono::milliseconds(50), is_ready)) check_();
    if (state.is_cancelled) FailCancelled();
    if (state.failure) std::rethrow_exception(state.failure);
    if (state.batches.empty()) return nullptr;
    ArrowBatch batch = std::move(state.batches.front());
    state.batches.pop_front();
    state.bytes -= Handoff::BytesOf(batch);
    state.changed.notify_all();
    return batch;
  }

  void Cancel() override {
    const std::scoped_lock lock(handoff_->mutex);
    handoff_->is_cancelled = true;
    if (handoff_->input) handoff_->input->Cancel();
    handoff_->changed.notify_all();
  }

 private:
  std::shared_ptr<Handoff> handoff_ = std::make_shared<Handoff>();
  std::function<void()> check_;
  std::thread thread_;
};

constexpr std::array<std::pair<Fault, arrow::StatusCode>, 5> kStatusCodes = {{
    {Fault::kQuery, arrow::StatusCode::Invalid},
    {Fault::kData, arrow::StatusCode::SerializationError},
    {Fault::kResources, arrow::StatusCode::CapacityError},
    {Fault::kIo, arrow::StatusCode::IOError},
    {Fault::kEngine, arrow::StatusCode::ExecutionError},
}};

struct ExceptionDetail : arrow::StatusDetail {
  const char* type_id() const override { return "tammar"; }
  std::string ToString() const override { return "from Tammar"; }

  std::exception_ptr thrown = std::current_exception();
};

}  // namespace

ReaderPtr Chained(std::vector<OpenReader> readers) {
  return std::make_shared<ReaderChain>(std::move(readers), 1);
}

ReaderPtr ReadAhead(OpenReader open, std::function<void()> check) {
  return std::make_shared<ThreadedReader>(std::move(open), std::move(check));
}

ReaderPtr Overlapped(std::vector<OpenReader> readers, size_t width) {
  for (OpenReader& reader : readers) reader = [open = reader] { return ReadAhead(open); };
  return std::make_shared<ReaderChain>(std::move(readers), width);
}

ReaderPtr Skipping(ReaderPtr reader, int64_t rows) {
  return std::make_shared<SkippingReader>(std::move(reader), std::max<int64_t>(rows, 0));
}

std::string EncodeBatches(const ArrowSchema& schema, const std::vector<ArrowBatch>& batches) {
  const auto sink = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto writer = Unwrap(arrow::ipc::MakeStreamWriter(sink, schema));
  for (const ArrowBatch& batch : batches) Check(writer->WriteRecordBatch(*batch));
  Check(writer->Close());
  return Unwrap(sink->Finish())->ToString();
}

std::vector<ArrowBatch> DecodeBatches(std::string_view bytes, std::string_view subject) {
  // The copy is aligned, and the batches own it.
  const arrow::Buffer view(bytes);
  const auto input =
      std::make_shared<arrow::io::BufferReader>(Unwrap(view.CopySlice(0, view.size())));
  const auto reader =
      Unwrap(arrow::ipc::RecordBatchStreamReader::Open(input), Fault::kData, subject);
  std::vector<ArrowBatch> batches = Unwrap(reader->ToRecordBatches(), Fault::kData, subject);
  for (const ArrowBatch& batch : batches) Check(batch->ValidateFull(), Fault::kData, subject);
  return batches;
}

arrow::Status StatusOfException() {
  Fault fault = Fault::kEngine;
  std::string message;
  try {
    throw;
  } catch (const Error& error) {
    fault = error.fault();
    message = error.what();
  } catch (const std::bad_alloc&) {
    fault = Fault::kResources;
    message = "out of memory";
  } catch (const std::exception& error) {
    message = error.what();
  }
  const auto* entry = std::ranges::find(kStatusCodes, fault, [](auto pair) { return pair.first; });
  return {entry->second, std::move(message), std::make_shared<ExceptionDetail>()};
}

void Rethrow(const arrow::Status& status, Fault otherwise) {
  if (const auto* detail = dynamic_cast<const ExceptionDetail*>(status.detail().get())) {
    std::rethrow_exception(detail->thrown);
  }
  Check(status, otherwise);
}

Fault FaultOf(const arrow::Status& status) {
  for (const auto& [fault, code] : kStatusCodes) {
    if (code == status.code()) return fault;
  }
  return Fault::kIo;
}

}  // namespace tammar::internal::storage
