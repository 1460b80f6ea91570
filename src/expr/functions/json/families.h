// What the functions of JSON share.
#pragma once

#include "expr/json_writer.h"
#include "expr/registry.h"

namespace tammar::internal {

/// Returns the JSON text of an argument that is text, JSON, a list, a map or a struct. Returns null
/// for any other type.
NodePtr JsonArgument(const NodePtr& node);

/// Adds a function whose arguments are all JSON, and which `bind` gets as text.
void AddOverJson(Registry& registry, Text names, size_t least, size_t most, const Overload& bind);

inline Text TextAt(const Column& column, size_t row) { return column.At<StringView>(row).view(); }

/// Appends the result for a document and returns true, or returns false for a null.
using DocumentFormatter = std::function<bool(const JsonValue& root, std::string& out)>;

/// Parses each of `texts` that is not null, and makes a string of `type` from it.
Column FormatDocuments(const Type& type, const Column& texts, const DocumentFormatter& format);

/// Adds a function of one document.
void AddDocumentFormatter(Registry& registry, Text names, const Type& type,
                          const DocumentFormatter& format);

/// Appends the members of an array or an object, with commas between them.
class JsonBrackets {
 public:
  JsonBrackets(bool is_object, std::string& out) : is_object_(is_object), out_(out) {
    out += is_object ? '{' : '[';
  }

  /// Each of these is called before a value is appended.
  void StartElement() {
    if (!is_empty_) out_ += ',';
    is_empty_ = false;
  }
  void StartMember(Text key) {
    StartElement();
    AppendJsonString(key, out_);
    out_ += ':';
  }
  void StartMember(const JsonValue& key) {
    StartElement();
    key.AppendCompact(out_);
    out_ += ':';
  }
  /// Appends a key with its own value.
  void CopyMember(const JsonValue& key) {
    StartMember(key);
    key.next()->AppendCompact(out_);
  }
  void Close() { out_ += is_object_ ? '}' : ']'; }

 private:
  bool is_object_;
  bool is_empty_ = true;
  std::string& out_;
};

// Each of these registers the functions of one file in this folder.
void AddJsonEditing(Registry& registry);
void AddJsonFormatting(Registry& registry);
void AddJsonMaking(Registry& registry);
void AddJsonMerging(Registry& registry);
void AddJsonReading(Registry& registry);
void AddJsonStructure(Registry& registry);
void AddJsonWalking(Registry& registry);

}  // namespace tammar::internal
