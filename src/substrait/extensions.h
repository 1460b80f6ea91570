// The functions and types that a plan declares, and then refers to by number.
#pragma once

#include <map>

#include "substrait/protobuf.h"

namespace tammar::internal::substrait {

/// Tammar's extension. Its functions are the engine's own, under their names in SQL. types.cc lists
/// its types.
inline constexpr std::string_view kOwnExtension = "extension:io.tammar:engine";

/// The tools whose plans deviate from the specification in known ways.
enum class Producer : uint8_t { kOther, kDataFusion, kIbis };

/// A function, type or type variation, as a plan declares it.
struct Declared {
  /// The URN or URI of its extension. Empty if the plan gives none.
  std::string_view extension;
  /// Without the signature that may follow a function's name.
  std::string_view name;

  bool is_own() const { return extension == kOwnExtension; }
  /// Also true if it names no extension, since some tools leave out the standard ones.
  bool is_standard() const;
  /// Returns the name and the extension, for error messages.
  std::string ToString() const;
};

/// The declarations of one plan, whose bytes must outlive it. All methods throw query errors.
class Extensions {
 public:
  explicit Extensions(const Message& plan);

  const Declared& FunctionAt(int64_t anchor) const;
  const Declared& TypeAt(int64_t anchor) const;
  /// Returns null if the plan declares no such variation.
  const Declared* FindVariation(int64_t anchor) const;
  Producer producer() const { return producer_; }

 private:
  std::map<int64_t, Declared> functions_;
  std::map<int64_t, Declared> types_;
  std::map<int64_t, Declared> variations_;
  Producer producer_;
};

/// Assigns anchors to the functions and types of kOwnExtension that a plan uses.
class ExtensionWriter {
 public:
  int64_t FunctionAnchor(std::string_view name);
  int64_t TypeAnchor(std::string_view name);
  /// Returns their declarations, as fields of the Plan message.
  std::string Write() const;

 private:
  using Anchors = std::map<std::string, int64_t>;

  Anchors functions_;
  Anchors types_;
};

}  // namespace tammar::internal::substrait
