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

OutputStore::Payload OutputStore::PayloadOf(const RoutedOutput& routed) {
  const std::pair sender(routed.edge, routed.source);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<SpillFile> backups = backups_;
  const LastBatch last = last_batches_[sender];
  lock.unlock();

  Payload payload = last.number == routed.batch_number ? last.payload : Payload();
  if (last.number == routed.batch_number) payload.held.bytes = last.bytes.lock();
  if (payload.held.bytes) return payload;
  payload.held = EncodeBatch(std::get<Batch>(routed.output.rows));
  if (compresses_) payload.held = Compress(std::move(payload.held));
  if (backups && !payload.backup) payload.backup = backups->Write(payload.held);

  LastBatch next{routed.batch_number, payload.held.bytes, payload};
  next.payload.held.bytes.reset();
  lock.lock();
  last_batches_[sender] = std::move(next);
  return payload;
}

bool OutputStore::Add(RoutedOutput routed, uint64_t page, bool never_waits) {
  const Lane lane{routed.edge, routed.target};
  const Output& output = routed.output;
  Entry entry{.header = {.lane = lane,
                         .source = routed.source,
                         .sequence = routed.sequence,
                         .bytes = output.bytes,
                         .origin = output.origin,
                         .mark = output.mark},
              .page = page,
              .payload = PayloadOf(routed)};
  routed.output.rows = {};
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return false;
  Queue& queue = queues_[lane];
  queue.held_bytes += output.bytes;
  queue.entries.push_back(std::move(entry));
  // The commit is hurried at a quarter of the window, so that it returns before the lane is full.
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

// Frees the memory of the queue's entries before `end`.
void OutputStore::DropHeld(Queue& queue, size_t end) {
  for (; queue.first_held < end; ++queue.first_held) {
    Entry& entry = queue.entries[queue.first_held];
    queue.held_bytes -= entry.header.bytes;
    entry.payload.held.bytes.reset();
  }
}

StreamCallbacks OutputStore::Serve(const Subscribe& request, std::shared_ptr<PacketStream> stream) {
  const auto subscription = std::make_shared<Subscription>();
  subscription->stream = std::move(stream);
  subscription->is_final = request.is_final;
  {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) Fail(Fault::kIo, "that fragment has stopped");
    for (const auto& [lane, received] : request.lanes) {
      subscription->cursors[lane] = {&queues_[lane], received};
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

// Frees the backups of the outputs for which credit has come back. Those still in flight are the
// last that were sent, so it walks back from the cursor to find where they begin.
void OutputStore::DropConsumedBackups(Cursor& cursor) {
  Queue& queue = *cursor.queue;
  size_t end = cursor.next;
  for (size_t in_flight = 0; in_flight < cursor.in_flight_bytes && end > queue.first_backed_up;
       --end) {
    const OutputHeader& header = queue.entries[end - 1].header;
    if (header.sequence >= cursor.received[header.source]) in_flight += header.bytes;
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
      cursor.in_flight_bytes -= std::min(cursor.in_flight_bytes, bytes);
      if (subscription.is_final && backups_) DropConsumedBackups(cursor);
    }
  }
  SendTo(subscription);
  on_room_();
}

// Advances the cursors over all that is committed and has credit. Needs the lock.
std::vector<OutputStore::Entry> OutputStore::TakeSendable(Subscription& subscription) {
  std::vector<Entry> sendable;
  for (auto& [lane, cursor] : subscription.cursors) {
    Queue& queue = *cursor.queue;
    for (; cursor.next < queue.entries.size(); ++cursor.next) {
      const Entry& entry = queue.entries[cursor.next];
      const OutputHeader& header = entry.header;
      if (entry.page > released_) break;
      if (!header.ends_shard && header.sequence < cursor.received[header.source]) continue;
      if (cursor.in_flight_bytes >= window_ && !header.ends_shard) break;
      cursor.in_flight_bytes += header.bytes;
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
    for (auto& [header, page, payload] : sendable) {
      EncodedBatch& rows = payload.held;
      if (!header.ends_shard && !rows.bytes) {
        if (!backups) {
          Fail(Fault::kIo, "outputs were lost on their way, and fault_tolerance is off");
        }
        rows = backups->ReadEncoded(payload.backup.value());
      }
      header.rows = rows.rows;
      header.plain_size = rows.plain_size;
      SchemaPtr& known = subscription.schemas_sent[header.lane.edge];
      if (rows.schema && (!known || *known != *rows.schema)) {
        known = rows.schema;
        header.schema = rows.schema;
      }
      packets.push_back({ToBytes(header), rows.bytes});
    }
  } catch (const Error& error) {
    // To end the stream would only make the consumer ask again.
    packets = {{ToBytes(OutputHeader{.error = error.what()})}};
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
