// What the scheduler's jobs do. scheduler_control.cc has the methods that other threads call.
#include "runtime/scheduler.h"

#include "core/interrupt.h"

namespace tammar::internal {
namespace {

using State = Channel::State;

// Releases a lock for a scope.
class Unlocked {
 public:
  explicit Unlocked(std::unique_lock<std::mutex>& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  std::unique_lock<std::mutex>& lock_;
};

// Whether a job should give its thread to another run.
bool IsSliceOver(std::chrono::steady_clock::time_point slice_end) {
  return ThreadPool::Compute().is_contended() && std::chrono::steady_clock::now() > slice_end;
}

}  // namespace

void Scheduler::WakeActor(ActorId actor) {
  const Lock lock(mutex_);
  if (unfinished_ == 0 || error_) return;
  for (Slot& slot : std::span(slots_).subspan(first_slots_[actor], setup_.hosted[actor].size())) {
    slot.was_woken = true;
  }
  ConsiderActor(actor);
  Dispatch();
}

// Whether to stop a channel in the middle of a step because nothing wants its rows. A logged run
// stops it only between steps (see FlowControl::Peek), where a replay can do the same.
bool Scheduler::ShouldAbandon(const Slot& slot) const {
  return !run_.logs_lineage && flow_.IsUnwanted(slot.id.actor);
}

bool Scheduler::IsReady(const Slot& slot) const {
  if (slot.is_running || slot.is_finished || !flow_.HasStarted(slot.id.actor)) return false;
  Channel& channel = *slot.channel;
  if (!channel.outbox().empty()) {
    const RoutedOutput& routed = channel.outbox().front();
    return setup_.hosted[edges_[routed.edge].consumer].Has(routed.target)
               ? flow_.RoomFor(routed) != FlowControl::Room::kFull
               : setup_.remote->HasRoom(routed);
  }
  if (channel.state() == State::kNeedsInput) return flow_.Peek(slot.id).has_value();
  return channel.state() != State::kBlocked || slot.was_woken || ShouldAbandon(slot);
}

void Scheduler::Consider(ChannelId id) {
  candidates_.insert(first_slots_[id.actor] + id.channel - setup_.hosted[id.actor].first);
}

void Scheduler::ConsiderActor(ActorId actor) {
  const ChannelRange hosted = setup_.hosted[actor];
  for (ChannelId id{actor, hosted.first}; id.channel < hosted.end; ++id.channel) Consider(id);
}

void Scheduler::ConsiderAll() {
  for (const Slot& slot : slots_) {
    if (!slot.is_finished && flow_.HasStarted(slot.id.actor)) Consider(slot.id);
  }
}

// Returns up to `most` ready channels, the most preferred first, and prunes the candidates on the
// way. A channel that has outputs to deliver, or inputs that it may not take yet, stays a
// candidate, since too many different events can end its wait.
std::vector<Scheduler::Slot*> Scheduler::ReadySlots(size_t most) {
  std::vector<Slot*> ready;
  for (auto at = candidates_.begin(); at != candidates_.end() && ready.size() < most;) {
    Slot& slot = slots_[*at];
    const bool is_ready = IsReady(slot);
    if (is_ready) ready.push_back(&slot);
    const bool is_idle = slot.is_running || slot.is_finished || !flow_.HasStarted(slot.id.actor);
    const bool stays =
        is_ready ||
        (!is_idle && (!slot.channel->outbox().empty() || flow_.HasQueuedInput(slot.id)));
    if (stays) {
      ++at;
    } else {
      at = candidates_.erase(at);
    }
  }
  return ready;
}

Scheduler::Slot* Scheduler::PickSlot() {
  const std::vector<Slot*> ready = ReadySlots(shuffle_ ? SIZE_MAX : 1);
  if (ready.empty()) return nullptr;
  if (!shuffle_) return ready.front();
  const uint64_t random = (*shuffle_)();
  return ready[random % ready.size()];
}

// Returns null if no channel is ready, but one will become so through a running channel, storage or
// another process. Otherwise the channels wait for each other across ordered edges, and it lets
// those overflow to disk until one can run.
Scheduler::Slot* Scheduler::PickSlotOrUnblock() {
  Slot* slot = PickSlot();
  if (slot != nullptr || running_ > 0 || setup_.remote) return slot;
  ConsiderAll();
  const auto awaits_storage = [](const Slot& other) { return other.channel->awaits_storage(); };
  for (slot = PickSlot(); slot == nullptr; slot = PickSlot()) {
    if (std::ranges::any_of(slots_, awaits_storage)) break;
    const bool has_allowed = AllowOverflows();
    if (!has_allowed) Fail(Fault::kEngine, "no channel can go on:\n", graph_);
  }
  return slot;
}

// Lets each output that waits on an ordered edge overflow. Returns false if there is none.
bool Scheduler::AllowOverflows() {
  bool has_allowed = false;
  for (const Slot& slot : slots_) {
    if (slot.channel->outbox().empty()) continue;
    const RoutedOutput& routed = slot.channel->outbox().front();
    if (!setup_.hosted[edges_[routed.edge].consumer].Has(routed.target)) continue;
    has_allowed |= flow_.AllowOverflow(routed);
  }
  for (const auto& [key, queue] : receive_queues_) {
    if (queue.is_draining) continue;
    has_allowed |= flow_.AllowOverflow(queue.waiting.front().routed);
  }
  return has_allowed;
}

// Posts jobs until each ready channel has one on its way, or the run has as many as it has threads.
void Scheduler::Dispatch() {
  const int threads = run_.settings.threads;
  if (!pool_ || error_ || jobs_ >= threads) return;
  const auto ready = static_cast<int>(ReadySlots(threads - running_).size());
  while (jobs_ - running_ < ready) PostJob();
}

void Scheduler::PostJob() {
  ++jobs_;
  pool_->Post([self = shared_from_this()] { self->Work(); });
}

// The body of a job.
void Scheduler::Work() noexcept {
  constexpr std::chrono::milliseconds kTimeSlice{10};
  const Clock::time_point slice_end = Clock::now() + kTimeSlice;
  Lock lock(mutex_);
  bool is_running_channel = false;
  try {
    while (unfinished_ > 0 && !error_) {
      Slot* slot = PickSlotOrUnblock();
      if (slot == nullptr || IsSliceOver(slice_end)) break;
      slot->is_running = true;
      is_running_channel = true;
      ++running_;
      RunChannel(*slot, slice_end, lock);
      slot->is_running = false;
      is_running_channel = false;
      --running_;
      Consider(slot->id);
    }
  } catch (...) {
    // The slot stays marked as running, so that nothing looks at a channel that has thrown.
    if (is_running_channel) --running_;
    errors_.push_back(std::current_exception());
    SetError(errors_.back());
  }
  --jobs_;
  Dispatch();
  if (IsOver()) status_changed_.notify_all();
}

// Moves an output to its inbox or to another process, or drops it if it is not wanted. Returns
// false, and leaves it with the caller, if it has to wait for room.
bool Scheduler::Deliver(RoutedOutput& routed, Lock& lock) {
  if (!setup_.hosted[edges_[routed.edge].consumer].Has(routed.target)) {
    if (!setup_.remote->HasRoom(routed)) return false;
    const Unlocked unlocked(lock);
    setup_.remote->Send(std::move(routed));
    return true;
  }
  const EdgeState& edge = edges_[routed.edge];
  const bool is_made_here = setup_.hosted[edge.edge.source].Has(routed.source);
  if (is_made_here && !routed.is_backed_up && FeedsExtraTasks(graph_, edge.edge, edge.consumer)) {
    routed.is_backed_up = true;
    const Unlocked unlocked(lock);
    setup_.remote->Send(routed);
  }
  while (true) {
    switch (flow_.RoomFor(routed)) {
      case FlowControl::Room::kFull:
        return false;
      case FlowControl::Room::kFree:
        Consider({edges_[routed.edge].consumer, routed.target});
        flow_.Deliver(std::move(routed));
        return true;
      case FlowControl::Room::kOverflow: {
        const Unlocked unlocked(lock);
        const size_t before = BytesSpilledByThread();
        routed.output.Spill(*edge.overflow);
        meters_[edge.consumer].front().AddOverflow(BytesSpilledByThread() - before);
        break;
      }
      case FlowControl::Room::kClosed: {
        const Unlocked unlocked(lock);
        routed.output.rows = {};
        return true;
      }
    }
  }
}

// Returns false if the channel has to wait for room.
bool Scheduler::DeliverOutputs(Slot& slot, Lock& lock) {
  std::deque<RoutedOutput>& outbox = slot.channel->outbox();
  while (!outbox.empty()) {
    const bool is_delivered = Deliver(outbox.front(), lock);
    if (!is_delivered) return false;
    outbox.pop_front();
  }
  return true;
}

// A receive queue stands in for the remote producers: it waits or overflows as they would here.
void Scheduler::DrainReceiveQueues(Lock& lock) {
  try {
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (auto at = receive_queues_.begin(); at != receive_queues_.end();) {
        ReceiveQueue& queue = at->second;
        if (!queue.is_draining) has_moved |= DrainReceiveQueue(queue, lock);
        if (queue.waiting.empty()) {
          at = receive_queues_.erase(at);
        } else {
          ++at;
        }
      }
    }
  } catch (...) {
    SetError(std::current_exception());
  }
}

// Delivers outputs until one has to wait. Returns whether any left the queue.
bool Scheduler::DrainReceiveQueue(ReceiveQueue& queue, Lock& lock) {
  bool has_moved = false;
  queue.is_draining = true;
  for (; !queue.waiting.empty(); queue.waiting.pop_front()) {
    auto& [routed, ends_shard, release] = queue.waiting.front();
    if (ends_shard) {
      flow_.EndShard(routed.edge, routed.source, routed.target);
      Consider({edges_[routed.edge].consumer, routed.target});
    } else {
      const bool is_delivered = Deliver(routed, lock);
      if (!is_delivered) break;
      release();
    }
    has_moved = true;
  }
  queue.is_draining = false;
  return has_moved;
}

// Begins a step if `data` is set, and lets the channel work until it has output or must wait.
void Scheduler::Compute(Slot& slot, std::optional<StepData> data, Lock& lock) {
  // A call of Advance usually takes microseconds, so many go between two visits to the lock.
  constexpr int kCallsPerLock = 256;
  const int max_calls = shuffle_ ? 1 : kCallsPerLock;
  Channel& channel = *slot.channel;
  slot.was_woken = false;
  Dispatch();
  {
    const Unlocked unlocked(lock);
    const InterruptScope interrupts([this] { run_.CheckCancelled(); });
    if (data) channel.Take(*std::move(data));
    for (int call = 0; call < max_calls && channel.state() != State::kFinished; ++call) {
      run_.CheckCancelled();
      channel.Advance();
      if (channel.state() != State::kWorking || !channel.outbox().empty()) break;
    }
    ++moves_;
  }
  if (channel.state() == State::kNeedsInput) flow_.SetWantedInput(slot.id, channel.wanted_input());
}

void Scheduler::FinishChannel(Slot& slot, Lock& lock) {
  slot.is_finished = true;
  setup_.journal->Write(slot.id, [](ChannelLineage& lineage) { lineage.is_finished = true; });
  std::vector<Inbox> unread = flow_.Finish(slot.id);
  if (flow_.HasFinishedHere(slot.id.actor)) ConsiderAll();
  DrainReceiveQueues(lock);
  Dispatch();
  {
    const Unlocked unlocked(lock);
    unread.clear();
  }
  --unfinished_;
}

// Runs a channel until it must wait or the time slice is over. A reader also stops between two work
// items, so that the executors that it has fed get the thread.
void Scheduler::RunChannel(Slot& slot, Clock::time_point slice_end, Lock& lock) {
  Channel& channel = *slot.channel;
  const bool is_reader = graph_.actors[slot.id.actor].source != nullptr;
  for (bool is_first = true; !error_; is_first = false) {
    const bool is_outbox_empty = DeliverOutputs(slot, lock);
    if (!is_outbox_empty) break;
    if (channel.state() == State::kFinished) return FinishChannel(slot, lock);
    if (!is_first && (shuffle_ || IsSliceOver(slice_end))) break;
    std::optional<StepInput> step;
    if (ShouldAbandon(slot)) {
      step = {StepInput::Kind::kAbandoned};
    } else if (channel.state() == State::kNeedsInput) {
      step = flow_.Peek(slot.id);
      if (!step || (is_reader && !is_first && step->kind == StepInput::Kind::kItem)) break;
    } else if (channel.state() == State::kBlocked && !slot.was_woken) {
      break;
    }
    std::optional<StepData> data;
    if (step) data = flow_.Take(slot.id, *step);
    Compute(slot, std::move(data), lock);
    DrainReceiveQueues(lock);
  }
}

void Scheduler::SetError(std::exception_ptr error) {
  if (!error_ && setup_.remote) setup_.remote->NoteError(error);
  if (!error_) error_ = std::move(error);
  run_.cancelled = true;
  if (IsOver()) status_changed_.notify_all();
}

}  // namespace tammar::internal
