// What the runtime gives to readers and operators.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "core/memory_budget.h"
#include "core/settings.h"
#include "core/spill_file.h"

namespace tammar::internal {

struct ChannelStatistics;

/// What the channels of one run, or on a cluster of one fragment, have in common. It outlives them.
/// Thread-safe.
class RunContext {
 public:
  RunContext(Settings run_settings, std::shared_ptr<MemoryBudget> budget, bool logs = false)
      : settings(std::move(run_settings)), memory(std::move(budget)), logs_lineage(logs) {}

  /// Returns the run's one T for `key`, which the first caller constructs from `args`. The run
  /// holds it only weakly, so all who share it must call while they are being opened, or while
  /// another still holds it.
  template <class T, class... Args>
  std::shared_ptr<T> Shared(const void* key, Args&&... args) {
    const std::scoped_lock lock(mutex_);
    std::weak_ptr<void>& entry = shared_[{key, &type_tag<T>}];
    auto state = std::static_pointer_cast<T>(entry.lock());
    if (state) return state;
    state = std::make_shared<T>(std::forward<Args>(args)...);
    entry = state;
    return state;
  }

  std::unique_ptr<SpillFile> NewSpillFile() {
    return std::make_unique<SpillFile>(settings.spill_dir, bytes_spilled);
  }

  /// Throws once the run has failed or been interrupted. Call it in any loop that can take more
  /// than a few milliseconds without returning to the scheduler.
  void CheckCancelled() const {
    if (cancelled.load(std::memory_order_relaxed)) Fail(Fault::kResources, "the run was cancelled");
  }

  const Settings settings;
  const std::shared_ptr<MemoryBudget> memory;
  /// If set, nothing but a channel's inputs and decisions may shape its output.
  const bool logs_lineage;
  std::atomic<size_t> bytes_read = 0;
  std::atomic<size_t> bytes_spilled = 0;
  std::atomic<size_t> columnar_batches = 0;
  std::atomic<size_t> row_batches = 0;
  std::atomic<bool> cancelled = false;

 private:
  // Its address identifies T.
  template <class T>
  static inline char type_tag = 0;

  std::mutex mutex_;
  std::map<std::pair<const void*, const void*>, std::weak_ptr<void>> shared_;
};

/// The channels with numbers from `first` up to, but not including, `end`.
struct ChannelRange {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
  bool Has(int channel) const { return channel >= first && channel < end; }
};

/// One channel, as its operators see it. It outlives them.
class ChannelContext {
 public:
  /// `peers` includes `channel`.
  ChannelContext(RunContext& run, int channel, int channels, ChannelRange peers)
      : run_(run), channel_(channel), channels_(channels), peers_(peers) {}
  virtual ~ChannelContext() = default;

  RunContext& run() const { return run_; }
  const Settings& settings() const { return run_.settings; }
  /// This channel's number, and how many its actor has.
  int channel() const { return channel_; }
  int channels() const { return channels_; }
  /// Its position among its *peers*, and their number. The peers are the actor's channels that have
  /// this RunContext, and so can share state.
  int peer() const { return channel_ - peers_.first; }
  int peers() const { return peers_.size(); }

  /// An operator must pass through this any choice that depends on timing or free memory and
  /// changes its output, such as whether to spill now. It returns `observed`, or in a replay what
  /// the first attempt chose at this call. Only the true answers take room in the lineage.
  virtual bool Decide(bool observed) = 0;

  /// Lets the peers that answered kBlocked try again. Any thread may call it.
  virtual void WakePeers() = 0;

  /// The work item that the current input comes from, if that is known; else SIZE_MAX.
  virtual size_t origin() const = 0;

  /// These two serve the last operator before an adaptive exchange (graph/adaptive.h). Only a
  /// channel's first report counts. The plan arrives at a time that no replay repeats, so the
  /// output must not depend on when. Its arrival wakes a channel that is blocked.
  virtual void ReportStatistics(const ChannelStatistics& /*statistics*/) {}
  virtual bool IsExchangePlanned() const { return true; }

 private:
  RunContext& run_;
  int channel_;
  int channels_;
  ChannelRange peers_;
};

}  // namespace tammar::internal
