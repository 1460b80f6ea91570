#include "io/folder/data_files.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <regex>
#include <set>

#include "core/arrow_status.h"
#include "core/ascii.h"
#include "io/folder/part_names.h"
#include "io/parallel.h"
#include "io/text/text_file.h"
#include "io/text/text_window.h"

namespace tammar::internal {
namespace {

// A file's name in lower case, split into its stem, its ending and its packing, such as "a", ".csv"
// and ".gz".
struct SplitName {
  explicit SplitName(std::string_view path) : stem(AsciiLower(NameIn(path))) {
    // Impala's text files end in a dot.
    if (stem.ends_with('.')) stem.pop_back();
    ending = TakeEnding();
    if (IsCompressionEnding(ending) || IsSerial(ending)) {
      packing = ending;
      ending = TakeEnding();
    }
    if (IsSerial(ending)) ending.clear();
  }

  // Whether the ending is a serial number, as in a rotated log's "a.json.1" or "a.json.2024-01-31",
  // or in Spark's "part-00000.c000".
  static bool IsSerial(std::string_view ending) {
    ending.remove_prefix(ending.starts_with(".c") ? 2 : std::min<size_t>(1, ending.size()));
    return !ending.empty() && ending.find_first_not_of("0123456789-_") == std::string_view::npos;
  }

  // Whether the file is named as Hive, Hadoop and Trino do it: 000000_0, part-r-00000,
  // 20240101_120000_00001_a.
  bool is_numbered() const {
    static const std::regex kNumbered(R"((\d{4,}_(part_)?|part-([mr]-)?)\d.*)");
    return std::regex_match(stem, kNumbered);
  }

  // Whether the name is like a_backup or tmp1x9k, or that of the manifest that Redshift puts beside
  // its files.
  bool suggests_no_data() const {
    static const std::regex kAside(
        R"((tmp.*|.*(backup|manifest)|(.*[-_. ])?(bak|config|copy|metadata|old|orig|schema|te?mp)))"
        R"([-_ \d]*)");
    return !is_numbered() && std::regex_match(stem, kAside);
  }

  std::string TakeEnding() {
    const size_t dot = std::min(stem.rfind('.'), stem.size());
    std::string taken = stem.substr(dot);
    stem.resize(dot);
    return taken;
  }

  std::string stem;
  std::string ending;
  std::string packing;
};

constexpr int64_t kSniffedBytes = 4096;

std::string StoredHeadOf(const DataFile& file) {
  return Unwrap(OpenFile(file)->ReadAt(0, std::min(kSniffedBytes, file.size)), Fault::kIo,
                file.path)
      ->ToString();
}

std::string UnpackedHeadOf(const DataFile& file) {
  const TextFile text{file};
  std::string head(kSniffedBytes, '\0');
  head.resize(TextReader(text).Read(0, head.size(), head.data()));
  return head;
}

std::string_view EndingOfHead(std::string_view head) {
  if (head.starts_with("PAR1") || head.starts_with("PARE")) return ".parquet";
  // Text may begin with these letters too, but has no zero byte.
  if (head.starts_with("ORC") && head.find('\0') != std::string_view::npos) return ".orc";
  if (head.starts_with("ARROW1") || head.starts_with("\xFF\xFF\xFF\xFF")) return ".arrow";
  if (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  const size_t first = head.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos || head.find('\0') != std::string_view::npos) return "";
  return head[first] == '{' || head[first] == '[' ? ".json" : ".csv";
}

std::string FirstLineOf(const std::string& head) {
  return head.substr(0, head.find_first_of("\r\n"));
}

// Splits roughly, at any usual separator and without regard to quotes.
std::multiset<std::string> FieldsOfLine(std::string_view line) {
  std::multiset<std::string> fields;
  for (size_t begin = 0; begin <= line.size();) {
    const size_t end = std::min(line.find_first_of(",;|\t", begin), line.size());
    fields.emplace(line.substr(begin, end - begin));
    begin = end + 1;
  }
  return fields;
}

// Decides about the files whose names do not end as the format's do.
class FormatTest {
 public:
  // `model` is a file that has one of the endings, with which text is compared. It may be null.
  FormatTest(const std::vector<std::string>& endings, const DataFile* model)
      : endings_(endings), model_(model) {}

  // The cheap test, which goes by the name alone.
  bool MayHoldRows(const DataFile& file) const {
    const SplitName name(file.path);
    if (file.size <= 0 || IsDocumentation(file.path)) return false;
    if (!name.ending.empty()) return Takes(name.ending) || HasUnknownEnding(name);
    // A link such as `latest` is a second name for a file that is read anyway.
    std::error_code ignored;
    const bool is_alias =
        !name.is_numbered() && !file.cloud && std::filesystem::is_symlink(file.path, ignored);
    return !is_alias && !name.suggests_no_data();
  }

  // The full test, which reads the start of the file. It throws where a wrong guess could lose or
  // double rows.
  bool HoldsRows(const DataFile& file) const {
    const SplitName name(file.path);
    if (SplitName::IsSerial(name.packing) && Takes(name.ending)) RefuseAsDoubtful(file);
    std::string head = StoredHeadOf(file);
    std::string_view content = EndingOfHead(head);
    if (HasUnknownEnding(name)) {
      // Many files of settings begin as JSON does, so that alone shows nothing.
      const bool is_like_table =
          content == ".csv" ? HasHeaderOfModel(FirstLineOf(head)) : content != ".json";
      if (Takes(content) && (is_like_table || name.is_numbered())) RefuseAsDoubtful(file);
      return false;
    }
    // A name such as a.parquet.gz may only tell how the pages within are compressed.
    if (content == ".parquet" || content == ".orc" || content == ".arrow") return Takes(content);
    if (IsCompressionEnding(name.packing)) {
      const bool takes_text = Takes(".csv") || Takes(".json");
      const bool seems_data = !name.ending.empty() || (takes_text && name.is_numbered());
      if (!takes_text || TextFile{file}.is_plain()) {
        if (!seems_data) return false;
        Fail(Fault::kIo, "'", file.path, "' has a compression that Tammar cannot read; ",
             "unpack it, or name the other files with a glob");
      }
      try {
        head = UnpackedHeadOf(file);
      } catch (const Error&) {
        // An archive such as backup.zip is no part of the table.
        if (seems_data || name.packing == ".gz") throw;
        return false;
      }
      content = EndingOfHead(head);
    }
    if (!Takes(content)) return false;
    return content != ".csv" || name.is_numbered() || IsLikeModel(FirstLineOf(head));
  }

 private:
  bool Takes(std::string_view ending) const { return std::ranges::count(endings_, ending) > 0; }

  // Whether the ending says nothing, as in "b.v2" or "b.dat". "a.bak" and "a.csv.partial" do say
  // what they are.
  bool HasUnknownEnding(const SplitName& name) const {
    const bool is_known = name.ending == ".csv" || name.ending == ".parquet" ||
                          Takes(name.ending) || IsEndingOfOtherFormat(name.ending);
    return !name.ending.empty() && !is_known && !HasEnding(name.stem, endings_) &&
           !SplitName(name.ending.substr(1)).suggests_no_data();
  }

  [[noreturn]] static void RefuseAsDoubtful(const DataFile& file) {
    Fail(Fault::kIo, "'", file.path, "' may hold rows of the table, or be a copy; rename it, ",
         "or name the files by their ending, in a glob");
  }

  // The line is read only if a file needs it, and then once for all threads.
  const std::string& FirstLineOfModel() const {
    const std::scoped_lock lock(mutex_);
    if (!model_line_) model_line_ = FirstLineOf(UnpackedHeadOf(*model_));
    return *model_line_;
  }

  bool HasHeaderOfModel(const std::string& line) const {
    return model_ != nullptr && line == FirstLineOfModel();
  }

  // Any text passes for CSV, so a file that a person has named must begin as the others do: with
  // the same header, or with a row of as many fields that has a number.
  bool IsLikeModel(const std::string& line) const {
    if (model_ == nullptr) return false;
    const std::multiset<std::string> usual = FieldsOfLine(FirstLineOfModel());
    const std::multiset<std::string> fields = FieldsOfLine(line);
    const auto is_number = [](const std::string& field) {
      return !field.empty() && field.find_first_not_of("0123456789-.") == std::string::npos;
    };
    return fields == usual || (fields.size() > 1 && fields.size() == usual.size() &&
                               std::ranges::any_of(fields, is_number));
  }

  const std::vector<std::string>& endings_;
  const DataFile* model_;
  mutable std::mutex mutex_;
  mutable std::optional<std::string> model_line_;
};

std::vector<uint8_t> TestEach(const std::vector<DataFile>& files, const FormatTest& test) {
  std::vector<uint8_t> passes(files.size());
  ForEachFile(files, [&](size_t i) { passes[i] = test.HoldsRows(files[i]) ? 1 : 0; });
  return passes;
}

// A Hive table may have very many files. If a sample of them has the format, all are taken, and any
// that does not fails when it is read.
bool AreAllOfFormat(const std::vector<DataFile>& numbered, const FormatTest& test) {
  constexpr size_t kMaxTested = 64;
  if (numbered.size() <= kMaxTested) return false;
  std::vector<DataFile> sample;
  for (const size_t i : SampleOfFiles(numbered, kMaxTested)) sample.push_back(numbered[i]);
  return std::ranges::count(TestEach(sample, test), 0) == 0;
}

}  // namespace

bool HasEnding(std::string_view path, const std::vector<std::string>& endings) {
  return std::ranges::any_of(endings, [&](const std::string& ending) {
    return path.size() >= ending.size() &&
           EqualsIgnoringCase(path.substr(path.size() - ending.size()), ending);
  });
}

std::string_view FormatByName(std::string_view path) {
  const size_t dot = std::min(path.rfind('.'), path.size());
  if (IsCompressionEnding(AsciiLower(path.substr(dot)))) {
    path = path.substr(0, dot);
  }
  if (HasEnding(path, kParquetEndings)) return "parquet";
  if (HasEnding(path, kCsvEndings)) return "csv";
  if (HasEnding(path, kJsonEndings)) return "json";
  if (HasEnding(path, kOrcEndings)) return "orc";
  return HasEnding(path, kIpcEndings) ? "ipc" : "";
}

bool IsCompressionEnding(std::string_view ending) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {".7z", ".br", ".brotli", ".bz2", ".bzip2", ".deflate", ".gz", ".gzip", ".lz", ".lz4",
       ".lzma", ".lzo", ".snappy", ".sz", ".xz", ".z", ".zip", ".zst", ".zstd"});
  return std::ranges::count(kEndings, ending) > 0;
}

bool IsEndingOfOtherFormat(std::string_view ending) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {".arrow",   ".arrows",  ".avro", ".db",     ".doc",  ".docx", ".dta",      ".duckdb",
       ".feather", ".geojson", ".h5",   ".hdf5",   ".htm",  ".html", ".ipc",      ".jpg",
       ".json",    ".jsonl",   ".md",   ".ndjson", ".npy",  ".npz",  ".ods",      ".orc",
       ".pdf",     ".pickle",  ".pkl",  ".png",    ".py",   ".rds",  ".sas7bdat", ".sav",
       ".sql",     ".sqlite",  ".tar",  ".tgz",    ".toml", ".xls",  ".xlsb",     ".xlsm",
       ".xlsx",    ".xml",     ".yaml", ".yml"});
  return std::ranges::count(kEndings, ending) > 0;
}

bool IsDocumentation(std::string_view path) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"authors", "changelog", "copying", "licence", "license", "notes", "notice", "readme"});
  const SplitName name(path);
  const bool is_prose = name.ending.empty() || name.ending == ".txt" || name.ending == ".rst";
  return name.ending == ".md" || (is_prose && std::ranges::count(kNames, name.stem) > 0);
}

std::string_view EndingByContent(const DataFile& file) { return EndingOfHead(StoredHeadOf(file)); }

void KeepFilesOfFormat(std::vector<DataFile>& files, const std::vector<std::string>& endings) {
  const auto others = std::ranges::stable_partition(
      files, [&](const DataFile& file) { return HasEnding(file.path, endings); });
  if (others.empty()) return;
  const auto model = std::find_if(files.begin(), others.begin(),
                                  [](const DataFile& file) { return file.size > 0; });
  const FormatTest test(endings, model == others.begin() ? nullptr : &*model);
  std::vector<DataFile> numbered;
  std::vector<DataFile> tested;
  for (DataFile& file : others) {
    if (!test.MayHoldRows(file)) continue;
    std::vector<DataFile>& group = SplitName(file.path).is_numbered() ? numbered : tested;
    group.push_back(std::move(file));
  }
  if (!AreAllOfFormat(numbered, test)) {
    std::ranges::move(numbered, std::back_inserter(tested));
    numbered.clear();
  }
  const std::vector<uint8_t> passes = TestEach(tested, test);
  files.erase(others.begin(), files.end());
  std::ranges::move(numbered, std::back_inserter(files));
  for (size_t i = 0; i < tested.size(); ++i) {
    if (passes[i] != 0) files.push_back(std::move(tested[i]));
  }
}

void KeepFilesToRead(std::vector<DataFile>& files, const std::vector<std::string>& endings) {
  if (endings.empty()) return;
  if (std::ranges::any_of(files, [&](auto& file) { return HasEnding(file.path, endings); })) {
    return KeepFilesOfFormat(files, endings);
  }
  const bool has_bare_name = std::ranges::any_of(files, [](const DataFile& file) {
    return file.size > 0 && SplitName(file.path).ending.empty() && !IsDocumentation(file.path);
  });
  const auto has_no_rows = [&](const DataFile& file) {
    return file.size == 0 || IsDocumentation(file.path) ||
           (has_bare_name && IsEndingOfOtherFormat(SplitName(file.path).ending));
  };
  if (!std::ranges::all_of(files, has_no_rows)) std::erase_if(files, has_no_rows);
}

}  // namespace tammar::internal
