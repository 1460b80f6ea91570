#include "io/folder/commit_record.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "core/error.h"
#include "io/folder/walk.h"
#include "io/hive.h"

namespace tammar::internal {
namespace {

constexpr std::string_view kRecordFormat = "tammar-commit";
constexpr std::string_view kRecordVersion = "1";

// The next writer deletes what a record names, so no name may lead out of the folder.
bool IsPlainPathBelow(const std::filesystem::path& name) {
  return name.has_filename() && name.is_relative() &&
         std::ranges::none_of(name, [](const auto& part) { return IsHiddenName(part.native()); });
}

}  // namespace

std::string CommitRecord::ToString() const {
  const auto breaks_line = [](unsigned char c) { return c < ' ' || c == '%'; };
  std::string text = Cat(kRecordFormat, ' ', kRecordVersion, "\nwriter ", writer, '\n');
  for (const File& file : files) {
    text += file.size ? Cat("old ", *file.size, ' ') : "new ";
    text += PercentEncoded(file.name, breaks_line) + '\n';
  }
  return text + "end\n";
}

CommitRecord CommitRecord::Parse(std::string_view text, const std::string& path) {
  if (text.empty()) return {};
  const auto check = [&](bool is_valid) {
    if (!is_valid) Fail(Fault::kIo, "the commit record '", path, "' is damaged");
  };
  std::string_view line = TakeUpTo('\n', text);
  check(TakeUpTo(' ', line) == kRecordFormat);
  if (line != kRecordVersion) {
    Fail(Fault::kIo, "the commit record '", path, "' needs a later version of Tammar");
  }
  line = TakeUpTo('\n', text);
  check(TakeUpTo(' ', line) == "writer");
  check(line.find_first_not_of("0123456789") == std::string_view::npos);
  CommitRecord record{.writer = std::string(line)};
  while (text != "end\n") {
    line = TakeUpTo('\n', text);
    const std::string_view age = TakeUpTo(' ', line);
    check(age == "new" || age == "old");
    File& file = record.files.emplace_back();
    if (age == "old") {
      const std::string_view digits = TakeUpTo(' ', line);
      int64_t size = 0;
      const auto parsed = std::from_chars(digits.begin(), digits.end(), size);
      check(parsed.ptr == digits.end());
      file.size = size;
    }
    file.name = PercentDecoded(line);
    check(IsPlainPathBelow(file.name));
  }
  return record;
}

std::optional<CommitRecord> ReadRecord(const std::string& folder, const CloudAccessPtr& cloud) {
  const std::string path = Cat(folder, '/', kRecordName);
  if (!cloud && (access(path.c_str(), F_OK) != 0 || IsPlantedByOtherUser(path))) {
    return std::nullopt;
  }
  const std::optional<std::string> text = ReadSmallFile(path, cloud);
  return text ? std::optional(CommitRecord::Parse(*text, path)) : std::nullopt;
}

}  // namespace tammar::internal
