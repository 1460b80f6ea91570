// The object class's handle on its runners; see runner_protocol.h.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/ceph/osd/runner_protocol.h"

namespace tammar::internal::storage {

/// Copies a range of the object to `out`, and returns whether it had all those bytes.
using ReadObject = std::function<bool(uint64_t offset, uint64_t size, char* out)>;

/// A child process, which the destructor kills. One thread at a time may use it.
class RunnerProcess {
 public:
  /// If the process cannot be started, it is never alive.
  explicit RunnerProcess(const std::string& program);
  RunnerProcess(const RunnerProcess&) = delete;
  RunnerProcess& operator=(const RunnerProcess&) = delete;
  ~RunnerProcess();

  /// Call it only between requests. A runner ends by itself when it has long been idle.
  bool IsAlive() const;
  /// Runs a request, and serves the runner's reads meanwhile. Returns nothing if the runner crashes
  /// or takes longer than kLongestRun. It must then not be used again.
  std::optional<std::string> Answer(uint64_t object_size, std::string_view request,
                                    const ReadObject& read) const;

 private:
  void Spawn(const std::string& program, int their_socket, int memory);
  bool Serve(std::string_view copies, const ReadObject& read) const;

  pid_t id_ = 0;
  int socket_ = -1;
  char* shared_ = nullptr;
};

/// Keeps up to `most` runners, and starts them as they are needed. Thread-safe.
class RunnerPool {
 public:
  RunnerPool(std::string program, size_t most) : program_(std::move(program)), most_(most) {}

  /// Like RunnerProcess::Answer, but also returns nothing while all runners are in use.
  std::optional<std::string> Answer(uint64_t object_size, std::string_view request,
                                    const ReadObject& read);

 private:
  std::unique_ptr<RunnerProcess> TakeIdle();

  const std::string program_;
  const size_t most_;
  std::atomic<size_t> taken_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<RunnerProcess>> idle_;
};

}  // namespace tammar::internal::storage
