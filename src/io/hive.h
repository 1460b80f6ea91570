// Hive partitioning: folders named name=value, as Hive, Spark and our writers make them.
#pragma once

#include <functional>

#include "io/file_table.h"

namespace tammar::internal {

inline constexpr std::string_view kNullFolder = "__HIVE_DEFAULT_PARTITION__";

/// Replaces each byte for which `needs_escape` holds by %XX.
std::string PercentEncoded(std::string_view text,
                           const std::function<bool(unsigned char)>& needs_escape);

/// Resolves each %XX. A percent sign that starts no such escape stays as it is.
std::string PercentDecoded(std::string_view text);

/// Parses a folder's value. Returns null unless `text` spells a value of `type` exactly, whereas a
/// cast would cut 10:30 off a date.
Value ExactFolderValue(const std::string& text, const Type& type);

/// Gives `files`, which were listed from `locations`, their partition columns, still as text. Every
/// name=value folder below a location counts, and so does an unbroken run of them at the location's
/// end. A file without a folder for some column is null there.
void FindPartitions(const std::vector<std::string>& locations, TableFiles& files);

/// Gives each partition column its `stated` type, or else the first type in which every value
/// prints as its folder spells it. Throws a data error for a value that is not of the stated type.
/// The exception is a folder that both another tool and Tammar have written: there, types that
/// `are_from_files` are inferred anew if a value does not fit.
void TypePartitions(const TypesByName& stated, bool are_from_files, TableFiles& files);

}  // namespace tammar::internal
