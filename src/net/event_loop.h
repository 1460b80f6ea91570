#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>

namespace tammar::internal {

/// One thread that waits for sockets and timers, and runs their callbacks in turn. A callback must
/// neither wait nor throw. Thread-safe, and a callback may destroy the loop.
class EventLoop {
 public:
  /// Throws a resources error.
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  /// Callbacks that have not run are dropped.
  ~EventLoop();

  /// Callbacks that are due at the same time run in the order of these calls.
  void After(std::chrono::milliseconds delay, std::function<void()> callback);
  /// Calls `callback` at this interval for as long as it returns true.
  void Repeat(std::chrono::milliseconds interval, std::function<bool()> callback);

  /// Calls `on_ready` repeatedly while `descriptor` has input, has failed, or has room for output
  /// that was announced. The descriptor must stay open until Forget.
  void Watch(int descriptor, std::function<void()> on_ready);
  /// Says whether there is output waiting, so that room in the socket should wake the watcher.
  void AnnounceOutput(int descriptor, bool has_output);
  void Forget(int descriptor);

 private:
  class State;
  std::shared_ptr<State> state_;
  std::thread thread_;
};

}  // namespace tammar::internal
