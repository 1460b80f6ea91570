#include "storage/protocol.h"

#include <arrow/buffer.h>

#include "storage/packing.h"
#include "substrait/protobuf.h"

namespace tammar::internal::storage {
namespace {

// A request is this prefix and then a Protocol Buffers message.
constexpr std::string_view kRequestMagic("\0tammar", 7);
struct RequestFields {
  enum {
    kVersion = 1,
    kTable,
    kTableId,
    kFragments,
    kPlan,
    kColumns,
    kSkip,
    kKind,
    kDigest,
    kFilters
  };
};
struct FilterFields {
  enum { kColumn = 1, kCompressedKeys };
};

std::string EncodeFilter(const EncodedFilter& filter) {
  Packer keys;
  keys.PutCompressed(filter.keys);
  return substrait::TextField(FilterFields::kColumn, filter.column) +
         substrait::TextField(FilterFields::kCompressedKeys, std::string_view(*keys.Finish()));
}

EncodedFilter DecodeFilter(const substrait::Message& filter) {
  const Buffer keys = Unpacker(filter.Text(FilterFields::kCompressedKeys)).TakeCompressed();
  return {std::string(filter.Text(FilterFields::kColumn)), std::string(keys.as(), keys.size())};
}

}  // namespace

std::string EncodeRequest(const Request& request) {
  using substrait::NumberField;
  using substrait::TextField;
  std::string bytes = Cat(kRequestMagic, NumberField(RequestFields::kVersion, kProtocolVersion),
                          TextField(RequestFields::kDigest, SourceDigest()),
                          NumberField(RequestFields::kKind, static_cast<int>(request.kind)),
                          TextField(RequestFields::kTable, request.table),
                          TextField(RequestFields::kTableId, request.table_id),
                          TextField(RequestFields::kPlan, request.plan),
                          NumberField(RequestFields::kSkip, request.skip));
  for (const int64_t fragment : request.fragments) {
    bytes += NumberField(RequestFields::kFragments, fragment);
  }
  for (const std::string& name : request.columns) bytes += TextField(RequestFields::kColumns, name);
  for (const EncodedFilter& filter : request.filters) {
    bytes += TextField(RequestFields::kFilters, EncodeFilter(filter));
  }
  return bytes;
}

std::optional<Request> DecodeRequest(std::string_view bytes) {
  if (!bytes.starts_with(kRequestMagic)) return std::nullopt;
  const substrait::Message message(bytes.substr(kRequestMagic.size()));
  const std::vector<std::string_view> columns = message.Texts(RequestFields::kColumns);
  Request request{.kind = static_cast<Request::Kind>(message.Number(RequestFields::kKind)),
                  .table = std::string(message.Text(RequestFields::kTable)),
                  .table_id = std::string(message.Text(RequestFields::kTableId)),
                  .fragments = message.Numbers(RequestFields::kFragments),
                  .columns = {columns.begin(), columns.end()},
                  .plan = std::string(message.Text(RequestFields::kPlan)),
                  .skip = std::max<int64_t>(0, message.Number(RequestFields::kSkip))};
  const bool is_of_this_build = message.Text(RequestFields::kDigest) == SourceDigest();
  if (request.kind == Request::Kind::kSubplan && !is_of_this_build) throw Declined();
  CheckProtocol(Cat(message.Number(RequestFields::kVersion)), "the client");
  for (const substrait::Message& filter : message.Children(RequestFields::kFilters)) {
    request.filters.push_back(DecodeFilter(filter));
  }
  return request;
}

void CheckProtocol(std::string_view identity, std::string_view peer) {
  const std::string_view version = identity.substr(0, identity.find(' '));
  if (version == Cat(kProtocolVersion)) return;
  Fail(Fault::kIo, "version mismatch: ", peer, " has version ", version,
       " of Tammar's storage protocol, and version ", kProtocolVersion, " is needed");
}

void CheckTimeout(int seconds) {
  constexpr int kDay = 86400;
  if (seconds < 1 || seconds > kDay) {
    Fail(Fault::kQuery, "a timeout must be 1 to ", kDay, " seconds, not ", seconds);
  }
}

}  // namespace tammar::internal::storage
