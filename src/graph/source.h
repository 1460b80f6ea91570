// The contract between the runtime and readers.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/archive.h"
#include "core/batch.h"
#include "graph/context.h"

namespace tammar::internal {

/// One channel's state of a reader. Calls never overlap, but come from any thread.
class Source {
 public:
  virtual ~Source() = default;

  /// Begins a work item; the one before has been read to its end. An item's batches must not
  /// depend on the items that this channel read earlier.
  virtual void Start(size_t item) = 0;
  /// The item's next batch, which may be empty, or false at its end. Takes milliseconds.
  virtual bool Next(Batch& out) = 0;
};

/// Describes a reader and its work items. Immutable, and shared by channels and runs.
class SourceSpec : public Portable {
 public:
  /// One line, for plans and statistics.
  virtual std::string Describe() const = 0;
  /// Of every batch; null for user code, which is known only by what it emits.
  virtual SchemaPtr schema() const = 0;
  /// Items are numbered in the order of the data.
  virtual size_t items() const = 0;
  /// The path of the file that `item` is part of, if it reads files.
  virtual std::string FileOf(size_t /*item*/) const { return {}; }
  /// The channel that must read `item`. Without one, whichever channel is free takes the next.
  /// Either every item has one or none has.
  virtual std::optional<int> ChannelOf(size_t /*item*/) const { return std::nullopt; }
  /// Called for every channel before any of them runs, so it must be cheap. This spec and
  /// `context` outlive the source.
  virtual std::unique_ptr<Source> Open(ChannelContext& context) const = 0;
};

using SourceSpecPtr = std::shared_ptr<const SourceSpec>;

}  // namespace tammar::internal
