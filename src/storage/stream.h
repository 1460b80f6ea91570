// Streams of batches or packets, as they pass between files, operators and the network.
//
// A stream that waits or computes for long calls InterruptScope::Check, which is how its consumer
// gives up on it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/batch.h"

namespace arrow {
class Buffer;
class RecordBatch;
class Schema;
}  // namespace arrow

namespace tammar::internal::storage {

using ArrowBatch = std::shared_ptr<arrow::RecordBatch>;
using ArrowSchema = std::shared_ptr<arrow::Schema>;
/// One message between the storage side and its client.
using Packet = std::shared_ptr<arrow::Buffer>;

template <class Item>
class Stream {
 public:
  virtual ~Stream() = default;

  /// Returns false if Next would have to wait for another thread. That thread then calls `wake`
  /// once Next can go on. It may throw what Next would.
  virtual bool IsReady(const std::function<void()>& /*wake*/) { return true; }
  /// Returns nothing at the end. Calls must not overlap, nor follow the end or an exception.
  virtual std::optional<Item> Next() = 0;
  /// Makes Next return or throw soon, in a stream that waits inside a library where no interrupt
  /// reaches it. Any thread may call it.
  virtual void Cancel() {}
};

template <class Item>
using StreamPtr = std::shared_ptr<Stream<Item>>;
template <class Item>
using OpenStream = std::function<StreamPtr<Item>()>;

/// Returns a stream that calls `next` for each item, until that returns nothing.
template <class Item>
StreamPtr<Item> Generated(std::function<std::optional<Item>()> next) {
  struct Generator : Stream<Item> {
    std::optional<Item> Next() override { return next(); }
    std::function<std::optional<Item>()> next;
  };
  auto generator = std::make_shared<Generator>();
  generator->next = std::move(next);
  return generator;
}

template <class Item>
StreamPtr<Item> StreamOf(std::vector<Item> items) {
  return Generated<Item>(
      [items = std::move(items), next = size_t{0}]() mutable -> std::optional<Item> {
        if (next == items.size()) return std::nullopt;
        Item& item = items[next];
        ++next;
        return std::move(item);
      });
}

/// A flat map: turns each item of `input` into a stream with `expand`, and concatenates those. Up
/// to `width` of them are open at once, so that streams with threads of their own work in parallel.
template <class Out, class In>
StreamPtr<Out> Flattened(StreamPtr<In> input, std::function<StreamPtr<Out>(In)> expand,
                         size_t width = 1) {
  struct Flattener : Stream<Out> {
    bool IsReady(const std::function<void()>& wake) override {
      while (WantsMore() && input->IsReady(wake)) OpenNext();
      return open.empty() ? !input : open.front()->IsReady(wake);
    }
    std::optional<Out> Next() override {
      while (true) {
        while (WantsMore()) OpenNext();
        if (open.empty()) return std::nullopt;
        if (std::optional<Out> item = open.front()->Next()) return item;
        open.erase(open.begin());
      }
    }
    bool WantsMore() const { return input && open.size() < width; }
    void OpenNext() {
      std::optional<In> item = input->Next();
      if (item) {
        open.push_back(expand(*std::move(item)));
      } else {
        input.reset();
      }
    }

    StreamPtr<In> input;
    std::function<StreamPtr<Out>(In)> expand;
    size_t width = 1;
    std::vector<StreamPtr<Out>> open;
  };
  auto flattener = std::make_shared<Flattener>();
  flattener->input = std::move(input);
  flattener->expand = std::move(expand);
  flattener->width = width;
  return flattener;
}

/// Leaves out the first `rows` rows.
StreamPtr<Batch> Skipping(StreamPtr<Batch> input, size_t rows);
StreamPtr<ArrowBatch> Skipping(StreamPtr<ArrowBatch> input, size_t rows);

/// Converts to ordinary Arrow arrays, in batches of at most a few megabytes. No batch is empty.
StreamPtr<ArrowBatch> Exported(StreamPtr<Batch> input);

}  // namespace tammar::internal::storage
