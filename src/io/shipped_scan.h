// A scan of a table that stays on the driver, such as a DataFrame in memory. Each work item ships
// its rows, or the means to read them, to the one worker that is assigned the item.
#pragma once

#include <functional>

#include "io/table.h"

namespace tammar::internal {

/// A work item that can be read without its table.
class ShippedItem : public WorkItem, public std::enable_shared_from_this<ShippedItem> {
 public:
  /// Yields one batch for each call, and returns false at the end. It may refer to this item and to
  /// `run`.
  using Batches = std::function<bool(Batch&)>;

  /// `columns` must be those that the item was made for.
  virtual Batches Open(const SchemaPtr& columns, const RunContext& run) const = 0;
};

using ShippedItemPtr = std::shared_ptr<const ShippedItem>;

/// Returns an item that holds `rows` itself.
ShippedItemPtr ItemOfRows(Batch rows);

/// Makes the item with the given number. `columns` is the result of ColumnsToRead. It must be
/// thread-safe.
using ItemMaker = std::function<ShippedItemPtr(size_t item, const SchemaPtr& columns)>;

/// The scan filters and projects as PlainScan does, on whichever worker reads an item.
/// `description` describes the table, and `schema` has at least the columns that `request` names.
SourceSpecPtr ShippedScan(std::string description, const SchemaPtr& schema, ScanRequest request,
                          size_t items, ItemMaker make);

}  // namespace tammar::internal
