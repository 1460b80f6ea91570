#include "io/write/append_check.h"

#include <algorithm>
#include <unordered_set>

#include "expr/cast.h"
#include "graph/lone_channel.h"
#include "io/column_union.h"
#include "io/csv/csv_layout.h"
#include "io/csv/csv_table.h"
#include "io/folder/data_files.h"
#include "io/folder/part_names.h"
#include "io/folder/walk.h"
#include "io/hive.h"
#include "io/parallel.h"
#include "io/parquet/file_set.h"
#include "io/parquet/parquet_table.h"
#include "io/write/old_files.h"
#include "io/write/partition_folders.h"

namespace tammar::internal {
namespace {

// Returns why `old` cannot be read beside the new files, or an empty string if it can.
std::string CsvMismatch(const DataFile& old, const CsvSpelling& spelling,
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

// Tammar writes a decimal point and ISO dates. Beside 2,5 a reader would take 1.125 for a thousand,
// and beside 25/12/2020 the dates would become text. Returns an empty string if `old` spells them
// as Tammar does.
std::string SpellingMismatch(const DataFile& old, const CsvSpelling& spelling, const Schema& ours) {
  const CloudScope scope(old.cloud ? *old.cloud : CloudAccess());
  const auto columns = [&](CsvOptions options) -> SchemaPtr {
    options.separator = spelling.separator;
    options.header = spelling.header;
    options.partitions.enabled = false;
    if (!spelling.header) options.names = ours.names();
    try {
      return OpenCsv({old.path}, options)->schema();
    } catch (const Error& error) {
      if (error.fault() != Fault::kData) throw;
      return MakeSchema({});
    }
  };
  const auto is_fraction = [](const Type& type) { return type.is_numeric() && !type.is_integer(); };
  const auto is_moment = [](const Type& type) {
    return type.is(TypeId::kDate) || type.is(TypeId::kTimestamp);
  };
  const auto is_at_risk = [&](const Field& field) {
    return is_fraction(field.type) || is_moment(field.type);
  };
  if (std::ranges::none_of(ours.fields(), is_at_risk)) return "";
  const SchemaPtr detected = columns({});
  const SchemaPtr plain = columns({.date_format = "%Y-%m-%d", .decimal = '.'});
  for (const Field& field : ours.fields()) {
    if (!is_at_risk(field) || !detected->Find(field.name) || !plain->Find(field.name)) continue;
    const Type type = detected->TypeOf(field.name);
    if (plain->TypeOf(field.name) == type || is_moment(type) != is_moment(field.type)) continue;
    return Cat("its column '", field.name, "' has ",
               is_moment(type) ? "dates that are not ISO's" : "a decimal comma",
               "; overwrite the folder with its own rows first");
  }
  return "";
}

// Returns the types of a file's columns, and of the partition columns if it records them.
TypesByName ParquetTypesOf(const DataFile& file) {
  const pq::FileSet footer(TableFiles{.files = {file}}, "", nullptr);
  TypesByName types = footer.PartitionTypes();
  for (const Field& field : footer.stored_schema()->fields()) types[field.name] = field.type;
  return types;
}

// Whether each value of the type `from` is one of the wider type `to` as well.
bool WidensEveryValue(const Type& from, const Type& to) {
  if (from == to || from.is(TypeId::kNull)) return true;
  if (to.is_float()) return from.is_float() || (from.is_integer() && Width(from.layout()) <= 4);
  return !to.is(TypeId::kNested) && CastAlwaysSucceeds(from, to);
}

// Returns the columns that a reader would find in some Parquet files.
SchemaPtr ColumnsOfFiles(std::vector<DataFile> files) {
  return pq::FileSet(TableFiles{.files = std::move(files)}, "", nullptr).stored_schema();
}

bool HaveSameTypes(const Schema& a, const Schema& b) {
  return std::ranges::equal(a.fields(), b.fields(), [](const Field& x, const Field& y) {
    return x.name == y.name && x.type == y.type;
  });
}

// Reads those columns of `files` that go from the types of `narrow` to those of `wide` with a risk
// to their values, as from a large integer to a double. The reader throws if a value does not
// survive.
void ReadWidenedColumns(std::span<const DataFile> files, const Schema& narrow,
                        const SchemaPtr& wide) {
  std::vector<std::string> names;
  for (const Field& field : narrow.fields()) {
    const bool is_safe =
        !wide->Find(field.name) || WidensEveryValue(field.type, wide->TypeOf(field.name));
    if (!is_safe) names.push_back(field.name);
  }
  if (names.empty()) return;
  ForEachFile({files.begin(), files.end()}, [&](size_t i) {
    const TableFiles one{.files = {files[i]}};
    const SourceSpecPtr scan =
        MakeParquetTable(one, std::make_unique<pq::FileSet>(one, "", wide), nullptr)->Scan({names});
    RunContext run({}, std::make_shared<MemoryBudget>(SIZE_MAX));
    LoneChannel context(run);
    const std::unique_ptr<Source> source = scan->Open(context);
    for (size_t item = 0; item < scan->items(); ++item) {
      source->Start(item);
      for (Batch batch; source->Next(batch);) InterruptScope::Check();
    }
  });
}

class AppendCheck {
 public:
  AppendCheck(const Destination& folder, const DraftOptions& options,
              const std::vector<StagedFile>& added, const std::vector<DataFile>& removed)
      : folder_(folder), options_(options), added_(added) {
    for (const DataFile& file : removed) removed_.insert(file.path);
  }

  void Run(const Listing& peeked, const Schema& schema) {
    Take(peeked);
    if (is_truncated_ && kept_.empty()) TakeAll();
    CheckNoneIsDropped();
    if (options_.encoding.csv) {
      CheckCsv(schema);
    } else if (options_.encoding.is_parquet() && !kept_.empty()) {
      CheckParquet();
    }
  }

 private:
  void Take(const Listing& listing) {
    is_truncated_ = listing.is_truncated;
    listed_ = listing.files;
    std::erase_if(listed_, [&](const DataFile& file) { return removed_.contains(file.path); });
    kept_ = DataFilesAmong(listed_, options_.encoding);
    std::ranges::sort(kept_, {}, &DataFile::path);
    CheckSameLayout(folder_, kept_, options_);
  }

  void TakeAll() { Take(ListBelow(folder_.path, folder_.cloud)); }

  // Where no file has the format's ending, a reader takes files of any name. It stops doing so once
  // the new files are there, and the old rows would silently vanish.
  void CheckNoneIsDropped() {
    const std::vector<std::string> endings = options_.encoding.endings();
    const auto find_dropped = [&]() -> std::string {
      const auto is_named = [&](const DataFile& file) { return HasEnding(file.path, endings); };
      if (std::ranges::any_of(listed_, is_named)) return "";
      for (const DataFile& file : listed_) {
        if (file.size == 0 || IsDocumentation(file.path)) continue;
        if (std::ranges::binary_search(kept_, file.path, {}, &DataFile::path)) continue;
        const std::string_view name = NameIn(file.path);
        const std::string_view ending = name.substr(std::min(name.rfind('.'), name.size()));
        if (kept_.empty() || !IsEndingOfOtherFormat(ending)) return file.path;
      }
      return "";
    };
    if (std::ranges::any_of(removed_, [&](auto path) { return HasEnding(path, endings); })) return;
    if (is_truncated_ && !find_dropped().empty()) TakeAll();
    const std::string dropped = find_dropped();
    if (dropped.empty()) return;
    Fail(Fault::kIo, "'", folder_.path, "' holds '", dropped.substr(folder_.path.size() + 1),
         "', which is not read beside ", options_.encoding.extension(),
         " files; write elsewhere, or rename it if it has their format");
  }

  // Returns one file for each digest, and up to `most` of those that have none.
  std::vector<DataFile> Sample(size_t most = PartitionOptions().sample_files) const {
    std::vector<DataFile> sample;
    std::vector<DataFile> unknown;
    std::set<std::string_view> digests;
    for (const DataFile& file : kept_) {
      const std::string_view digest = PartFileName(file.path).digest;
      const bool is_new = digests.insert(digest).second;
      if (digest.empty()) {
        unknown.push_back(file);
      } else if (is_new) {
        sample.push_back(file);
      }
    }
    for (const size_t i : SampleOfFiles(unknown, most)) sample.push_back(unknown[i]);
    return sample;
  }

  // Whether the name of `old` shows that it has the same columns as the new files.
  bool HasSameDigest(const DataFile& old) const {
    return PartFileName(old.path).digest == PartFileName(added_[0].name).digest;
  }

  bool AnyHasSameDigest() const {
    return std::ranges::any_of(kept_, [&](const DataFile& file) { return HasSameDigest(file); });
  }

  // `mismatch` returns the cause, or an empty string if the file fits.
  static void CheckEach(const std::vector<DataFile>& files,
                        const std::function<std::string(const DataFile&)>& mismatch) {
    ForEachFile(files, [&](size_t i) {
      const std::string cause = mismatch(files[i]);
      if (!cause.empty()) {
        Fail(Fault::kIo, "cannot add files beside '", files[i].path, "': ", cause);
      }
    });
  }

  // Runs what a reader would, and words its complaint as a refusal.
  void AsReader(const std::function<void()>& read) const {
    try {
      read();
    } catch (const Error& error) {
      if (error.fault() != Fault::kData) throw;
      Fail(Fault::kIo, "cannot add files to '", folder_.path,
           "', since it could not be read afterwards: ", error.what());
    }
  }

  void CheckCsv(const Schema& schema) const {
    std::vector<std::string> names = schema.names();
    for (const std::string& key : options_.partition_by) std::erase(names, key);
    CheckEach(Sample(), [&](const DataFile& old) {
      if (HasSameDigest(old)) return std::string();
      const CsvSpelling& spelling = *options_.encoding.csv;
      std::string mismatch = CsvMismatch(old, spelling, names);
      if (!mismatch.empty() || PartFileName(old.path).time) return mismatch;
      return SpellingMismatch(old, spelling, *schema.Select(names));
    });
  }

  // Returns the columns that `sample` and the new files have together. Throws if their types or
  // spellings conflict.
  SchemaPtr Unite(std::vector<DataFile> sample) const {
    const TypesByName ours = ParquetTypesOf(added_[0].draft);
    CheckEach(sample, [&](const DataFile& old) -> std::string {
      if (HasSameDigest(old)) return "";
      const TypesByName theirs = ParquetTypesOf(old);
      Spellings spellings;
      for (const auto& entry : ours) spellings.First(entry.first);
      for (const auto& [name, type] : theirs) {
        const auto same = ours.find(name);
        if (same == ours.end()) {
          const std::string& spelled = spellings.First(name);
          if (theirs.contains(spelled)) continue;
          return Cat("its column '", name, "' is spelled '", spelled, "' here; rename the column");
        }
        if (WiderType(type, same->second)) continue;
        return Cat("its column '", name, "' is ", type, ", not ", same->second,
                   "; cast the column");
      }
      return "";
    });
    sample.push_back(added_[0].draft);
    SchemaPtr united;
    AsReader([&] { united = ColumnsOfFiles(std::move(sample)); });
    return united;
  }

  // If the new files add nothing to the columns of some old ones, the folder's columns stay as they
  // are, whatever its other files hold. Only otherwise must those be looked at.
  void CheckParquet() {
    if (!is_truncated_ &&
        std::ranges::all_of(kept_, [&](const DataFile& file) { return HasSameDigest(file); })) {
      return;
    }
    std::vector<DataFile> sample = Sample();
    SchemaPtr after = Unite(sample);
    SchemaPtr before = ColumnsOfFiles(sample);
    if (!HaveSameTypes(*before, *after)) {
      if (is_truncated_) TakeAll();
      // A reader opens all the files of a folder without partitions, and else a sample.
      sample = options_.partition_by.empty() && !AnyHasSameDigest() ? Sample(SIZE_MAX) : Sample();
      after = Unite(sample);
      before = ColumnsOfFiles(sample);
    }
    std::vector<DataFile> drafts;
    for (const StagedFile& file : added_) drafts.push_back(file.draft);
    AsReader([&] {
      ReadWidenedColumns(kept_, *before, after);
      ReadWidenedColumns(drafts, *ColumnsOfFiles({drafts[0]}), after);
    });
  }

  const Destination& folder_;
  const DraftOptions& options_;
  const std::vector<StagedFile>& added_;
  std::unordered_set<std::string_view> removed_;
  // `listed_` has the old files that stay, as far as they were listed. `kept_` has the data files
  // among them.
  std::vector<DataFile> listed_;
  std::vector<DataFile> kept_;
  bool is_truncated_ = false;
};

}  // namespace

void CheckSameLayout(const Destination& folder, const std::vector<DataFile>& files,
                     const DraftOptions& options) {
  const std::vector<std::string> endings = options.encoding.endings();
  const auto names_column = [](const std::string& name, const std::string& column) {
    return name.starts_with(PartitionPrefix(column));
  };
  for (const DataFile& file : files) {
    const std::string name = file.path.substr(folder.path.size() + 1);
    const bool has_other_format = IsOwnFileName(name) && !HasEnding(name, endings);
    if (has_other_format ||
        !std::ranges::equal(PartitionFoldersIn(name), options.partition_by, names_column)) {
      Fail(Fault::kIo, "'", folder.path, "' holds '", name,
           "', whose format or partition columns differ from those of this write");
    }
  }
}

void CheckSameKeyTypes(const DataFile& replaced, const Schema& keys) {
  const TypesByName recorded = ParquetTypesOf(replaced);
  for (const Field& key : keys.fields()) {
    const auto old = recorded.find(key.name);
    if (old == recorded.end() || WiderType(old->second, key.type)) continue;
    Fail(Fault::kIo, "cannot replace '", replaced.path, "': its column '", key.name, "' is ",
         old->second, ", not ", key.type, "; cast the column");
  }
}

void CheckFitsTableAbove(const Destination& folder, DraftOptions options, const Schema& schema,
                         std::vector<StagedFile> added) {
  Destination table = folder;
  while (NameIn(table.path).find('=') != std::string_view::npos) {
    const std::string name(NameIn(table.path));
    table.path = FolderOf(table.path);
    options.partition_by.insert(options.partition_by.begin(),
                                PercentDecoded(name.substr(0, name.find('='))));
    for (StagedFile& file : added) file.name.insert(0, name + '/');
  }
  if (table.path == folder.path || table.path.empty()) return;
  Listing peeked;
  LookIfAllowed([&] { peeked = PeekBelow(table); });
  // Folders such as table=users and table=orders are no partitions of one table. So only a file
  // that records the column shows that there is one.
  const auto is_ours = [](const DataFile& file) {
    return PartFileName(file.path).time && file.path.ends_with(".parquet");
  };
  const auto witness = std::ranges::find_if(peeked.files, is_ours);
  if (witness == peeked.files.end()) return;
  const pq::FileSet footer(TableFiles{.files = {*witness}}, "", nullptr);
  if (!footer.PartitionTypes().contains(options.partition_by[0])) return;
  CheckFilesFit(table, peeked, options, schema, added, {});
}

void CheckFilesFit(const Destination& folder, const Listing& peeked, const DraftOptions& options,
                   const Schema& schema, const std::vector<StagedFile>& added,
                   const std::vector<DataFile>& removed) {
  AppendCheck(folder, options, added, removed).Run(peeked, schema);
}

}  // namespace tammar::internal
