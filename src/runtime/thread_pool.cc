#include "runtime/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <set>
#include <thread>

#include "core/cpu.h"
#include "core/error.h"

namespace tammar::internal {
namespace {

// One thread of a pool. The pool's lock guards it.
struct PoolThread {
  ThreadPool::State* pool = nullptr;
  // Whether it is in a job, and counts against the pool's limit.
  bool counts = false;
};

thread_local PoolThread* this_pool_thread = nullptr;

}  // namespace

// The pool's lock guards it.
struct ThreadPool::Group::Counts {
  int running = 0;
  bool is_closed = false;
};

class ThreadPool::State {
 public:
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;
  using CountsPtr = std::shared_ptr<Group::Counts>;

  explicit State(int size) : size_(size) {}

  int size() const { return size_; }
  void set_size(int size) { size_ = size; }
  bool is_contended() const { return is_contended_.load(std::memory_order_relaxed); }

  void Claim(int threads) {
    const Lock lock(mutex_);
    try {
      while (std::ssize(threads_) < threads) StartThread();
    } catch (const std::system_error& error) {
      Fail(Fault::kResources, "cannot start a thread: ", error.what());
    }
    claims_.insert(threads);
  }

  void Release(int threads) {
    const Lock lock(mutex_);
    claims_.erase(claims_.find(threads));
  }

  void Post(const CountsPtr& group, std::function<void()> job) {
    const Lock lock(mutex_);
    if (group->is_closed) return;
    if (queue_.empty()) last_start_ = Clock::now();
    queue_.push_back({group, std::move(job)});
    Dispatch();
  }

  void Close(const CountsPtr& group, std::chrono::milliseconds timeout) {
    std::deque<Job> dropped;  // They are destroyed outside the lock.
    Lock lock(mutex_);
    group->is_closed = true;
    std::deque<Job> kept;
    for (Job& job : queue_) {
      std::deque<Job>& destination = job.group == group ? dropped : kept;
      destination.push_back(std::move(job));
    }
    queue_ = std::move(kept);
    Dispatch();
    job_ended_.wait_for(lock, timeout, [&] { return group->running == 0; });
  }

  void CheckForStarvation(std::chrono::milliseconds timeout) {
    const Lock lock(mutex_);
    if (queue_.empty() || Clock::now() - last_start_ < timeout) return;
    last_start_ = Clock::now();
    for (PoolThread& thread : threads_) SetCounts(thread, false);
    Dispatch();
  }

  void SetWaiting(PoolThread& thread, bool is_waiting) {
    const Lock lock(mutex_);
    SetCounts(thread, !is_waiting);
    Dispatch();
  }

 private:
  struct Job {
    CountsPtr group;
    std::function<void()> run;
  };

  // The most threads that any group has asked for.
  int Claimed() const { return claims_.empty() ? 0 : *claims_.rbegin(); }
  // How many of the queued jobs may start now.
  int Startable() const {
    const int room = std::max(size(), Claimed()) - counted_;
    return std::clamp(room, 0, static_cast<int>(queue_.size()));
  }

  void SetCounts(PoolThread& thread, bool counts) {
    counted_ += static_cast<int>(counts) - static_cast<int>(thread.counts);
    thread.counts = counts;
  }

  void StartThread() {
    const auto thread = threads_.insert(threads_.end(), {this});
    try {
      std::thread([this, thread] { Work(thread); }).detach();
    } catch (...) {
      threads_.erase(thread);
      throw;
    }
    ++idle_;
  }

  // Wakes one idle thread, and starts threads if too few are idle. A thread that takes a job calls
  // this too, and so wakes the next.
  void Dispatch() {
    const int startable = Startable();
    is_contended_ = std::ssize(queue_) > startable;
    if (startable > 0) job_posted_.notify_one();
    try {
      while (idle_ < startable) StartThread();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
  }

  void Work(std::list<PoolThread>::iterator thread) noexcept {
    constexpr std::chrono::seconds kLongestIdle{2};
    pthread_setname_np(pthread_self(), "tammar-pool");
    this_pool_thread = &*thread;
    Lock lock(mutex_);
    while (true) {
      const bool has_job =
          job_posted_.wait_for(lock, kLongestIdle, [this] { return Startable() > 0; });
      if (has_job) {
        RunNextJob(*thread, lock);
      } else if (std::ssize(threads_) > Claimed()) {
        break;
      }
    }
    --idle_;
    this_pool_thread = nullptr;
    threads_.erase(thread);
  }

  void RunNextJob(PoolThread& thread, Lock& lock) {
    Job job = std::move(queue_.front());
    queue_.pop_front();
    last_start_ = Clock::now();
    ++job.group->running;
    --idle_;
    SetCounts(thread, true);
    Dispatch();
    lock.unlock();
    job.run();
    job.run = nullptr;
    lock.lock();
    SetCounts(thread, false);
    ++idle_;
    --job.group->running;
    if (job.group->is_closed) job_ended_.notify_all();
  }

  std::atomic<int> size_;
  std::atomic<bool> is_contended_ = false;
  std::mutex mutex_;
  std::condition_variable job_posted_;
  std::condition_variable job_ended_;
  std::multiset<int> claims_;
  std::list<PoolThread> threads_;
  int idle_ = 0;
  int counted_ = 0;
  std::deque<Job> queue_;
  Clock::time_point last_start_;
};

ThreadPool::ThreadPool(int threads) : state_(new State(threads)) {}

ThreadPool& ThreadPool::Compute() {
  static ThreadPool* const kPool = [] {
    // A forked child has none of the threads, and may have inherited a lock that one of them held.
    pthread_atfork(nullptr, nullptr, [] {
      this_pool_thread = nullptr;
      for (ThreadPool* pool : {&Compute(), &Io(), &Requests()}) {
        pool->state_ = new State(pool->state_->size());
      }
    });
    return new ThreadPool(AvailableCores());
  }();
  return *kPool;
}

ThreadPool& ThreadPool::Io() {
  static auto* const kPool = new ThreadPool(1);
  return *kPool;
}

ThreadPool& ThreadPool::Requests() {
  constexpr int kThreads = 32;
  static auto* const kPool = new ThreadPool(kThreads);
  return *kPool;
}

void ThreadPool::set_size(int threads) { state_->set_size(threads); }
bool ThreadPool::is_contended() const { return state_->is_contended(); }
void ThreadPool::CheckForStarvation(std::chrono::milliseconds timeout) {
  state_->CheckForStarvation(timeout);
}

ThreadPool::Group::Group(ThreadPool& pool, int threads)
    : pool_(*pool.state_), threads_(threads), counts_(std::make_shared<Counts>()) {
  pool_.Claim(threads);
}

ThreadPool::Group::~Group() { pool_.Release(threads_); }

void ThreadPool::Group::Post(std::function<void()> job) { pool_.Post(counts_, std::move(job)); }

void ThreadPool::Group::Close(std::chrono::milliseconds timeout) { pool_.Close(counts_, timeout); }

ThreadPool::Waiting::Waiting() {
  if (this_pool_thread != nullptr) this_pool_thread->pool->SetWaiting(*this_pool_thread, true);
}

ThreadPool::Waiting::~Waiting() {
  if (this_pool_thread != nullptr) this_pool_thread->pool->SetWaiting(*this_pool_thread, false);
}

}  // namespace tammar::internal
