#include "storage/client/retrying_read.h"

#include "storage/packed_rows.h"
#include "storage/read_ahead.h"

namespace tammar::internal::storage {
namespace {

// Every attempt starts at the first row, and skips the rows that earlier attempts delivered. That
// is correct only if the attempts give their rows in the same order. Two pushed attempts always do,
// and so do two plain ones. For a mix of the two, see Connection::orders_rows_as_client.
class RetryingRead final : public Stream<Batch> {
 public:
  explicit RetryingRead(ReadTask task) : task_(std::move(task)) { Attempt({}); }

  bool IsReady(const std::function<void()>& wake) override {
    try {
      return rows_->IsReady(wake);
    } catch (const Error&) {
      Recover();
      return IsReady(wake);
    }
  }

  std::optional<Batch> Next() override {
    try {
      std::optional<Batch> batch = rows_->Next();
      if (batch && batch->rows > 0) {
        delivered_rows_ += batch->rows;
        first_failure_.reset();
      }
      return batch;
    } catch (const Error&) {
      Recover();
      return Batch{};
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Starts another attempt after the error that is being handled, or else rethrows that error.
  void Recover() {
    try {
      throw;
    } catch (const Declined&) {
      if (delivered_rows_ > 0 && !task_.connection->orders_rows_as_client()) {
        RetryLater(Cat(task_.connection->settings().location,
                       ": the server has restarted, and does not run the rest of this scan"));
      } else {
        task_.request.reset();
        Attempt({});
      }
    } catch (const ServerGone& gone) {
      RetryLater(gone.what());
    }
  }

  void RetryLater(const std::string& failure) {
    const Clock::time_point now = Clock::now();
    if (!first_failure_) first_failure_ = now;
    if (now - *first_failure_ >= std::chrono::seconds(task_.connection->settings().timeout)) {
      Fail(Fault::kIo, failure);
    }
    constexpr std::chrono::milliseconds kRetryDelay{200};
    Attempt(kRetryDelay);
  }

  void Attempt(std::chrono::milliseconds delay) {
    rows_ = Skipping(task_.request ? Pushed(delay) : Plain(delay), delivered_rows_);
  }

  StreamPtr<Batch> Pushed(std::chrono::milliseconds delay) const {
    const auto run = [connection = task_.connection, request = *task_.request, delay] {
      SleepInterruptibly(delay);
      return connection->Run(request);
    };
    return Flattened<Batch, Packet>(OnThread<Packet>(run),
                                    [result = task_.result, bytes = task_.bytes](Packet packet) {
                                      *bytes += BytesIn(packet);
                                      return Unpacked(std::move(packet), result);
                                    });
  }

  StreamPtr<Batch> Plain(std::chrono::milliseconds delay) const {
    const auto fetch = [task = task_, delay] {
      SleepInterruptibly(delay);
      return task.connection->Fetch(*task.table, task.fragments, task.local_run->inputs());
    };
    const auto count = [bytes = task_.bytes](FetchedRows fetched) {
      *bytes += fetched.bytes;
      return StreamOf<FetchedRows>({std::move(fetched)});
    };
    SubplanRun& local_run = *task_.local_run;
    return local_run.Compute(
        local_run.Scan(Flattened<FetchedRows, FetchedRows>(OnThread<FetchedRows>(fetch), count)));
  }

  ReadTask task_;
  StreamPtr<Batch> rows_;
  size_t delivered_rows_ = 0;
  std::optional<Clock::time_point> first_failure_;
};

}  // namespace

StreamPtr<Batch> StartRead(ReadTask task) {
  return std::make_shared<RetryingRead>(std::move(task));
}

}  // namespace tammar::internal::storage
