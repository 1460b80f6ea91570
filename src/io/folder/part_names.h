// The names of the files that Tammar writes into a folder, and what readers learn from them:
//
//   part-TIME-RANDOM-COLUMNS-CHANNEL-NUMBER.empty1.parquet
//
// COLUMNS is a digest, which older files lack. Most files have no suffix such as `.empty1`. An
// OutputExecutor's files have the user's prefix in place of all that comes before CHANNEL.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/files.h"

namespace tammar::internal {

/// The fields of such a name, as views into the path. All are empty for a name of another form.
struct PartFileName {
  explicit PartFileName(std::string_view path);

  /// All that comes before CHANNEL, which the files of one write share.
  std::string_view prefix;
  /// When the write began, as MicrosNow gave it.
  std::optional<int64_t> time;
  /// Files that have the same one have the same columns, of the same types.
  std::string_view digest;
};

int64_t MicrosNow();

/// Returns a new part-TIME-RANDOM, which no other write has. Later writes sort later.
std::string UnusedPrefix();

/// Returns the digest COLUMNS for any text that describes the columns.
std::string DigestOfColumns(std::string_view description);

/// Returns the ascending positions of a sample: `most` files that are spread from the first to the
/// last, and one more for each digest that these lack.
std::vector<size_t> SampleOfFiles(std::span<const DataFile> files, size_t most);

/// Returns the suffix which says that a folder above the file stands for the empty string, although
/// it is named as for null. `level` is 1 for the file's own folder, 2 for the one above, and so on.
std::string EmptySuffix(size_t level);
bool HasEmptySuffix(std::string_view path, size_t level);

}  // namespace tammar::internal
