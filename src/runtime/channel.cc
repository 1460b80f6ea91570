#include "runtime/channel.h"

#include <algorithm>

#include "core/hash.h"
#include "core/random.h"

namespace tammar::internal {

Channel::Channel(Setup setup)
    : ChannelContext(setup.run, setup.id.channel, setup.graph.actors[setup.id.actor].channels,
                     setup.peers),
      setup_(std::move(setup)),
      actor_(setup_.graph.actors[setup_.id.actor]),
      has_schema_(std::max<size_t>(1, actor_.inputs.size())),
      random_state_(CombineHashes(CombineHashes(settings().random_seed, HashValue(setup_.id.actor)),
                                  HashValue(setup_.id.channel))) {
  ChannelContext& context = *this;
  if (actor_.source) {
    source_ = actor_.source->Open(context);
    source_counters_ = &setup_.meters[0].AddChannel();
  }
  if (!actor_.operators.empty()) {
    pipeline_ = std::make_unique<Pipeline>(actor_.operators,
                                           setup_.meters.last(actor_.operators.size()), context);
  }
  // An output that crosses the network has a fixed cost, so on a cluster outputs are larger.
  constexpr size_t kBatchesPerRemoteOutput = 4;
  const size_t output_rows =
      settings().batch_rows * (setup_.remote != nullptr ? kBatchesPerRemoteOutput : 1);
  for (size_t id = 0; id < setup_.edges.size(); ++id) {
    EdgeState& edge = setup_.edges[id];
    if (edge.consumer == setup_.id.actor) {
      inputs_.push_back(&edge);
      const ChannelRange sources =
          edge.edge.Partners(channel(), channels(), setup_.graph.actors[edge.edge.source].channels);
      ordered_.push_back(edge.edge.is_ordered() ? std::make_unique<OrderedInput>(edge.edge, sources)
                                                : nullptr);
    }
    if (edge.edge.source != setup_.id.actor) continue;
    if (edge.edge.adaptive) adaptive_output_ = &edge;
    const Partitioner& partitioner = edge.edge.adaptive ? edge.planned : edge.edge.partitioner;
    senders_.emplace_back(edge.edge, partitioner, id, PlaceOn(edge), output_rows, context, outbox_,
                          [this, id](const Batch& batch) { LearnTypes(id, batch); });
  }
}

// A channel of an extra task routes its rows as its home channel does (see Graph::HomeOf).
SenderPlace Channel::PlaceOn(const EdgeState& edge) const {
  const Graph& graph = setup_.graph;
  if (edge.edge.is_paired) return {.first_target = channel()};
  const int sources = channel() < channels() ? channels() : graph.shards * graph.task_channels;
  return {graph.HomeOf(setup_.id), sources, graph.actors[edge.consumer].channels};
}

bool Channel::Decide(bool observed) {
  if (!run().logs_lineage) return observed;
  const uint64_t number = decisions_asked_;
  ++decisions_asked_;
  if (number < setup_.replay.decisions_asked) {
    return std::ranges::binary_search(setup_.replay.decisions, number);
  }
  setup_.journal.Write(setup_.id, [&](ChannelLineage& lineage) {
    if (observed) lineage.decisions.push_back(number);
    lineage.decisions_asked = number + 1;
  });
  return observed;
}

void Channel::ReportStatistics(const ChannelStatistics& statistics) {
  TAMMAR_CHECK(adaptive_output_ != nullptr && setup_.remote != nullptr);
  setup_.journal.WriteStatistics(setup_.id, statistics);
  setup_.remote->Publish();
}

void Channel::Take(StepData data) {
  const RandomScope random(random_state_);
  const StepInput step = data.step;
  LogStep(step);
  state_ = State::kWorking;
  origin_ = SIZE_MAX;
  switch (step.kind) {
    case StepInput::Kind::kItem: {
      MeterReading since = MeterReading::Now();
      source_counters_->Enter(since);
      origin_ = step.number;
      if (data.item) {
        source_->StartDescribed(*data.item);
      } else {
        source_->Start(step.number);
      }
      source_counters_->Leave(since);
      is_reading_ = true;
      break;
    }
    case StepInput::Kind::kOutput:
      TakeOutput(*inputs_[step.edge], static_cast<int>(step.number), std::move(data.output));
      break;
    case StepInput::Kind::kAbandoned:
      senders_.clear();
      Close();
      if (run().logs_lineage) LogOutputs(outbox_.size());
      break;
    default:
      TakeEnd(step.edge);
  }
}

void Channel::TakeOutput(EdgeState& input, int source, Output output) {
  Batch batch = input.schema.Complete(output.TakeBatch(*input.overflow));
  const bool is_first = has_schema_[input.input] == 0;
  has_schema_[input.input] = 1;
  pending_stream_ = input.edge.stream;
  merging_ = ordered_[input.input].get();
  if (merging_ != nullptr) {
    if (is_first) pending_batch_ = merging_->AsSeen(Batch::Empty(batch.schema));
    merging_->Add(source, std::move(batch), output.mark);
    return;
  }
  pending_batch_ = std::move(batch);
  if (actor_.keeps_origin) origin_ = output.origin;
}

// An operator is promised at least one batch on each stream, so an input that ends without any
// gives an empty one first.
void Channel::TakeEnd(size_t input) {
  const SchemaPtr schema = source_ ? actor_.source->schema() : inputs_[input]->schema.schema();
  if (schema && has_schema_[input] == 0) pending_batch_ = Batch::Empty(schema);
  pending_stream_ = source_ ? 0 : inputs_[input]->edge.stream;
  pending_end_ = true;
  merging_ = source_ ? nullptr : ordered_[input].get();
  if (merging_ == nullptr) return;
  merging_->End();
  if (pending_batch_.schema) pending_batch_ = merging_->AsSeen(std::move(pending_batch_));
}

void Channel::Advance() {
  const RandomScope random(random_state_);
  if (!has_begun_) {
    has_begun_ = true;
    if (!setup_.replay.checkpoints.empty()) Restore(setup_.replay.checkpoints.back());
  }
  const size_t first_new = outbox_.size();
  state_ = State::kWorking;
  Batch batch;
  switch (pipeline_ ? pipeline_->Pull(batch) : Poll::kNeedsInput) {
    case Poll::kOutput:
      Emit(batch);
      break;
    case Poll::kNeedsInput:
      Feed();
      break;
    case Poll::kYield:
      break;
    case Poll::kBlocked:
      state_ = State::kBlocked;
      break;
    case Poll::kFinished:
      Close();
  }
  if (run().logs_lineage) LogOutputs(first_new);
  if (state_ == State::kNeedsInput && run().logs_lineage) TakeCheckpoint();
}

void Channel::Read() {
  MeterReading since = MeterReading::Now();
  source_counters_->Enter(since);
  Batch batch;
  is_reading_ = source_->Next(batch);
  source_counters_->Leave(since);
  if (!is_reading_) return;
  source_counters_->AddRows(batch.rows);
  if (has_schema_[0] != 0 && batch.rows == 0) return;
  has_schema_[0] = 1;
  // Operators get a large batch in slices. Senders need no such help, since they cut it themselves.
  if (pipeline_ && batch.rows > 0) {
    read_.Set(std::move(batch));
  } else {
    pending_batch_ = std::move(batch);
  }
}

// Gives the operators the next thing that the step holds for them, or ends the step if nothing is
// left.
void Channel::Feed() {
  const bool reads = is_reading_ && !read_.has_rows();
  awaits_storage_ = reads && !source_->IsReady();
  if (awaits_storage_) {
    state_ = State::kBlocked;
    return;
  }
  if (reads) Read();
  if (read_.has_rows()) pending_batch_ = read_.Take(SIZE_MAX);
  if (is_reading_ && !pending_batch_.schema) return;
  if (!pending_batch_.schema && merging_ != nullptr) {
    const bool has_fed = FeedMerged();
    if (has_fed) return;
  }
  if (pending_batch_.schema) {
    Batch batch = std::exchange(pending_batch_, {});
    if (!pipeline_) return Emit(batch);
    pipeline_->Push(std::move(batch), pending_stream_);
  } else if (pending_end_) {
    pending_end_ = false;
    if (!pipeline_) return Close();
    pipeline_->Finish(pending_stream_);
  } else {
    EndStep();
  }
}

// Gives the pipeline the next merged rows or, after the last of them, a watermark. Returns false if
// there is neither.
bool Channel::FeedMerged() {
  if (Batch batch; merging_->Next(2 * settings().batch_rows, batch)) {
    pipeline_->Push(std::move(batch), pending_stream_);
    return true;
  }
  const std::optional<Mark> mark = merging_->watermark();
  merging_ = nullptr;
  if (!mark || pending_end_) return false;
  pipeline_->AdvanceWatermark(*mark, pending_stream_);
  return true;
}

void Channel::EndStep() {
  const Mark watermark = pipeline_ ? pipeline_->Watermark() : Mark{};
  for (Sender& sender : senders_) {
    // A checkpoint does not save the rows that wait in a sender, so they must leave before it.
    if (IsCheckpointStep()) {
      sender.Flush(watermark);
    } else {
      sender.EndStep(watermark);
    }
  }
  if (pipeline_) wanted_input_.stream = pipeline_->WantedStream();
  wanted_input_.sources.clear();
  for (const auto& input : ordered_) {
    wanted_input_.sources.push_back(input ? input->wanted_source() : std::nullopt);
  }
  state_ = State::kNeedsInput;
}

void Channel::Emit(const Batch& batch) {
  for (Sender& sender : senders_) sender.Send(batch);
}

void Channel::Close() {
  for (Sender& sender : senders_) sender.Finish();
  senders_.clear();
  pipeline_.reset();
  source_.reset();
  read_ = {};
  pending_batch_ = {};
  merging_ = nullptr;
  ordered_.clear();
  state_ = State::kFinished;
}

void Channel::LearnTypes(size_t edge, const Batch& batch) {
  EdgeSchema& schema = setup_.edges[edge].schema;
  const bool has_learnt = schema.Learn(batch);
  if (!has_learnt || setup_.remote == nullptr) return;
  setup_.journal.WriteTypes(edge, schema.learnt());
  setup_.remote->Publish();
}

void Channel::LogStep(StepInput step) {
  const bool is_replayed = steps_ < setup_.replay.steps.size();
  ++steps_;
  if (setup_.remote != nullptr) setup_.remote->NoteStep(is_replayed);
  if (is_replayed || !run().logs_lineage) return;
  setup_.journal.Write(setup_.id, [&](ChannelLineage& lineage) { lineage.steps.push_back(step); });
}

// Logs the checksums of the outbox's entries from `first` on. In a replay it compares them with the
// logged ones instead, and checks that the channel ends where it ended before.
void Channel::LogOutputs(size_t first) {
  const ChannelLineage& replay = setup_.replay;
  uint64_t rows_checksum = 0;
  for (size_t i = first; i < outbox_.size(); ++i, ++outputs_) {
    const RoutedOutput& routed = outbox_[i];
    // The copies of a broadcast have the same rows, which are hashed only once.
    const bool is_copy = i > first && outbox_[i - 1].edge == routed.edge &&
                         outbox_[i - 1].batch_number == routed.batch_number;
    if (!is_copy) rows_checksum = Checksum(std::get<Batch>(routed.output.rows));
    const uint64_t checksum = CombineHashes(rows_checksum, routed.target);
    if (outputs_ >= replay.checksums.size() && !replay.is_finished) {
      setup_.journal.Write(setup_.id, [&](ChannelLineage& l) { l.checksums.push_back(checksum); });
    } else if (outputs_ >= replay.checksums.size() || replay.checksums[outputs_] != checksum) {
      throw Diverged(setup_.id, Cat("differs at output ", outputs_));
    }
  }
  const bool is_short = steps_ < replay.steps.size() || outputs_ < replay.checksums.size();
  if (state_ == State::kFinished && is_short) throw Diverged(setup_.id, "ends early");
  if (state_ == State::kNeedsInput && replay.is_finished && steps_ == replay.steps.size()) {
    throw Diverged(setup_.id, "does not end");
  }
}

void Channel::TransferOwnState(Archive& state) {
  state(has_schema_, random_state_, decisions_asked_, outputs_);
  for (const auto& input : ordered_) {
    if (input) state(*input);
  }
}

// Only executors outside tasks take checkpoints.
bool Channel::IsCheckpointStep() const {
  const size_t interval = settings().checkpoint_interval;
  return !source_ && !actor_.runs_in_tasks && interval != 0 && steps_ % interval == 0;
}

void Channel::TakeCheckpoint() {
  if (!IsCheckpointStep() || steps_ <= setup_.replay.steps.size()) return;
  Checkpoint checkpoint{steps_};
  Archive state;
  TransferOwnState(state);
  for (Sender& sender : senders_) {
    const bool has_saved_sender = sender.Save(checkpoint, state);
    if (!has_saved_sender) return;
  }
  const bool has_saved_operators = pipeline_->TransferState(state);
  if (!has_saved_operators) return;
  checkpoint.state = state.TakeBytes();
  setup_.journal.Write(setup_.id, [&](ChannelLineage& lineage) {
    lineage.Append({.checkpoints = {std::move(checkpoint)}});
  });
}

void Channel::Restore(const Checkpoint& checkpoint) {
  steps_ = checkpoint.steps;
  Archive state(checkpoint.state);
  TransferOwnState(state);
  for (Sender& sender : senders_) sender.Restore(checkpoint, state);
  const bool has_loaded = pipeline_->TransferState(state);
  TAMMAR_CHECK(has_loaded);
}

}  // namespace tammar::internal
