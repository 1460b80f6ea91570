// Rows become a file in two steps, so that many channels can work on one file. Encoders turn rows
// into *portions*: a row group of Parquet, or some lines of text. An assembler concatenates the
// portions, and adds the header and the footer.
#pragma once

#include "core/batch.h"
#include "graph/context.h"
#include "io/write/destination.h"
#include "io/write/lake_fields.h"
#include "tammar/write_options.h"

namespace tammar::internal {

/// The format of the files that are written.
struct Encoding {
  /// Neither is set for Parquet.
  std::optional<CsvSpelling> csv;
  std::optional<JsonSpelling> json;
  /// One of the names in WriteOptions.
  std::string compression;
  /// This is set only for a lake table.
  std::optional<LakeFields> fields;

  /// Fills in the defaults for a file named `name`, which is empty for a folder. Throws a query
  /// error for a compression that the format lacks, or that the name contradicts.
  static Encoding Choose(Encoding wanted, const std::string& name);

  bool is_parquet() const { return !csv && !json; }
  /// Returns the ending of new files, such as ".csv.gz".
  std::string extension() const;
  /// Returns all endings that files of this format may have, under any compression.
  std::vector<std::string> endings() const;
  /// Throws a query error for a column that the format cannot hold.
  void CheckColumns(const Schema& schema) const;
};

/// Whether a file's name ends as those of data files do.
bool HasDataExtension(const std::string& name);

/// Throws a query error if a name ends as that of a format other than Parquet, CSV and `encoding`.
void CheckNotOfOtherFormat(const std::string& name, const Encoding& encoding);

/// The limit on the rows of a Parquet portion, in bytes before they are encoded.
inline constexpr size_t kMaxPortionBytes = size_t{64} << 20;

/// Returns the memory that one channel's encoders may take in all. It is the same in a replay.
size_t EncodersBytes(const RunContext& run);

/// The same rows in the same batches must give the same portions, so that a replay writes the same
/// file. Not thread-safe.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Every batch has the same schema.
  virtual void Add(const Batch& batch) = 0;
  /// Whether the portion has reached its size, and should be taken.
  virtual bool is_full() const = 0;
  /// Returns the portion for the batches since the last call, of which there must be at least one.
  virtual std::string Take() = 0;
};

/// Writes portions to one file. Not thread-safe.
class Assembler {
 public:
  virtual ~Assembler() = default;

  virtual void Append(std::string_view portion) = 0;
  /// At least one portion must have been appended. This does not close the file.
  virtual void Finish() = 0;
};

/// `encoding` and `file` must outlive the results. `partitions` are the columns left out of the
/// file.
std::unique_ptr<Encoder> MakeEncoder(const Encoding& encoding,
                                     size_t portion_bytes = kMaxPortionBytes);
std::unique_ptr<Assembler> MakeAssembler(const Encoding& encoding,
                                         const std::vector<std::string>& names,
                                         const Schema& partitions, OutputFile& file);

/// Writes a whole file that has columns but no rows. Columns of unknown type get the null type.
void WriteWithoutRows(const Encoding& encoding, const SchemaPtr& schema, OutputFile& file);

}  // namespace tammar::internal
