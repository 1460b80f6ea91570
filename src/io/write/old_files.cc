#include "io/write/old_files.h"

#include <algorithm>
#include <filesystem>

#include "io/column_union.h"
#include "io/csv/csv_layout.h"
#include "io/parallel.h"
#include "io/parquet/file_set.h"

namespace tammar::internal {
namespace {

bool IsNoteForPeople(const std::filesystem::path& file) {
  const std::string stem = file.stem();
  return file.extension() == ".md" || EqualsIgnoringCase(stem, "readme") ||
         EqualsIgnoringCase(stem, "license");
}

// Those of the partition columns too, if the file records them.
TypesByName ParquetTypesOf(const DataFile& file) {
  const pq::FileSet footer(TableFiles{.files = {file}}, "", nullptr);
  TypesByName types = footer.PartitionTypes();
  for (const Field& field : footer.stored_schema()->fields()) types[field.name] = field.type;
  return types;
}

// This and the next are empty if there is none.
std::string ParquetMisfit(const DataFile& old, const TypesByName& types) {
  for (const auto& [name, type] : ParquetTypesOf(old)) {
    const auto ours = types.find(name);
    if (ours == types.end() || WiderType(type, ours->second)) continue;
    return Cat("its column '", name, "' is ", type, ", not ", ours->second, "; cast the column");
  }
  return "";
}

std::string CsvMisfit(const DataFile& old, const CsvSpelling& spelling,
                      const std::vector<std::string>& names) {
  const auto detect = [&](const CsvOptions& options) {
    constexpr int64_t kBytes = int64_t{32} << 10;
    return DetectLayout({old}, options, kBytes);
  };
  const CsvLayout layout = detect({.separator = spelling.separator});
  if (layout.names.empty()) return "";
  if (layout.names.size() == 1 && detect({}).names.size() > 1) {
    return "it has another separator; give the same one";
  }
  const bool shares_name = std::ranges::find_first_of(layout.names, names) != layout.names.end();
  if (spelling.header) {
    if (layout.has_header && shares_name) return "";
    return "it has no header with any of these columns; rename them, or turn header off";
  }
  // Without names, any first row of text passes for a header.
  const bool is_as_wide = layout.names.size() == names.size();
  if ((layout.has_header && shares_name) ||
      (is_as_wide && detect({.names = names, .separator = spelling.separator}).has_header)) {
    return "it has a header; turn header on";
  }
  if (is_as_wide || (layout.trailing_separator && layout.names.size() + 1 == names.size())) {
    return "";
  }
  return Cat("it has ", layout.names.size(), " columns, not ", names.size(),
             ", and no header to match them by");
}

}  // namespace

void CheckNoneIsHidden(const Destination& folder, const std::vector<std::string>& files,
                       const Encoding& encoding) {
  const auto is_ours = [&](const std::string& file) { return encoding.IsNameOfFormat(file); };
  const bool is_first = std::ranges::none_of(files, is_ours);
  for (const std::string& file : files) {
    // Beside files of this format, those with another extension are no part of the table already.
    const bool may_be_data = is_first || !std::filesystem::path(file).has_extension();
    if (!may_be_data || IsNoteForPeople(file)) continue;
    Fail(Fault::kIo, "'", folder.path, "' holds '", file, "', which is not read beside ",
         encoding.extension(), " files; write elsewhere, or rename it if it has their format");
  }
}

void CheckDraftFits(const Destination& folder, std::vector<std::string> files,
                    const Encoding& encoding, const std::string& draft,
                    const std::vector<std::string>& names) {
  if (files.empty()) return;
  const auto find = [&](const std::string& path) {
    const S3Scope scope(folder.s3 ? *folder.s3 : S3Access());
    return ListFiles({path}, {})[0];
  };
  const TypesByName types = encoding.csv ? TypesByName() : ParquetTypesOf(find(draft));
  std::ranges::sort(files);
  const size_t count = std::min(files.size(), PartitionOptions().sample_files);
  ForEachOnThreads(count, folder.s3 ? kRequestsAtOnce : 1, [&](size_t i) {
    const std::string& file = files[i * (files.size() - 1) / std::max<size_t>(count - 1, 1)];
    const DataFile old = find((folder / file).path);
    const std::string misfit =
        encoding.csv ? CsvMisfit(old, *encoding.csv, names) : ParquetMisfit(old, types);
    if (!misfit.empty()) Fail(Fault::kIo, "cannot add files beside '", old.path, "': ", misfit);
  });
}

}  // namespace tammar::internal
