// The storage protocol: what clients request from the storage side, and how it declines.
//
// A request is a Flight ticket for a server, or the input of an object class's method for an OSD. A
// server replies with a stream of packets, each wrapped as a batch with one column of bytes. An
// empty packet comes last, so a client can tell a complete reply from one that a shutdown cut
// short.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/source_digest.h"

namespace tammar::internal::storage {

/// The version of requests and replies. Stored tables have their own, kLayoutVersion.
inline constexpr int kProtocolVersion = 2;

/// A join's runtime filter on a column of the table, as a request carries it.
struct EncodedFilter {
  std::string column;
  /// The result of KeySet::Save.
  std::string keys;
};

/// Asks for some fragments of one table.
struct Request {
  enum class Kind : uint8_t {
    kPlain,    ///< The `columns` as they are stored; see plain_read.h. Only a server takes it.
    kSubplan,  ///< The result of `plan`, which WriteSubplan gave, as packed rows.
    kAcero,    ///< The result of `plan` in Acero, as Arrow IPC. Only an OSD takes it.
    kArrow,    ///< All rows as Arrow batches, for any Flight client. Only a server takes it.
  };

  Kind kind = Kind::kPlain;
  std::string table;
  std::string table_id;
  /// Positions in the table's entry, in ascending order.
  std::vector<int64_t> fragments;
  std::vector<std::string> columns;
  std::string plan;
  std::vector<EncodedFilter> filters;
  /// For an OSD: how many rows of the result came in earlier replies.
  int64_t skip = 0;
};

std::string EncodeRequest(const Request& request);
/// Returns nothing if `bytes` are not a request; no Substrait plan begins like one. Throws Declined
/// for a subplan from another build, whose functions and aggregate states may differ from ours.
std::optional<Request> DecodeRequest(std::string_view bytes);

/// Identifies this build to the other side: the protocol's version, a space, and the SourceDigest.
inline std::string OwnIdentity() { return Cat(kProtocolVersion, ' ', SourceDigest()); }
/// Throws an I/O error that names `peer` unless `identity` has our version of the protocol.
void CheckProtocol(std::string_view identity, std::string_view peer);

/// Throws a query error unless `seconds` lies between one and a day.
void CheckTimeout(int seconds);

/// The storage side will not run this plan, because it is busy, the plan exceeds a limit, or it was
/// built from other sources than the client. It still serves plain reads.
class Declined : public Error {
 public:
  Declined() : Error(Fault::kResources, "the storage side is busy") {}
};

/// The server has stopped, or cannot be reached. It may come back.
class ServerGone : public Error {
 public:
  explicit ServerGone(const std::string& message) : Error(Fault::kIo, message) {}
};

/// The Flight action that returns the server's identity, and then each table's entry.
inline constexpr const char* kCatalogAction = "tammar.catalog";
/// Marks Flight's error Unavailable, as its extra information, when the server is up but busy.
inline constexpr const char* kBusyDetail = "busy";

}  // namespace tammar::internal::storage
