// Converts between the engine's types and Substrait's. Those that Substrait lacks become
// user-defined types of kOwnExtension.
#pragma once

#include "core/schema.h"
#include "substrait/extensions.h"

namespace tammar::internal::substrait {

/// For a standard type without parameters, returns its field in the Type message, which is also its
/// field in the Literal message.
std::optional<int> PlainKindOf(const Type& type);

/// Returns the unit's number of fractional digits of a second.
inline int DigitsOf(TimeUnit unit) { return 3 * static_cast<int>(unit); }
/// Returns the coarsest unit that has at least `digits`. Throws a query error past nanoseconds.
TimeUnit UnitWith(int64_t digits);

/// Throws a query error past 38 digits.
Type DecimalWith(int64_t precision, int64_t scale);

/// Whether `type` contains a type that only Arrow knows, such as a decimal of 76 digits. Such a
/// type travels in Arrow's own encoding, and may appear only in a table's schema.
bool IsForeign(const Type& type);

/// An unknown type becomes Substrait's "unbound".
std::string WriteType(const Type& type, ExtensionWriter& extensions);
std::string WriteSchema(const Schema& schema, ExtensionWriter& extensions);

/// A type of kOwnExtension: the fields that both a Type and a Literal message state for it.
struct OwnType {
  int64_t anchor;
  std::vector<std::string> parameters;
};
OwnType WriteOwnType(const Type& type, ExtensionWriter& extensions);

/// All methods throw query errors.
class TypeReader {
 public:
  /// `extensions` must outlive it.
  explicit TypeReader(const Extensions& extensions) : extensions_(extensions) {}

  /// The fields of Substrait's structs have no names, so a struct becomes a ROW.
  Type Read(const Message& type) const;
  /// Reads the columns of a NamedStruct, whose names may repeat.
  std::vector<Field> ReadColumns(const Message& schema) const;
  Type ReadUserDefined(int64_t anchor, const std::vector<Message>& parameters) const;
  const Extensions& extensions() const { return extensions_; }
  /// Returns `type` as the plan's type variation changes it.
  Type ApplyVariation(const Type& type, int64_t variation) const;

 private:
  struct TypeContext {
    int depth = 0;
    bool is_column = false;
  };

  Type Read(const Message& type, TypeContext context) const;
  Type ReadUserDefined(int64_t anchor, const std::vector<Message>& parameters,
                       TypeContext context) const;
  Type ReadOwn(const Declared& declared, const std::vector<Message>& parameters,
               TypeContext context) const;

  const Extensions& extensions_;
};

/// Returns `type` with ROWs in place of its structs, which is how Substrait sees it.
Type WithoutFieldNames(const Type& type);

/// Names the columns that have `types`. `names` lists the columns and their struct fields, depth
/// first. If it lists only the columns, their structs keep the names that they have. Throws a query
/// error for any other number of names.
std::vector<Field> WithNames(const std::vector<Type>& types,
                             const std::vector<std::string_view>& names);

}  // namespace tammar::internal::substrait
