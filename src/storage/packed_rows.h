// The form in which the storage side sends rows.
//
// Pushdown exists to save network traffic, so rows must not take more bytes than they did in
// Parquet. Arrow's IPC takes about six times as many, and compressing it takes longer than the
// scan.
#pragma once

#include "storage/packing.h"

namespace tammar::internal::storage {

/// Appends `batch` without its schema, which the receiver must know. An empty batch adds nothing.
void PackBatch(const Batch& batch, Packer& out);

/// Packs the batches into packets of a few hundred kilobytes. No packet is empty.
StreamPtr<Packet> Packed(StreamPtr<Batch> batches);

/// Yields the batches that were packed into `packet`. Next throws a data error for malformed bytes.
StreamPtr<Batch> Unpacked(Packet packet, SchemaPtr schema);

}  // namespace tammar::internal::storage
