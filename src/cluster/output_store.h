#pragma once

#include <deque>
#include <mutex>

#include "cluster/messages.h"
#include "net/network.h"
#include "runtime/output.h"

namespace tammar::internal {

/// A part's outputs for channels elsewhere. It holds each until its lineage is committed and its
/// consumer has credit for it; with backups it also keeps all on disk, for consumers that start
/// again. It has no thread: whoever makes an output sendable sends it. Thread-safe.
class OutputStore : public std::enable_shared_from_this<OutputStore> {
 public:
  /// `window` is the bytes of a lane that may wait here, and as many may be on their way. `on_room`
  /// is called, with no lock held, when HasRoom may have become true.
  OutputStore(const Settings& settings, size_t window, std::function<void()> on_room);

  bool HasRoom(const Lane& lane, size_t bytes) const;
  /// It is sent after a later call of Release, with `page` or a higher one. Returns whether its
  /// lane is filling up. With `never_waits` and backups, it leaves a full lane's outputs on disk.
  bool Add(Parcel parcel, uint64_t page, bool never_waits);
  /// Marks the end of a lane's outputs. `source` is any of the part's channels that feed it.
  void End(const Lane& lane, int source, uint64_t page);
  void Release(uint64_t page);
  /// Says whether a lane has a consumer. One that has none holds no producer up.
  void SetWanted(const Lane& lane, bool is_wanted);

  /// Sends what `request` asks for, until the stream ends or the store is closed.
  StreamCallbacks Serve(const Subscribe& request, std::shared_ptr<PacketStream> stream);
  /// Frees the outputs and the backups.
  void Close();

 private:
  // Encoded rows: in memory until they have been sent, and perhaps on disk.
  struct Payload {
    EncodedBatch held;
    std::optional<SpilledBatch> backup;
  };
  struct Entry {
    Label label;
    uint64_t page = 0;
    Payload payload;
  };
  struct Queue {
    std::deque<Entry> entries;
    size_t first_held = 0;
    size_t first_backed_up = 0;
    size_t held_bytes = 0;
    bool is_wanted = true;
  };
  // How far one consumer has got in one lane.
  struct Cursor {
    Queue* queue = nullptr;
    std::map<int, uint64_t> had;
    size_t next = 0;
    size_t unpaid_bytes = 0;
  };
  struct Subscription {
    std::shared_ptr<PacketStream> stream;
    std::map<Lane, Cursor> cursors;
    bool is_final = false;
    // Held while it is sent to, so that its packets keep their order. It guards the schemas.
    std::mutex sending;
    std::map<size_t, SchemaPtr> schemas_sent;  // By edge.
  };
  using SubscriptionPtr = std::shared_ptr<Subscription>;
  // The last batch of one source channel on one edge, which the copies of a broadcast share.
  struct LastBatch {
    uint64_t number = 0;
    std::weak_ptr<const Buffer> bytes;
    Payload payload;
  };

  Payload PayloadOf(const Parcel& parcel);
  static void DropHeld(Queue& queue, size_t end);
  void DropPaidBackups(Cursor& cursor);
  void TakeCredits(Subscription& subscription, const Credits& credits);
  std::vector<Entry> TakeSendable(Subscription& subscription);
  void SendTo(Subscription& subscription);

  const size_t window_;
  const bool compresses_;
  const std::function<void()> on_room_;
  std::atomic<size_t> backed_up_ = 0;
  mutable std::mutex mutex_;
  std::shared_ptr<SpillFile> backups_;
  std::map<Lane, Queue> queues_;
  std::map<std::pair<size_t, int>, LastBatch> last_batches_;
  std::vector<SubscriptionPtr> subscriptions_;
  uint64_t released_ = 0;
  bool is_closed_ = false;
};

}  // namespace tammar::internal
