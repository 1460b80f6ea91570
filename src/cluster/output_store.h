#pragma once

#include <deque>
#include <mutex>

#include "cluster/messages.h"
#include "net/network.h"
#include "runtime/output.h"

namespace tammar::internal {

/// Keeps a fragment's outputs for channels elsewhere, and sends them to those who subscribe.
///
/// Each lane has a queue of all its outputs, and each subscriber a cursor into it:
///
///                      cursor                  last released page
///                        v                             v
///   [ sent: on disk only | waiting for credit          | waiting for their commit ]
///                        `--------------- also in memory -------------------------'
///
/// With `fault_tolerance`, an output is written to a backup file when it is added. A consumer that
/// starts again subscribes with a new cursor at the front, and is served from that file. The
/// backups last as long as the fragment, except that the driver's are freed as it takes them.
///
/// The store has no thread: whoever makes an output sendable also sends it. Thread-safe.
class OutputStore : public std::enable_shared_from_this<OutputStore> {
 public:
  /// `window` is how many bytes of a lane may wait in memory, and also how many may be on their
  /// way. `on_room` is called, with no lock held, when HasRoom may have become true.
  OutputStore(const Settings& settings, size_t window, std::function<void()> on_room);

  bool HasRoom(const Lane& lane, size_t bytes) const;
  /// Adds an output, which may be sent once Release has been called with `page` or a later one.
  /// Returns whether its lane is filling up, so that the commit should not linger. With
  /// `never_waits` and backups, a lane that fills up keeps its outputs on disk only, and so always
  /// has room.
  bool Add(RoutedOutput routed, uint64_t page, bool never_waits);
  /// Marks the end of a lane's outputs. `source` is any of the fragment's channels that feed it.
  void End(const Lane& lane, int source, uint64_t page);
  /// Lets the outputs of this page and all earlier ones be sent.
  void Release(uint64_t page);
  /// Says whether a lane has a live consumer. A lane without one keeps nothing in memory, so that
  /// it does not hold up its producers.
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
    OutputHeader header;
    uint64_t page = 0;
    Payload payload;
  };
  struct Queue {
    std::deque<Entry> entries;
    // The entries before this one are no longer in memory.
    size_t first_held = 0;
    // The backups of the entries before this one have been freed.
    size_t first_backed_up = 0;
    size_t held_bytes = 0;
    bool is_wanted = true;
  };
  // How far one consumer has got in one lane.
  struct Cursor {
    Queue* queue = nullptr;
    // For each source channel, how many outputs the consumer had when it subscribed. These are
    // skipped.
    std::map<int, uint64_t> received;
    size_t next = 0;
    // The bytes that have been sent, and for which no credit has come back.
    size_t in_flight_bytes = 0;
  };
  struct Subscription {
    std::shared_ptr<PacketStream> stream;
    std::map<Lane, Cursor> cursors;
    bool is_final = false;
    // Held while packets are sent, so that they keep their order. It also guards `schemas_sent`.
    std::mutex sending;
    std::map<size_t, SchemaPtr> schemas_sent;  // By edge.
  };
  using SubscriptionPtr = std::shared_ptr<Subscription>;
  // The last batch of one source channel on one edge. The copies of a broadcast share it, so that
  // they are encoded and backed up only once.
  struct LastBatch {
    uint64_t number = 0;
    std::weak_ptr<const Buffer> bytes;
    Payload payload;
  };

  Payload PayloadOf(const RoutedOutput& routed);
  static void DropHeld(Queue& queue, size_t end);
  void DropConsumedBackups(Cursor& cursor);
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
