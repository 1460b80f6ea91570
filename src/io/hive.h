// Folders named name=value, as Hive, Spark and our writers make them.
#pragma once

#include "io/file_table.h"

namespace tammar::internal {

inline constexpr std::string_view kNullFolder = "__HIVE_DEFAULT_PARTITION__";

/// A % that starts no escape is itself.
std::string PercentDecoded(std::string_view text);

/// Gives `files`, which were listed from `locations`, their partition columns as text. Every such
/// folder below a location counts, and so does an unbroken run of them at its end. A file without a
/// folder for some column is null there.
void FindPartitions(const std::vector<std::string>& locations, TableFiles& files);

/// Gives each partition column its `stated` type, or else one that spells every value as it is.
/// Throws a data error for a value that is not of the stated type.
void TypePartitions(const TypesByName& stated, TableFiles& files);

}  // namespace tammar::internal
