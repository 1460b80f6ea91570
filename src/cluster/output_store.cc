#include "cluster/output_store.h"

namespace tammar::internal {

OutputStore::OutputStore(const Settings& settings, size_t window, std::function<void()> on_room)
    : window_(window), compresses_(settings.compress_exchange), on_room_(std::move(on_room)) {
  if (settings.fault_tolerance) {
    backups_ = std::make_shared<SpillFile>(settings.spill_dir, backed_up_);
  }
}

bool OutputStore::HasRoom(const Lane& lane, size_t bytes) const {
  const std::scoped_lock lock(mutex_);
  const auto queue = queues_.find(lane);
  return queue == queues_.end() || queue->second.held_bytes == 0 ||
         queue->second.held_bytes + bytes <= window_;
}

OutputStore::Payload OutputStore::PayloadOf(const Parcel& parcel) {
  const std::pair sender(parcel.edge, parcel.source);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<SpillFile> backups = backups_;
  const LastBatch last = last_batches_[sender];
  lock.unlock();

  Payload payload = last.number == parcel.batch_number ? last.payload : Payload();
  if (last.number == parcel.batch_number) payload.held.bytes = last.bytes.lock();
  if (payload.held.bytes) return payload;
  payload.held = EncodeBatch(std::get<Batch>(parcel.output.rows));
  if (compresses_) payload.held = Compress(std::move(payload.held));
  if (backups && !payload.backup) payload.backup = backups->Write(payload.held);

  LastBatch next{parcel.batch_number, payload.held.bytes, payload};
  next.payload.held.bytes.reset();
  lock.lock();
  last_batches_[sender] = std::move(next);
  return payload;
}

bool OutputStore::Add(Parcel parcel, uint64_t page, bool never_waits) {
  const Lane lane{parcel.edge, parcel.target};
  const Output& output = parcel.output;
  Entry entry{.label = {.lane = lane,
                        .source = parcel.source,
                        .sequence = parcel.sequence,
                        .bytes = output.bytes,
                        .origin = output.origin,
                        .mark = output.mark},
              .page = page,
              .payload = PayloadOf(parcel)};
  parcel.output.rows = {};
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return false;
  Queue& queue = queues_[lane];
  queue.held_bytes += output.bytes;
  queue.entries.push_back(std::move(entry));
  const bool is_filling = 4 * queue.held_bytes > window_;
  const bool leaves_on_disk = never_waits && backups_ && 2 * queue.held_bytes > window_;
  if (!queue.is_wanted || leaves_on_disk) DropHeld(queue, queue.entries.size());
  return is_filling;
}

void OutputStore::End(const Lane& lane, int source, uint64_t page) {
  const std::scoped_lock lock(mutex_);
  if (!is_closed_) queues_[lane].entries.push_back({{lane, source, /*ends_shard=*/true}, page});
}

void OutputStore::Release(uint64_t page) {
  std::unique_lock lock(mutex_);
  released_ = page;
  const std::vector<SubscriptionPtr> subscriptions = subscriptions_;
  lock.unlock();
  for (const SubscriptionPtr& subscription : subscriptions) SendTo(*subscription);
  on_room_();
}

void OutputStore::SetWanted(const Lane& lane, bool is_wanted) {
  const std::scoped_lock lock(mutex_);
  Queue& queue = queues_[lane];
  queue.is_wanted = is_wanted;
  if (!is_wanted) DropHeld(queue, queue.entries.size());
}

void OutputStore::DropHeld(Queue& queue, size_t end) {
  for (; queue.first_held < end; ++queue.first_held) {
    Entry& entry = queue.entries[queue.first_held];
    queue.held_bytes -= entry.label.bytes;
    entry.payload.held.bytes.reset();
  }
}

StreamCallbacks OutputStore::Serve(const Subscribe& request, std::shared_ptr<PacketStream> stream) {
  const auto subscription = std::make_shared<Subscription>();
  subscription->stream = std::move(stream);
  subscription->is_final = request.is_final;
  {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) Fail(Fault::kIo, "that part has stopped");
    for (const auto& [lane, had] : request.lanes) {
      subscription->cursors[lane] = {&queues_[lane], had};
    }
    subscription->stream->Send({Packet{}});
    subscriptions_.push_back(subscription);
  }
  SendTo(*subscription);
  on_room_();
  const auto self = shared_from_this();
  return {.on_packet =
              [self, subscription](const Packet& packet) {
                self->TakeCredits(*subscription, FromBytes<Credits>(packet.head));
              },
          .on_end =
              [self, subscription](const std::string& /*reason*/) {
                const std::scoped_lock lock(self->mutex_);
                std::erase(self->subscriptions_, subscription);
              }};
}

// The outputs that are still unpaid are the last that were sent.
void OutputStore::DropPaidBackups(Cursor& cursor) {
  Queue& queue = *cursor.queue;
  size_t end = cursor.next;
  for (size_t unpaid = 0; unpaid < cursor.unpaid_bytes && end > queue.first_backed_up; --end) {
    const Label& label = queue.entries[end - 1].label;
    if (label.sequence >= cursor.had[label.source]) unpaid += label.bytes;
  }
  for (; queue.first_backed_up < end; ++queue.first_backed_up) {
    const std::optional<SpilledBatch>& backup = queue.entries[queue.first_backed_up].payload.backup;
    if (backup) backups_->Free(*backup);
  }
}

void OutputStore::TakeCredits(Subscription& subscription, const Credits& credits) {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [lane, bytes] : credits) {
      Cursor& cursor = subscription.cursors.at(lane);
      cursor.unpaid_bytes -= std::min(cursor.unpaid_bytes, bytes);
      if (subscription.is_final && backups_) DropPaidBackups(cursor);
    }
  }
  SendTo(subscription);
  on_room_();
}

std::vector<OutputStore::Entry> OutputStore::TakeSendable(Subscription& subscription) {
  std::vector<Entry> sendable;
  for (auto& [lane, cursor] : subscription.cursors) {
    Queue& queue = *cursor.queue;
    for (; cursor.next < queue.entries.size(); ++cursor.next) {
      const Entry& entry = queue.entries[cursor.next];
      const Label& label = entry.label;
      if (entry.page > released_) break;
      if (!label.ends_shard && label.sequence < cursor.had[label.source]) continue;
      if (cursor.unpaid_bytes >= window_ && !label.ends_shard) break;
      cursor.unpaid_bytes += label.bytes;
      sendable.push_back(entry);
    }
    DropHeld(queue, cursor.next);
  }
  return sendable;
}

void OutputStore::SendTo(Subscription& subscription) {
  const std::scoped_lock in_order(subscription.sending);
  std::unique_lock lock(mutex_);
  if (is_closed_) return;
  std::vector<Entry> sendable = TakeSendable(subscription);
  const std::shared_ptr<SpillFile> backups = backups_;
  lock.unlock();
  if (sendable.empty()) return;

  std::vector<Packet> packets;
  try {
    for (auto& [label, page, payload] : sendable) {
      EncodedBatch& rows = payload.held;
      if (!label.ends_shard && !rows.bytes) {
        if (!backups)
          Fail(Fault::kIo, "outputs were lost on their way, and fault_tolerance is off");
        rows = backups->ReadEncoded(payload.backup.value());
      }
      label.rows = rows.rows;
      label.plain_size = rows.plain_size;
      SchemaPtr& known = subscription.schemas_sent[label.lane.edge];
      if (rows.schema && (!known || *known != *rows.schema)) label.schema = known = rows.schema;
      packets.push_back({ToBytes(label), rows.bytes});
    }
  } catch (const Error& error) {
    // To end the stream would only make the consumer ask again.
    packets = {{ToBytes(Label{.error = error.what()})}};
  }
  subscription.stream->Send(std::move(packets));
}

void OutputStore::Close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  backups_.reset();
  queues_.clear();
  subscriptions_.clear();
}

}  // namespace tammar::internal
