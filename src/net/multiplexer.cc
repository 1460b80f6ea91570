#include "net/multiplexer.h"

namespace tammar::internal {

class Multiplexer::Stream final : public PacketStream {
 public:
  Stream(std::weak_ptr<Multiplexer> owner, uint32_t id) : owner_(std::move(owner)), id_(id) {}

  void Send(std::vector<Packet> packets) override {
    if (const auto owner = owner_.lock()) owner->Send(id_, std::move(packets));
  }
  void End(std::string reason) override {
    if (const auto owner = owner_.lock()) owner->End(id_, std::move(reason));
  }

 private:
  const std::weak_ptr<Multiplexer> owner_;
  const uint32_t id_;
};

void Multiplexer::Start() {
  const auto self = shared_from_this();
  const auto end_all = [self](const std::string& reason) {
    for (const auto& [id, callbacks] : self->RemoveAll(reason)) {
      if (callbacks) callbacks->on_end(reason);
    }
  };
  connection_.lock()->Start(
      {[self](TaggedPacket tagged) { self->Receive(std::move(tagged)); }, end_all});
}

std::shared_ptr<PacketStream> Multiplexer::Open(const Packet& first,
                                                const StreamCallbacks& callbacks) {
  std::unique_lock lock(mutex_);
  if (end_reason_) Fail(Fault::kIo, *end_reason_);
  const uint32_t id = next_stream_;
  ++next_stream_;
  streams_[id] = std::make_shared<const StreamCallbacks>(callbacks);
  lock.unlock();
  Write({{TaggedPacket::Kind::kOpen, id, first}});
  return std::make_shared<Stream>(weak_from_this(), id);
}

void Multiplexer::Abandon() {
  RemoveAll("the connection was closed");
  if (const auto connection = connection_.lock()) connection->Abandon();
}

void Multiplexer::Receive(TaggedPacket tagged) {
  if (tagged.kind == TaggedPacket::Kind::kEnd) {
    if (const CallbacksPtr callbacks = Remove(tagged.stream)) callbacks->on_end(tagged.packet.head);
    return;
  }
  try {
    if (tagged.kind == TaggedPacket::Kind::kOpen && accept_) {
      return Accept(tagged.stream, tagged.packet);
    }
    std::unique_lock lock(mutex_);
    const auto found = streams_.find(tagged.stream);
    // Packets may have been on their way when this side ended their stream.
    if (found == streams_.end()) return;
    const CallbacksPtr callbacks = found->second;
    lock.unlock();
    callbacks->on_packet(std::move(tagged.packet));
  } catch (const std::exception& error) {
    if (const CallbacksPtr callbacks = End(tagged.stream, error.what())) {
      callbacks->on_end(error.what());
    }
  }
}

// The stream is listed before it has callbacks, so that the acceptor can use it.
void Multiplexer::Accept(uint32_t stream, const Packet& first) {
  {
    const std::scoped_lock lock(mutex_);
    streams_.emplace(stream, nullptr);
  }
  auto callbacks = std::make_shared<const StreamCallbacks>(
      accept_(std::make_shared<Stream>(weak_from_this(), stream), first));
  const std::scoped_lock lock(mutex_);
  if (streams_.contains(stream)) streams_[stream].swap(callbacks);
}

void Multiplexer::Send(uint32_t stream, std::vector<Packet> packets) {
  std::vector<TaggedPacket> tagged_packets;
  tagged_packets.reserve(packets.size());
  for (Packet& packet : packets) {
    tagged_packets.push_back({TaggedPacket::Kind::kPacket, stream, std::move(packet)});
  }
  Write(tagged_packets);
}

Multiplexer::CallbacksPtr Multiplexer::End(uint32_t stream, std::string reason) {
  CallbacksPtr callbacks = Remove(stream);
  Write({{TaggedPacket::Kind::kEnd, stream, {std::move(reason)}}});
  return callbacks;
}

// Returns the callbacks, so that what they own is not destroyed under the lock.
Multiplexer::CallbacksPtr Multiplexer::Remove(uint32_t stream) {
  const std::scoped_lock lock(mutex_);
  auto removed = streams_.extract(stream);
  return removed ? std::move(removed.mapped()) : nullptr;
}

std::map<uint32_t, Multiplexer::CallbacksPtr> Multiplexer::RemoveAll(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (!end_reason_) end_reason_ = reason;
  return std::exchange(streams_, {});
}

void Multiplexer::Write(const std::vector<TaggedPacket>& tagged_packets) const {
  if (const auto connection = connection_.lock()) connection->Send(tagged_packets);
}

}  // namespace tammar::internal
