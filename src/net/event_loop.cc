#include "net/event_loop.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <system_error>

#include "core/error.h"

namespace tammar::internal {

// A callback may own objects whose destructors call the loop, so none is destroyed under the lock.
class EventLoop::State {
 public:
  using Clock = std::chrono::steady_clock;

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    close(poller_);
    close(wakeup_);
  }

  void WatchWakeup() {
    Watch(wakeup_, [this] {
      eventfd_t ignored = 0;
      eventfd_read(wakeup_, &ignored);
    });
  }

  void Run() noexcept {
    constexpr int kEventsAtOnce = 64;
    std::array<epoll_event, kEventsAtOnce> events{};
    while (!is_stopping_) {
      const int count = epoll_wait(poller_, events.data(), kEventsAtOnce, MillisecondsToTimer());
      for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
        if (const std::function<void()> on_ready = WatcherOf(event.data.fd)) on_ready();
      }
      RunDueTimers();
    }
  }

  void Stop() {
    is_stopping_ = true;
    eventfd_write(wakeup_, 1);
  }

  void After(std::chrono::milliseconds delay, std::function<void()> callback) {
    const std::scoped_lock lock(mutex_);
    const auto added = timers_.emplace(Clock::now() + delay, std::move(callback));
    if (added == timers_.begin()) eventfd_write(wakeup_, 1);
  }

  void Repeat(std::chrono::milliseconds interval, std::function<bool()> callback) {
    After(interval, [this, interval, callback = std::move(callback)] {
      const bool repeats = callback();
      if (repeats) Repeat(interval, callback);
    });
  }

  void Watch(int descriptor, std::function<void()> on_ready) {
    const std::scoped_lock lock(mutex_);
    const int result = Control(EPOLL_CTL_ADD, descriptor, EPOLLIN);
    if (result != 0) {
      Fail(Fault::kResources, "cannot wait for a socket: ", std::generic_category().message(errno));
    }
    watchers_[descriptor] = std::move(on_ready);
  }

  void Forget(int descriptor) {
    Control(EPOLL_CTL_DEL, descriptor, 0);
    std::unique_lock lock(mutex_);
    const auto forgotten = watchers_.extract(descriptor);
    lock.unlock();
  }

  int Control(int operation, int descriptor, uint32_t events) const {
    epoll_event event{.events = events, .data = {.fd = descriptor}};
    return epoll_ctl(poller_, operation, descriptor, &event);
  }

 private:
  int MillisecondsToTimer() {
    const std::scoped_lock lock(mutex_);
    if (timers_.empty()) return -1;
    const auto wait =
        std::chrono::ceil<std::chrono::milliseconds>(timers_.begin()->first - Clock::now());
    return std::max(0, static_cast<int>(wait.count()));
  }

  std::function<void()> WatcherOf(int descriptor) {
    const std::scoped_lock lock(mutex_);
    const auto found = watchers_.find(descriptor);
    return found == watchers_.end() || is_stopping_ ? nullptr : found->second;
  }

  // Timers that these callbacks set wait for the next round, so that sockets get their turn.
  void RunDueTimers() {
    const Clock::time_point now = Clock::now();
    while (!is_stopping_) {
      std::unique_lock lock(mutex_);
      if (timers_.empty() || timers_.begin()->first > now) return;
      const auto timer = timers_.extract(timers_.begin());
      lock.unlock();
      timer.mapped()();
    }
  }

  const int poller_ = epoll_create1(EPOLL_CLOEXEC);
  // Written to interrupt epoll_wait, when an earlier timer is set or the loop must stop.
  const int wakeup_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::multimap<Clock::time_point, std::function<void()>> timers_;
  std::map<int, std::function<void()>> watchers_;
};

EventLoop::EventLoop() : state_(std::make_shared<State>()) {
  state_->WatchWakeup();
  thread_ = std::thread([state = state_] {
    pthread_setname_np(pthread_self(), "tammar-events");
    state->Run();
  });
}

EventLoop::~EventLoop() {
  state_->Stop();
  if (thread_.get_id() == std::this_thread::get_id()) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

void EventLoop::After(std::chrono::milliseconds delay, std::function<void()> callback) {
  state_->After(delay, std::move(callback));
}

void EventLoop::Repeat(std::chrono::milliseconds interval, std::function<bool()> callback) {
  state_->Repeat(interval, std::move(callback));
}

void EventLoop::Watch(int descriptor, std::function<void()> on_ready) {
  state_->Watch(descriptor, std::move(on_ready));
}

void EventLoop::AnnounceOutput(int descriptor, bool has_output) {
  state_->Control(EPOLL_CTL_MOD, descriptor, has_output ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

void EventLoop::Forget(int descriptor) { state_->Forget(descriptor); }

}  // namespace tammar::internal
