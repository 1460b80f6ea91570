// A scan for tables whose readers cannot filter. It applies the request's filters, runtime filters
// and projection to the batches that they yield.
#pragma once

#include <functional>

#include "io/table.h"

namespace tammar::internal {

/// Opens one channel's reader of `columns`, a subset of the table's in the table's order.
using OpenColumns =
    std::function<std::unique_ptr<Source>(const SchemaPtr& columns, ChannelContext&)>;

/// Returns the columns of `table` that `request` names anywhere, in the table's order. Throws a
/// query error for an unknown column.
SchemaPtr ColumnsToRead(const Schema& table, const ScanRequest& request);

/// See SourceSpec::FileOf. The files are those that the table lists.
using FileOfItem = std::function<size_t(size_t item)>;

/// The reader's batches may have any size; they are cut to the setting batch_rows.
SourceSpecPtr PlainScan(TablePtr table, ScanRequest request, size_t items, OpenColumns open,
                        FileOfItem file_of = {});

}  // namespace tammar::internal
