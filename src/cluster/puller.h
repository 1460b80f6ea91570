#pragma once

#include <condition_variable>

#include "cluster/link.h"
#include "cluster/messages.h"
#include "runtime/scheduler.h"

namespace tammar::internal {

/// A part's input from other parts. It keeps one stream open to each, and passes every output on
/// once, whichever attempt of its producer sends it. Thread-safe.
class Puller : public std::enable_shared_from_this<Puller> {
 public:
  /// `window` is the setting queue_bytes.
  Puller(QueryId query, size_t window, std::shared_ptr<Dialer> dialer,
         std::weak_ptr<Scheduler> scheduler)
      : query_(query),
        window_(window),
        dialer_(std::move(dialer)),
        scheduler_(std::move(scheduler)) {}

  struct Producer {
    std::string address;
    /// With the source channels that the producer has for each.
    std::map<Lane, ChannelRange> lanes;
  };

  /// Starts the streams that are new, and cancels the ones that are not listed. Never waits.
  void PullFrom(std::map<PartId, Producer> producers);

 private:
  struct Stream {
    PartId part = 0;
    Producer producer;
    // Guarded by the puller's mutex.
    bool is_cancelled = false;
    std::shared_ptr<OutgoingLink> link;
  };
  class Payer;

  void Keep(Stream& stream) noexcept;
  void Pull(Stream& stream);
  void Unpack(std::string_view shipment, const Stream& stream, const std::shared_ptr<Payer>& payer);

  const QueryId query_;
  const size_t window_;
  const std::shared_ptr<Dialer> dialer_;
  const std::weak_ptr<Scheduler> scheduler_;
  std::mutex mutex_;
  std::condition_variable cancelled_;
  std::map<PartId, std::shared_ptr<Stream>> streams_;
  // Held from the check of a name until the scheduler has the output, which keeps their order.
  std::mutex order_mutex_;
  std::map<Lane, std::map<int, uint64_t>> received_;
};

}  // namespace tammar::internal
