// A remote file that Parquet's readers can open, of which only the needed ranges are in memory.
#pragma once

#include <arrow/io/interfaces.h>

#include <map>

#include "storage/stream.h"

namespace tammar::internal::storage {

using Ranges = std::vector<arrow::io::ReadRange>;
/// Returns all the bytes of each range, with one request if it can, or throws.
using FetchRanges = std::function<std::vector<Packet>(const Ranges& ranges)>;

/// Sorts `ranges`, and merges those that touch or overlap.
Ranges Coalesced(Ranges ranges);

/// Its methods throw errors instead of returning them. One thread at a time may use it.
class FetchedFile final : public arrow::io::RandomAccessFile {
 public:
  /// If `fetch` is null, a read of bytes that were not added is a data error.
  FetchedFile(int64_t size, FetchRanges fetch) : size_(size), fetch_(std::move(fetch)) {}

  void Add(int64_t offset, Packet bytes);
  /// Fetches those of `ranges` that are not in memory yet.
  void Fetch(Ranges ranges);
  size_t held_bytes() const { return held_bytes_; }

  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t size, void* out) override {
    return ReadAt(offset, size, /*allows_short_read=*/true, out);
  }
  arrow::Result<Packet> ReadAt(int64_t offset, int64_t size) override {
    return ReadAt(offset, size, /*allows_short_read=*/true);
  }
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t size, bool allows_short_read,
                                void* out) override;
  arrow::Result<Packet> ReadAt(int64_t offset, int64_t size, bool allows_short_read) override;
  arrow::Result<int64_t> GetSize() override { return size_; }

  // Parquet's readers name the offset of each read.
  arrow::Result<int64_t> Read(int64_t /*size*/, void* /*out*/) override { return NoPosition(); }
  arrow::Result<Packet> Read(int64_t /*size*/) override { return NoPosition(); }
  arrow::Result<int64_t> Tell() const override { return NoPosition(); }
  arrow::Status Seek(int64_t /*position*/) override { return NoPosition(); }
  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }

 private:
  static arrow::Status NoPosition() { return arrow::Status::NotImplemented("a file's position"); }
  // Returns null unless one fetched range covers all of `range`.
  Packet Find(const arrow::io::ReadRange& range) const;

  int64_t size_;
  FetchRanges fetch_;
  std::multimap<int64_t, Packet> held_;
  size_t held_bytes_ = 0;
};

}  // namespace tammar::internal::storage
