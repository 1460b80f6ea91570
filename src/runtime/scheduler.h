// Runs the channels of a task graph on the process's pool of threads.
//
// The work is split three ways. A Channel computes, and knows nothing of threads. FlowControl holds
// the queues, and says what a channel may take and where an output may go. The Scheduler owns the
// lock, picks the channel to run next, and moves outputs between the two:
//
//                     this scheduler                          other schedulers
//   +---------------------------------------------------+
//   |  work items --.                                   |
//   |               v                                   |
//   |   .-> inbox --> Channel --> outbox --+------------+--> Remote::Send
//   |   |                                  |            |
//   |   +----------- local target ---------'            |
//   |   |                                               |
//   |   `----------- receive queue <--------------------+--- Receive
//   +---------------------------------------------------+
//
// On a cluster each fragment (cluster/fragment.h) has a scheduler, whose channels are its *hosted*
// ones. Otherwise one scheduler hosts all channels, and the right side of the picture is unused.
//
// No channel has a thread of its own. The scheduler posts a *job* to the pool for each channel that
// is ready, up to the setting `threads`. A job does this until no channel is ready, or until it has
// used up its time slice while another run waits for a thread:
//
// 1. Pick the most preferred channel that is ready, and note that it is running.
// 2. Deliver its outbox. If an output has to wait for room, go back to 1.
// 3. Take the channel's next input from FlowControl. If there is none, go back to 1.
// 4. Release the lock, let the channel compute, take the lock again, and go back to 2.
//
// Take a scan with two channels that feeds an aggregate with one, on two threads. At first only the
// scans are ready, and each job runs one. When a scan delivers an output, the aggregate becomes
// ready. Executors are preferred to readers, so the first job whose scan ends its work item runs
// the aggregate until its inbox is empty. If the inbox fills up before that, the scan stops at 2,
// which frees its job in the same way.
//
// These invariants hold:
//
// - A channel runs on at most one thread, since only a channel that is not running can be picked,
//   and picking happens under the lock.
// - Operators, user code, disk I/O and the freeing of batches all run outside the lock. They can be
//   slow, and they can take Python's lock, whose holder may be waiting for ours.
// - Memory is bounded, since a channel computes only while its outbox is empty, and an inbox that
//   is full makes its producers wait or spill.
// - No wake-up is lost. Whatever can make a channel ready adds it to `candidates_` under the lock.
//   It then calls Dispatch, unless it is a job that is about to look for work itself.
// - Channels cannot wait for each other in a cycle for long. flow_control.h says why.
//
// These threads call it:
//
//   its owner                    Start, Cancel, Stop, Wait, Measure, DescribeWaits
//   the thread that waits (Run)  CheckForStall; on a cluster the network's thread does
//   the pool's threads           the jobs, and WakeActor through operators
//   the network's thread         Receive, NoteRoom
//   whoever executes commands    GrantItems, NoteFinished, SettleTypes, SetPlan and the like
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <random>
#include <set>

#include "core/process_memory.h"
#include "runtime/flow_control.h"
#include "runtime/run.h"
#include "runtime/thread_pool.h"

namespace tammar::internal {

/// An output that another scheduler sent to a channel here. With `ends_shard` it has no rows, and
/// says that the shard of `routed.source` will send no more on that edge.
struct IncomingOutput {
  RoutedOutput routed;
  bool ends_shard = false;
  /// Returns the sender's credit. It is called under the scheduler's lock, once the output is in
  /// its inbox or has been dropped.
  std::function<void()> release;
};

/// One run of a graph or, on a cluster, of one fragment's channels. It must be owned by a
/// shared_ptr, since its jobs keep it alive. Thread-safe.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  struct Setup {
    std::shared_ptr<const Graph> graph;
    Settings settings;
    std::shared_ptr<MemoryBudget> memory;
    /// Whether channels log their lineage. If not, the journal gets only types, statistics and the
    /// news that a channel has finished.
    bool logs = false;
    std::shared_ptr<Journal> journal = std::make_shared<Journal>();
    /// The steps that channels must repeat before they take new input.
    Lineage replay;
    /// Set on a cluster. The scheduler then has only the channels that `hosted` lists for each
    /// actor.
    std::shared_ptr<Remote> remote;
    std::vector<ChannelRange> hosted;
  };

  /// Opens every channel.
  explicit Scheduler(Setup setup);

  /// From now on, channels run until all have finished or the run has failed.
  void Start();
  /// Fails the run, unless it has failed already.
  void Cancel(std::exception_ptr error);
  /// Call it once, after the run has finished or failed. Threads that are still inside user code
  /// after `timeout` are left to end by themselves, and keep the scheduler alive.
  void Stop(std::chrono::milliseconds timeout);

  struct Status {
    bool is_over;  ///< It has finished or failed, and no channel is running.
    std::exception_ptr error;
    size_t items_taken;
    size_t items;
    uint64_t moves;  ///< Grows while anything is being done.
  };
  /// Returns when the run is over, or after `timeout`.
  Status Wait(std::chrono::milliseconds timeout);
  /// Says what each unfinished channel is waiting for, on a line each.
  std::string DescribeWaits();
  /// Reads the counters. Channels may be running meanwhile.
  Activity Measure();

  /// Call it several times a second. It unblocks a run that waits for threads which others hold, or
  /// for room in the queues of ordered edges.
  void CheckForStall();

  // On a cluster, the methods below bring news from the other processes.

  /// Takes an output for a channel here. It never waits for room.
  void Receive(IncomingOutput incoming);
  /// Supplies the descriptions of work items. It must come before they are granted or replayed.
  void DescribeItems(ActorId actor, const std::map<uint32_t, WorkItemPtr>& items);
  /// Lets the reader's channels take these work items. With `are_last`, no more will come.
  void GrantItems(ActorId actor, const std::vector<uint32_t>& items, bool are_last);
  /// Notes that the actor's channels have finished on all workers, and how many extra tasks it had.
  void NoteFinished(ActorId actor, size_t extra_tasks);
  /// Notes that the channels here have taken all outputs of that shard of the actor. The shard is
  /// about to be dropped, so its own end of input may never arrive.
  void NoteRetired(ActorId actor, int shard);
  /// Fixes the schema of an edge, as the coordinator has settled it.
  void SettleTypes(size_t edge, SchemaPtr schema);
  /// Installs the plan of an adaptive exchange, and wakes the channels that waited for it.
  void SetPlan(int exchange, const ExchangePlan& plan);
  /// Notes that Remote::HasRoom may have become true.
  void NoteRoom();

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;
  // A channel with its scheduling state.
  struct Slot {
    ChannelId id;
    std::unique_ptr<Channel> channel;
    bool is_running = false;
    bool is_finished = false;
    // Whether WakeActor was called since the channel last computed, so that it is worth running
    // even if it is blocked.
    bool was_woken = false;
  };
  // The outputs from one remote shard for one input of one channel that have yet to enter its
  // inbox. The sender's credit bounds it.
  struct ReceiveQueue {
    std::deque<IncomingOutput> waiting;
    // Set while a thread delivers from it, which may release the lock. Other threads skip it.
    bool is_draining = false;
  };

  // The methods from here to SetError need the lock, except Work and WakeActor, which take it.
  // Those that get `lock` may release it for a while.
  bool IsOver() const { return unfinished_ == 0 || (error_ && running_ == 0); }
  bool IsReady(const Slot& slot) const;
  std::string DescribeWait(const Slot& slot) const;
  bool ShouldAbandon(const Slot& slot) const;
  void Consider(ChannelId id);
  void ConsiderActor(ActorId actor);
  void ConsiderAll();
  std::vector<Slot*> ReadySlots(size_t most);
  Slot* PickSlot();
  Slot* PickSlotOrUnblock();
  bool AllowOverflows();
  void Dispatch();
  void PostJob();
  void Work() noexcept;
  void RunChannel(Slot& slot, Clock::time_point slice_end, Lock& lock);
  void FinishChannel(Slot& slot, Lock& lock);
  bool Deliver(RoutedOutput& routed, Lock& lock);
  bool DeliverOutputs(Slot& slot, Lock& lock);
  void DrainReceiveQueues(Lock& lock);
  bool DrainReceiveQueue(ReceiveQueue& queue, Lock& lock);
  void Compute(Slot& slot, std::optional<StepData> data, Lock& lock);
  void WakeActor(ActorId actor);
  void SetError(std::exception_ptr error);

  const Setup setup_;
  const Graph& graph_;
  const GrowthWatch growth_watch_;
  RunContext run_;
  std::deque<EdgeState> edges_;
  std::vector<std::vector<Meter>> meters_;  // By actor.

  // Guards the members below.
  std::mutex mutex_;
  std::optional<ThreadPool::Group> pool_;
  std::condition_variable status_changed_;
  FlowControl flow_;
  // The queues that are not empty, by edge, target channel and source shard.
  std::map<std::tuple<size_t, int, int>, ReceiveQueue> receive_queues_;
  // The positions in `slots_` of the channels that may be ready. Whatever could make a channel
  // ready adds it, so that finding work does not take a look at every channel.
  std::set<size_t> candidates_;
  // For each actor, the position in `slots_` of its first channel.
  std::vector<size_t> first_slots_;
  // Set by the setting `schedule_seed`, with which tests pick ready channels at random.
  std::optional<std::mt19937_64> shuffle_;
  // The first error, which is the run's.
  std::exception_ptr error_;
  // Every exception that a job caught. To free one may call Python, so none is freed under the
  // lock.
  std::vector<std::exception_ptr> errors_;
  size_t unfinished_ = 0;
  // The jobs that have been posted and have not ended.
  int jobs_ = 0;
  // How many of those are running a channel.
  int running_ = 0;
  std::atomic<uint64_t> moves_ = 0;
  uint64_t moves_at_last_check_ = 0;
  // The most preferred channel comes first. Executors go before readers, and later executors before
  // earlier ones, which keeps queues short. Among readers the earliest goes first, so that a plan's
  // join tables are built one after the other.
  //
  // This member is declared last, because operators may call WakeActor while they are destroyed.
  std::vector<Slot> slots_;
};

}  // namespace tammar::internal
