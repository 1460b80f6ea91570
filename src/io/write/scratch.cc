#include "io/write/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <mutex>

#include "core/error.h"
#include "core/random.h"
#include "io/folder/part_names.h"
#include "io/folder/walk.h"

namespace tammar::internal {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view kOwnerName = "owner";
constexpr std::string_view kOwnerFormat = "tammar-owner 1\n";
constexpr auto kHeartbeatInterval = 10s;
// Drafts whose writer may be alive on another machine are kept for this long.
constexpr auto kSilenceInCloud = 1h;
constexpr auto kSilenceElsewhere = 24h;

// Returns a line that identifies this boot of this machine.
std::string BootLine() {
  return Cat("boot ", ReadSmallFile("/proc/sys/kernel/random/boot_id", nullptr).value_or("\n"));
}

// Returns the text of `owner` up to the process id. That id means something only to a process for
// which this text is the same.
std::string OwnerStart() {
  std::error_code ignored;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return Cat(kOwnerFormat, BootLine(), "process ", host.data(), ' ',
             fs::read_symlink("/proc/self/ns/pid", ignored).native(), ' ');
}

bool IsEndedLocalProcess(std::string_view owner) {
  const std::string start = OwnerStart();
  if (!owner.starts_with(start)) return false;
  pid_t process = 0;
  std::from_chars(owner.data() + start.size(), owner.data() + owner.size(), process);
  if (process <= 0) return false;
  if (kill(process, 0) != 0) return errno == ESRCH;
  // A zombie keeps its id until its parent waits for it.
  const std::string status = ReadSmallFile(Cat("/proc/", process, "/status"), nullptr).value_or("");
  return status.find("\nState:\tZ") != std::string::npos;
}

bool IsOlderThan(const DataFile& file, std::chrono::seconds age) {
  return std::chrono::microseconds(MicrosNow()) - std::chrono::nanoseconds(file.modified_nanos) >
         age;
}

// Cleaning up must not mask the outcome of a write, and what stays is hidden.
void TryToCleanUp(const std::function<void()>& clean_up) {
  try {
    clean_up();
  } catch (const Error& error) {
    if (error.fault() != Fault::kIo && error.fault() != Fault::kResources) throw;
  }
}

// The folder is renamed first, so that a straggling worker can add no file to it.
void RemoveLocal(const std::string& scratch, std::optional<FileLock> lock) {
  std::error_code ignored;
  const std::string out_of_reach = scratch + "-done";
  fs::rename(scratch, out_of_reach, ignored);
  fs::remove_all(out_of_reach, ignored);
  // NFS keeps a file that is open, and so its folder.
  lock.reset();
  fs::remove_all(out_of_reach, ignored);
  rmdir(std::string(FolderOf(scratch)).c_str());
}

void RemoveLocalIfDead(const std::string& scratch) {
  const std::string owner = Cat(scratch, '/', kOwnerName);
  std::optional<FileLock> lock = FileLock::Try(owner, owner);
  if (!lock || !lock->is_enforced()) return;
  // Some shared file systems keep each machine's locks to itself.
  const std::string text = ReadSmallFile(owner, nullptr).value_or("");
  const std::optional<DataFile> file = FindFile(owner, nullptr);
  const bool is_from_here = text.empty() || text.starts_with(Cat(kOwnerFormat, BootLine()));
  if (is_from_here || (file && IsOlderThan(*file, kSilenceElsewhere))) {
    RemoveLocal(scratch, std::move(lock));
  }
}

// Returns nothing if another writer has just removed one of the folders, which were empty.
std::optional<FileLock> TryToMakeLocal(const std::string& scratch, const std::string& shown) {
  const std::string drafts(FolderOf(scratch));
  std::error_code code;
  fs::create_directories(scratch, code);
  if (IsPlantedByOtherUser(drafts)) {
    Fail(Fault::kIo, "cannot write '", shown, "': '", drafts, "' belongs to another user");
  }
  if (code == std::errc::no_such_file_or_directory || code == std::errc::file_exists) {
    return std::nullopt;
  }
  if (code) FailOnPath("write", shown, code);
  return FileLock::Try(Cat(scratch, '/', kOwnerName), shown);
}

void SendHeartbeats(const std::stop_token& stop, const Destination& owner,
                    const std::string& text) {
  std::mutex mutex;
  std::condition_variable_any alarm;
  std::unique_lock lock(mutex);
  while (!alarm.wait_for(lock, stop, kHeartbeatInterval, [&] { return stop.stop_requested(); })) {
    try {
      owner.bucket().BestEffort().Put(owner.path, text);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
                                       // The next heartbeat may get through.
    }
  }
}

}  // namespace

Destination ScratchIn(const Destination& folder, std::string_view id) {
  // On this machine, one user may not write in a folder of another's.
  return folder / Cat(kOwnNameStart, "drafts", folder.cloud ? "" : Cat('-', geteuid()), '/', id);
}

Destination NewScratch(const Destination& place) {
  Destination folder = place;
  while (!folder.cloud && folder.kind() != Destination::Kind::kFolder) {
    folder.path = fs::path(folder.path).parent_path();
  }
  return ScratchIn(folder, Cat(NextRandom()));
}

Scratch::Scratch(Destination place, const std::string& shown) : place_(std::move(place)) {
  const std::string text = Cat(OwnerStart(), getpid(), '\n');
  if (place_.cloud) {
    OutputFile owner(place_ / kOwnerName, shown);
    owner.Write(text);
    owner.Close();
    heartbeat_ = std::jthread(SendHeartbeats, place_ / kOwnerName, text);
    return;
  }
  constexpr int kAttempts = 1000;
  for (int attempt = 0; !lock_; ++attempt) {
    if (attempt == kAttempts) FailOnPath("write", shown, {ENOENT, std::generic_category()});
    if (attempt > 0) std::this_thread::sleep_for(1ms);
    lock_ = TryToMakeLocal(place_.path, shown);
  }
  try {
    lock_->Write(text, shown);
  } catch (const Error&) {
    RemoveLocal(place_.path, std::move(lock_));
    throw;
  }
}

Scratch::~Scratch() {
  if (!place_.cloud) {
    RemoveLocal(place_.path, std::move(lock_));
    return;
  }
  heartbeat_ = {};
  try {
    place_.bucket().BestEffort().DeleteFolder(place_.path);
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // A later write sweeps what stays.
  }
}

bool Scratch::IsAbandoned(const Destination& other, std::chrono::seconds timeout) const {
  const Bucket bucket = place_.bucket();
  const std::optional<WholeObject> owner = bucket.Read((other / kOwnerName).path);
  if (!owner || IsEndedLocalProcess(owner->bytes)) return true;
  // Both times are the server's, so no machine's clock matters.
  const std::optional<DataFile> own = bucket.Inspect((place_ / kOwnerName).path);
  return own &&
         std::chrono::nanoseconds(own->modified_nanos - owner->file.modified_nanos) > timeout;
}

void Scratch::Sweep(const Destination& folder) const {
  const std::string drafts(FolderOf(ScratchIn(folder, "").path));
  std::error_code ignored;
  if (!folder.cloud && !fs::is_directory(fs::symlink_status(drafts, ignored))) return;
  if (!folder.cloud && IsPlantedByOtherUser(drafts)) return;
  TryToCleanUp([&] {
    for (const std::string& path : ListLevel(drafts, folder.cloud).folders) {
      if (path == place_.path || std::isdigit(static_cast<uint8_t>(NameIn(path)[0])) == 0) continue;
      if (!folder.cloud) {
        if (!fs::is_symlink(path, ignored)) RemoveLocalIfDead(path);
      } else if (IsAbandoned({path, folder.cloud}, kSilenceInCloud)) {
        folder.bucket().DeleteFolder(path);
      }
    }
  });
  if (!folder.cloud) rmdir(drafts.c_str());
}

void SweepOwnerless(const std::set<std::string>& hidden, const CloudAccessPtr& cloud) {
  const auto is_old = [](const DataFile& file) { return IsOlderThan(file, kSilenceElsewhere); };
  for (const std::string& path : hidden) {
    std::string_view name = NameIn(path);
    if (!name.starts_with(kOwnNameStart)) continue;
    name.remove_prefix(kOwnNameStart.size());
    const size_t end = std::min(name.find_first_not_of("0123456789"), name.size());
    const std::string_view rest = name.substr(end);
    if (end == 0 || !(rest.empty() || rest == ".tmp" || rest == "-done")) continue;
    TryToCleanUp([&] {
      std::vector<DataFile> files = ListBelow(path, cloud).files;
      struct stat info{};
      if (!cloud && lstat(path.c_str(), &info) == 0) {
        files.push_back({.modified_nanos = info.st_mtim.tv_sec * 1'000'000'000});
      }
      if (!std::ranges::all_of(files, is_old)) return;
      if (cloud) return Bucket(cloud, path).DeleteFolder(path);
      std::error_code ignored;
      fs::remove_all(path, ignored);
    });
  }
}

}  // namespace tammar::internal
