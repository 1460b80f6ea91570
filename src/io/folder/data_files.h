// Tells the files of a table from whatever else lies in its folder. `endings` are those of a
// format, in lower case and with the dot, such as ".csv" and ".csv.gz".
#pragma once

#include "io/files.h"

namespace tammar::internal {

inline const std::vector<std::string> kParquetEndings = {".parquet", ".parq", ".pq"};
/// TextEndings adds the endings of compressions to the next two.
inline const std::vector<std::string> kCsvEndings = {".csv", ".tsv", ".tbl"};
inline const std::vector<std::string> kJsonEndings = {".json", ".jsonl", ".ndjson"};
inline const std::vector<std::string> kOrcEndings = {".orc"};
inline const std::vector<std::string> kIpcEndings = {".arrow", ".arrows", ".feather", ".ipc"};

/// Returns the format that a name's ending stands for, ignoring that of a compression: "parquet",
/// "csv", "json", "orc", "ipc", or an empty string.
std::string_view FormatByName(std::string_view path);

bool HasEnding(std::string_view path, const std::vector<std::string>& endings);

/// Whether `ending`, in lower case, is that of a compression or an archive, readable or not.
bool IsCompressionEnding(std::string_view ending);

/// Whether `ending`, in lower case, is known for something other than Parquet and CSV.
bool IsEndingOfOtherFormat(std::string_view ending);

/// Whether the file is a README or the like.
bool IsDocumentation(std::string_view path);

/// Guesses from a file's first bytes which ending it should have: ".parquet", ".orc", ".arrow",
/// ".json" or, for any other text, ".csv". Returns an empty string for anything else.
std::string_view EndingByContent(const DataFile& file);

/// Keeps the files that have one of `endings`, and those without any ending that hold this format,
/// as Hive's 000000_0 may. Throws an I/O error for a file that seems to hold rows and cannot be
/// read, as one with an unknown compression.
void KeepFilesOfFormat(std::vector<DataFile>& files, const std::vector<std::string>& endings);

/// Keeps the files of a folder that a reader takes. If some file has one of `endings`, this is
/// KeepFilesOfFormat. Otherwise it keeps all but documentation, empty files, and files of other
/// formats that lie beside files without an ending.
void KeepFilesToRead(std::vector<DataFile>& files, const std::vector<std::string>& endings);

}  // namespace tammar::internal
