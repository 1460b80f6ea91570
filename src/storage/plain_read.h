// The packets of a plain read, in which the storage side computes nothing. For Parquet they carry
// the column chunks as they are stored, which the client decodes. For other formats they carry
// packed rows.
#pragma once

#include "io/parquet/file_set.h"
#include "storage/stream.h"

namespace tammar::internal::storage {

/// The rows of one packet or object. Either `parquet` or `rows` is set.
struct FetchedRows {
  /// One row group whose column chunks are in memory. Its schema is the requested columns.
  std::shared_ptr<const pq::FileSet> parquet;
  /// Packed rows; see packed_rows.h.
  Packet rows;
  /// The bytes that crossed the network.
  size_t bytes = 0;
};

inline size_t BytesIn(const FetchedRows& fetched) { return fetched.bytes; }

/// Returns a packet with the chunks of `columns` in a row group of `files`. Returns null if the
/// chunks are too large for one packet, or smaller than the footer that must go with them. The
/// caller then sends packed rows.
Packet EncodeRowGroup(const pq::FileSet& files, size_t group, const Schema& columns);
/// Wraps packed rows as a packet of a plain read.
Packet EncodePlainRows(const Packet& rows);

/// Decodes either kind of packet. Throws a data error if it is malformed.
FetchedRows DecodePlainPacket(const Packet& packet, const SchemaPtr& columns);

}  // namespace tammar::internal::storage
