#include "runtime/channel.h"

#include <algorithm>

namespace tammar::internal {

Channel::Channel(Setup setup)
    : ChannelContext(setup.run, setup.channel, setup.graph.actors[setup.actor].channels),
      setup_(std::move(setup)),
      actor_(setup_.graph.actors[setup_.actor]),
      has_schema_(std::max<size_t>(1, actor_.inputs.size())) {
  ChannelContext& context = *this;
  if (actor_.source) {
    source_ = actor_.source->Open(context);
    source_tally_ = std::make_unique<Tally>(setup_.meters[0]);
  }
  if (!actor_.operators.empty()) {
    pipeline_ = std::make_unique<Pipeline>(actor_.operators,
                                           setup_.meters.last(actor_.operators.size()), context);
  }
  for (size_t id = 0; id < setup_.edges.size(); ++id) {
    EdgeState& edge = setup_.edges[id];
    if (edge.consumer == setup_.actor) inputs_.push_back(&edge);
    if (edge.edge.source != setup_.actor) continue;
    senders_.emplace_back(edge.edge, id, setup_.graph.actors[edge.consumer].channels, edge.schema,
                          context, outbox_);
  }
}

bool Channel::Decide(bool observed) {
  const uint64_t number = decisions_asked_++;
  if (setup_.replay != nullptr)
    observed = std::ranges::binary_search(setup_.replay->decisions, number);
  if (observed && run().logs_lineage) lineage_.decisions.push_back(number);
  return observed;
}

void Channel::Take(Delivery delivery) {
  const StepInput step = delivery.step;
  if (run().logs_lineage) lineage_.steps.push_back(step);
  state_ = State::kWorking;
  origin_ = SIZE_MAX;
  switch (step.kind) {
    case StepInput::Kind::kItem: {
      auto since = std::chrono::steady_clock::now();
      origin_ = step.number;
      source_->Start(step.number);
      source_tally_->Charge(since);
      is_reading_ = true;
      break;
    }
    case StepInput::Kind::kOutput:
      TakeOutput(*inputs_[step.edge], std::move(delivery.output));
      break;
    case StepInput::Kind::kAbandoned:
      senders_.clear();
      Close();
      break;
    default: {
      const SchemaPtr schema =
          source_ ? actor_.source->schema() : inputs_[step.edge]->schema.schema();
      if (schema && !has_schema_[step.edge]) pending_batch_ = Batch::Empty(schema);
      pending_stream_ = source_ ? 0 : inputs_[step.edge]->edge.stream;
      pending_end_ = true;
    }
  }
}

void Channel::TakeOutput(EdgeState& input, Output output) {
  Batch batch = output.spilled ? input.overflow->Read(*output.spilled) : std::move(output.batch);
  pending_batch_ = input.schema.Complete(std::move(batch));
  pending_stream_ = input.edge.stream;
  has_schema_[input.input] = true;
  if (actor_.keeps_origin) origin_ = output.origin;
}

void Channel::Advance() {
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
}

void Channel::Feed() {
  if (is_reading_) {
    auto since = std::chrono::steady_clock::now();
    Batch batch;
    is_reading_ = source_->Next(batch);
    source_tally_->Charge(since);
    if (is_reading_) {
      source_tally_->rows += batch.rows;
      if (has_schema_[0] && batch.rows == 0) return;
      has_schema_[0] = true;
      pending_batch_ = std::move(batch);
    }
  }
  if (pending_batch_.schema) {
    Batch batch = std::exchange(pending_batch_, {});
    pipeline_ ? pipeline_->Push(std::move(batch), pending_stream_) : Emit(batch);
  } else if (std::exchange(pending_end_, false)) {
    pipeline_ ? pipeline_->Finish(pending_stream_) : Close();
  } else {
    for (Sender& sender : senders_) sender.Flush();
    if (pipeline_) wanted_stream_ = pipeline_->WantedStream();
    state_ = State::kNeedsInput;
  }
}

void Channel::Emit(const Batch& batch) {
  for (Sender& sender : senders_) sender.Send(batch);
}

void Channel::Close() {
  for (Sender& sender : senders_) sender.Finish();
  senders_.clear();
  pipeline_.reset();
  source_.reset();
  source_tally_.reset();
  pending_batch_ = {};
  state_ = State::kFinished;
}

void Channel::LogOutputs(size_t first) {
  for (size_t i = first; i < outbox_.size(); ++i) {
    const size_t number = lineage_.checksums.size();
    lineage_.checksums.push_back(Checksum(outbox_[i].output.batch));
    const ChannelLineage* replay = setup_.replay;
    if (replay != nullptr && (number >= replay->checksums.size() ||
                              replay->checksums[number] != lineage_.checksums.back())) {
      Fail(Fault::kData, "the replay of actor ", setup_.actor, ", channel ", channel(),
           " differs at output ", number, ": its code is not deterministic");
    }
  }
}

}  // namespace tammar::internal
