#include "io/files.h"

#include <arrow/io/file.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <span>

#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

namespace fs = std::filesystem;

DataFile Inspect(const fs::path& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) {
    const std::string reason = std::generic_category().message(errno);
    Fail(Fault::kIo, "cannot read '", path.string(), "': ", reason);
  }
  if (!S_ISREG(info.st_mode)) Fail(Fault::kIo, "'", path.string(), "' is not a regular file");
  return {path, info.st_size, info.st_mtim.tv_sec * 1'000'000'000 + info.st_mtim.tv_nsec};
}

bool IsHidden(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name.starts_with('_');
}

void AddFilesBelow(const fs::path& path, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) {
    files.push_back(path);
    return;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (!IsHidden(entry)) AddFilesBelow(entry, files);
  }
}

std::vector<fs::path> Glob(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  const std::span names(found.gl_pathv, found.gl_pathc);
  std::vector<fs::path> paths(names.begin(), names.end());
  globfree(&found);
  std::erase_if(paths, IsHidden);
  return paths;
}

std::vector<fs::path> Expand(const std::string& location,
                             const std::vector<std::string>& extensions) {
  const bool is_glob = !fs::exists(location) && location.find_first_of("*?[") != std::string::npos;
  if (!is_glob && !fs::is_directory(location)) return {location};
  std::vector<fs::path> files;
  for (const fs::path& path : is_glob ? Glob(location) : std::vector<fs::path>{location}) {
    AddFilesBelow(path, files);
  }
  if (files.empty()) Fail(Fault::kIo, "no file found at '", location, "'");
  const auto is_foreign = [&](const fs::path& path) {
    std::string name = path.filename();
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return std::ranges::none_of(extensions, [&](auto& ending) { return name.ends_with(ending); });
  };
  if (!std::ranges::all_of(files, is_foreign)) std::erase_if(files, is_foreign);
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<DataFile> ListFiles(const std::vector<std::string>& locations,
                                const std::vector<std::string>& extensions) {
  if (locations.empty()) Fail(Fault::kQuery, "no file was named");
  std::vector<DataFile> files;
  for (const std::string& location : locations) {
    if (location.empty() || location.find('\0') != std::string::npos) {
      Fail(Fault::kQuery, "a path is empty or holds a zero byte");
    }
    try {
      for (const fs::path& path : Expand(location, extensions)) {
        files.push_back(Inspect(fs::absolute(path)));
      }
    } catch (const fs::filesystem_error& error) {
      Fail(Fault::kIo, "cannot list '", location, "': ", error.code().message());
    }
  }
  return files;
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenFile(const DataFile& file) {
  const DataFile now = Inspect(file.path);
  if (now.size != file.size || now.modified_nanos != file.modified_nanos) {
    Fail(Fault::kIo, "'", file.path, "' has changed since it was first opened; read it again");
  }
  return Unwrap(arrow::io::ReadableFile::Open(file.path), Fault::kIo, file.path);
}

}  // namespace tammar::internal
