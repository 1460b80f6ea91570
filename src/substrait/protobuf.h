// Reads and writes the wire format of Protocol Buffers, without schemas. fields.h names Substrait's
// field numbers. The storage protocol and the catalog entries of Ceph pools use this format too.
//
// No library that Tammar has at hand can do this job:
//
// - Arrow's Substrait library does not export its generated classes or its Protocol Buffers
//   runtime, and has no headers for them. What it does export converts plans for Acero, which
//   lacks subqueries and much else that ReadPlan supports.
// - Google's library would add Abseil and protoc to every install from source, and Substrait's
//   generated classes to every build.
// - Classes generated from one version of Substrait would not be enough. Tools still write fields
//   that the current version has dropped, such as extension URIs and a fetch's plain count.
// - A schemaless library such as protozero would replace only the decoding in protobuf.cc, and
//   would still need fields.h.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace tammar::internal::substrait {

/// The parsed fields of one message, whose bytes must outlive it. An absent field reads as zero or
/// empty. If a singular field occurs several times, the last one counts.
class Message {
 public:
  /// Throws a query error for malformed bytes.
  explicit Message(std::string_view bytes);

  bool Has(int field) const;
  /// Returns the number of the last field, or 0. In a message that is just a `oneof`, that is the
  /// case that is set.
  int kind() const { return entries_.empty() ? 0 : entries_.back().field; }
  /// Like kind(), for a `oneof` that shares its message with the fields `others`.
  int KindBesides(std::initializer_list<int> others) const;
  /// Throws a query error that names `what` if the message has a field that is not in `known`. To
  /// ignore such a field could change the plan's meaning.
  void CheckFields(std::string_view what, std::initializer_list<int> known) const;
  /// Returns an integer, an enumerator, or the bits of a float or a double.
  int64_t Number(int field) const;
  /// Returns a repeated number, whether it is packed or not.
  std::vector<int64_t> Numbers(int field) const;
  /// Returns a string, or the bytes of a nested message.
  std::string_view Text(int field) const;
  std::vector<std::string_view> Texts(int field) const;
  Message Child(int field) const { return Message(Text(field)); }
  std::vector<Message> Children(int field) const;

 private:
  struct Entry {
    int field;
    bool is_text;
    int64_t number;
    std::string_view text;
  };
  std::vector<Entry> entries_;
};

/// Each of these encodes one field. A message is the concatenation of its fields.
std::string NumberField(int field, int64_t number);
std::string FloatField(int field, float number);
std::string DoubleField(int field, double number);
std::string TextField(int field, std::string_view text);

}  // namespace tammar::internal::substrait
