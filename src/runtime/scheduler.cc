#include "runtime/scheduler.h"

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

std::deque<EdgeState> MakeEdges(const Graph& graph, RunContext& run) {
  std::deque<EdgeState> edges;
  for (ActorId id = 0; id < static_cast<ActorId>(graph.actors.size()); ++id) {
    const Actor& actor = graph.actors[id];
    TAMMAR_CHECK(actor.channels > 0 && actor.inputs.size() <= UINT16_MAX);
    TAMMAR_CHECK(actor.source ? actor.inputs.empty() : !actor.operators.empty());
    for (size_t input = 0; input < actor.inputs.size(); ++input) {
      TAMMAR_CHECK(actor.inputs[input].source < id);
      edges.emplace_back(actor.inputs[input], id, input).overflow = run.NewSpillFile();
    }
  }
  return edges;
}

}  // namespace

Scheduler::Scheduler(Graph graph, const RunOptions& options)
    : graph_(std::move(graph)),
      run_(options.settings, options.memory,
           options.record != nullptr || options.replay != nullptr),
      replay_(options.replay != nullptr ? std::optional(*options.replay) : std::nullopt),
      edges_(MakeEdges(graph_, run_)),
      traffic_(graph_, edges_, run_, replay_ ? &*replay_ : nullptr) {
  if (options.schedule_seed != 0) shuffle_.emplace(options.schedule_seed);
  for (ActorId id = 0; id < static_cast<ActorId>(graph_.actors.size()); ++id) {
    const Actor& actor = graph_.actors[id];
    meters_.emplace_back(actor.operators.size() + (actor.source ? 1 : 0));
    for (int channel = 0; channel < actor.channels; ++channel) {
      auto opened = std::make_unique<Channel>(Channel::Setup{
          graph_, id, channel, run_, edges_, meters_.back(), [this, id] { WakeActor(id); },
          replay_ ? &replay_->at(id).at(channel) : nullptr});
      tasks_.push_back({{id, channel}, std::move(opened)});
    }
  }
  unfinished_ = tasks_.size();
}

void Scheduler::WakeActor(ActorId actor) {
  const Lock lock(mutex_);
  if (unfinished_ == 0 || error_) return;
  for (Task& task : tasks_) task.was_woken |= task.id.actor == actor;
  work_changed_.notify_all();
}

// A logged run abandons a channel only between steps, where a replay can do the same.
bool Scheduler::ShouldAbandon(const Task& task) const {
  return !run_.logs_lineage && traffic_.IsUnwanted(task.id.actor);
}

bool Scheduler::IsReady(const Task& task) const {
  if (task.is_running || task.is_finished || !traffic_.HasStarted(task.id.actor)) return false;
  Channel& channel = *task.channel;
  if (!channel.outbox().empty()) {
    return traffic_.RoomFor(channel.outbox().front()) != Traffic::Room::kFull;
  }
  if (channel.state() == State::kNeedsInput) return traffic_.Peek(task.id).has_value();
  return channel.state() != State::kBlocked || task.was_woken || ShouldAbandon(task);
}

// Executors go before readers, later ones first, which keeps queues short. Among readers the
// earliest goes first, so that a plan's join tables are built one after the other.
Scheduler::Task* Scheduler::PickTask() {
  std::vector<Task*> ready;
  Task* best = nullptr;
  for (Task& task : tasks_) {
    const bool is_reader = graph_.actors[task.id.actor].source != nullptr;
    if ((best != nullptr && is_reader && !shuffle_) || !IsReady(task)) continue;
    best = &task;
    if (shuffle_) ready.push_back(&task);
  }
  return ready.empty() ? best : ready[(*shuffle_)() % ready.size()];
}

void Scheduler::Work() noexcept {
  Lock lock(mutex_);
  while (unfinished_ > 0 && !error_) {
    Task* task = PickTask();
    if (task == nullptr && running_ > 0) {
      work_changed_.wait(lock);
      continue;
    }
    ++running_;
    try {
      if (task == nullptr) Fail(Fault::kEngine, "no channel can go on:\n", graph_);
      task->is_running = true;
      RunTurn(*task, lock);
      task->is_running = false;
    } catch (...) {
      SetError(std::current_exception());
    }
    --running_;
  }
  work_changed_.notify_all();
  status_changed_.notify_all();
}

// Returns false if the channel has to wait for room.
bool Scheduler::DeliverOutputs(Task& task, Lock& lock) {
  std::deque<Parcel>& outbox = task.channel->outbox();
  while (!outbox.empty()) {
    Parcel& parcel = outbox.front();
    switch (traffic_.RoomFor(parcel)) {
      case Traffic::Room::kFull:
        return false;
      case Traffic::Room::kFree:
        traffic_.Deliver(task.id.channel, std::move(parcel));
        outbox.pop_front();
        work_changed_.notify_one();
        break;
      case Traffic::Room::kOverflow: {
        const Unlocked unlocked(lock);
        parcel.output.spilled = edges_[parcel.edge].overflow->Write(parcel.output.batch);
        parcel.output.batch = {};
        break;
      }
      case Traffic::Room::kClosed: {
        const Unlocked unlocked(lock);
        outbox.pop_front();
      }
    }
  }
  return true;
}

void Scheduler::Compute(Task& task, std::optional<Delivery> delivery, Lock& lock) {
  // Pieces take microseconds as a rule, so several go between two visits to the lock.
  const int most_pieces = shuffle_ ? 1 : 256;
  Channel& channel = *task.channel;
  task.was_woken = false;
  {
    const Unlocked unlocked(lock);
    if (delivery) channel.Take(*std::move(delivery));
    for (int piece = 0; piece < most_pieces && channel.state() != State::kFinished; ++piece) {
      run_.CheckCancelled();
      channel.Advance();
      if (channel.state() != State::kWorking || !channel.outbox().empty()) break;
    }
  }
  if (channel.state() == State::kNeedsInput)
    traffic_.SetWantedStream(task.id, channel.wanted_stream());
}

// A turn lasts until the channel must wait or, for a reader, until its work item is done.
void Scheduler::RunTurn(Task& task, Lock& lock) {
  Channel& channel = *task.channel;
  const bool is_reader = graph_.actors[task.id.actor].source != nullptr;
  for (bool is_first = true; !error_ && DeliverOutputs(task, lock); is_first = false) {
    if (channel.state() == State::kFinished) {
      task.is_finished = true;
      std::vector<Inbox> unread = traffic_.Finish(task.id);
      work_changed_.notify_all();
      {
        const Unlocked unlocked(lock);
        unread.clear();
      }
      --unfinished_;
      return;
    }
    if (shuffle_ && !is_first) break;
    std::optional<StepInput> step;
    if (ShouldAbandon(task)) {
      step = {StepInput::Kind::kAbandoned};
    } else if (channel.state() == State::kNeedsInput) {
      step = traffic_.Peek(task.id);
      if (!step || (is_reader && !is_first && step->kind == StepInput::Kind::kItem)) break;
    } else if (channel.state() == State::kBlocked && !task.was_woken) {
      break;
    }
    std::optional<Delivery> delivery;
    if (step) {
      delivery = traffic_.Take(task.id, *step);
      work_changed_.notify_one();
    }
    Compute(task, std::move(delivery), lock);
  }
  work_changed_.notify_one();
}

void Scheduler::SetError(std::exception_ptr error) {
  if (!error_) error_ = std::move(error);
  run_.cancelled = true;
  work_changed_.notify_all();
}

void Scheduler::Cancel(std::exception_ptr error) {
  const Lock lock(mutex_);
  SetError(error);  // A copy: the last reference must not go under the lock.
}

Scheduler::Status Scheduler::Wait(std::chrono::milliseconds timeout) {
  Lock lock(mutex_);
  status_changed_.wait_for(lock, timeout, [this] { return IsOver(); });
  return {IsOver(), error_, traffic_.items_taken(), traffic_.items()};
}

RunStats Scheduler::Stats() const {
  RunStats stats{.bytes_read = run_.bytes_read,
                 .bytes_shuffled = traffic_.bytes_shuffled(),
                 .bytes_spilled = run_.bytes_spilled};
  for (ActorId id = 0; id < static_cast<ActorId>(graph_.actors.size()); ++id) {
    const Actor& actor = graph_.actors[id];
    auto add = [&, meter = meters_[id].begin()](std::string description) mutable {
      stats.operators.push_back({id, actor.channels, std::move(description), meter->rows,
                                 static_cast<double>(meter->nanos) / 1e9, meter->memory.peak});
      ++meter;
    };
    if (actor.source) add(actor.source->Describe());
    for (const OperatorSpecPtr& op : actor.operators) add(op->Describe());
  }
  for (const Task& task : tasks_) {
    const ChannelLineage& lineage = task.channel->lineage();
    stats.lineage_bytes += lineage.steps.size() * sizeof(StepInput) +
                           (lineage.decisions.size() + lineage.checksums.size()) * sizeof(uint64_t);
    if (replay_) stats.steps_replayed += lineage.steps.size();
  }
  return stats;
}

Lineage Scheduler::TakeLineage() {
  Lineage lineage(graph_.actors.size());
  for (Task& task : tasks_) lineage[task.id.actor].push_back(std::move(task.channel->lineage()));
  if (replay_ && lineage != *replay_) {
    Fail(Fault::kData, "the replay ended short of its lineage: some code is not deterministic");
  }
  return lineage;
}

}  // namespace tammar::internal
