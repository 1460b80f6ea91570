#include "io/folder/committed_files.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <unordered_set>

#include "core/error.h"
#include "io/folder/commit_record.h"
#include "io/folder/part_names.h"
#include "io/folder/sink_log.h"
#include "io/folder/walk.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

Listing ListPlace(const FolderOrGlob& place) {
  return place.glob.empty() ? ListBelow(place.folder, place.cloud) : ListGlob(place);
}

// The commit records and Spark's logs that bear on a listing.
class FolderStates {
 public:
  // In a cloud each look costs a request. So below the place, only those folders are looked at
  // whose listing shows a record or a log.
  FolderStates(const FolderOrGlob& place, const Listing& listing) {
    std::set<std::string> above = FoldersAbove(
        place.cloud ? std::vector{place.folder} : OneFileOfEachFolder(listing.files), place.cloud);
    with_state_ = FoldersWithState(listing);
    above.insert(with_state_.begin(), with_state_.end());
    Read({above.begin(), above.end()}, listing, place.cloud);
  }

  // Whether `later` shows no record or log that was not looked at.
  bool Covers(const Listing& later) const {
    return std::ranges::includes(with_state_, FoldersWithState(later));
  }
  bool is_empty() const { return with_state_.empty() && left_out_.empty() && sinks_.empty(); }
  bool is_replacing() const { return is_replacing_; }

  // Whether a record names the file, or a log fails to.
  bool LeavesOut(const DataFile& file) {
    if (left_out_.empty() && sinks_.empty()) return false;
    const std::string path = real_.Of(file.path);
    const auto named = left_out_.find(path);
    if (named != left_out_.end() && named->second.Is(file)) return true;
    const SinkLog* log = SinkOf(path);
    return log != nullptr && !log->Has(std::string_view(path).substr(SinkStart(path).size()));
  }

  bool IsLogged(const DataFile& file) {
    return !sinks_.empty() && SinkOf(real_.Of(file.path)) != nullptr;
  }

 private:
  static std::set<std::string> FoldersWithState(const Listing& listing) {
    std::set<std::string> folders;
    for (const std::string& path : listing.hidden) {
      const bool is_state = NameIn(path) == kRecordName || NameIn(path) == kSinkLogName;
      if (is_state && IsRemote(path)) folders.emplace(FolderOf(path));
    }
    return folders;
  }

  void Read(const std::vector<std::string>& folders, const Listing& listing,
            const CloudAccessPtr& cloud) {
    std::vector<std::optional<CommitRecord>> records(folders.size());
    std::vector<std::optional<SinkLog>> logs(folders.size());
    ForEachRequest(2 * folders.size(), cloud != nullptr, [&](size_t task) {
      const size_t i = task / 2;
      const auto read = [&] {
        if (task % 2 == 0) records[i] = ReadRecord(folders[i], cloud);
        if (task % 2 == 1) logs[i] = SinkLog::Read(folders[i], cloud);
      };
      if (cloud && !with_state_.contains(folders[i])) {
        LookIfAllowed(read);
      } else {
        read();
      }
    });
    for (size_t i = 0; i < folders.size(); ++i) {
      // In a cloud, a log that has no batch yet shows only in the listing of its folder.
      if (!logs[i] && listing.hidden.contains(Cat(folders[i], '/', kSinkLogName)) && cloud) {
        logs[i].emplace();
      }
      if (logs[i]) sinks_.emplace(real_.Of(folders[i] + '/'), std::move(*logs[i]));
      if (!records[i]) continue;
      is_replacing_ = is_replacing_ || records[i]->is_committed();
      for (const CommitRecord::File& file : records[i]->files) {
        left_out_.emplace(real_.Of(Cat(folders[i], '/', file.name)), file);
      }
    }
  }

  // Returns the nearest folder above `path` that has a log, with a final slash, or an empty string.
  std::string_view SinkStart(std::string_view path) const {
    for (size_t slash = path.rfind('/'); slash != std::string_view::npos && slash > 0;
         slash = path.rfind('/', slash - 1)) {
      if (sinks_.contains(path.substr(0, slash + 1))) return path.substr(0, slash + 1);
    }
    return {};
  }

  const SinkLog* SinkOf(std::string_view path) const {
    const auto sink = sinks_.find(SinkStart(path));
    return sink == sinks_.end() ? nullptr : &sink->second;
  }

  RealPaths real_;
  std::set<std::string> with_state_;
  std::unordered_map<std::string, CommitRecord::File> left_out_;
  std::map<std::string, SinkLog, std::less<>> sinks_;
  bool is_replacing_ = false;
};

// How a second listing differs from the first, from the least difference to the greatest.
enum class Change : uint8_t { kNone, kFilesAdded, kOther };

// The last two listings of one place, and the records that were read between them.
class PlaceListings {
 public:
  explicit PlaceListings(const FolderOrGlob& place) : place_(place) {}

  void List() {
    before_ = std::move(after_);
    after_ = ListPlace(place_);
  }
  void ReadStates() { states_.emplace(place_, after_); }

  // A second listing of a cloud is expensive. It can be skipped if no commit is under way, and none
  // has added a file in the last hour. That margin is safe because S3 refuses a client whose clock
  // is 15 minutes off.
  bool IsAtRest() const {
    constexpr int64_t kHourInMicros = 3'600'000'000;
    const auto is_fresh = [&](const DataFile& file) {
      return file.modified_nanos / 1000 > began_ - kHourInMicros &&
             !PartFileName(file.path).prefix.empty();
    };
    return place_.cloud && states_->is_empty() && std::ranges::none_of(after_.files, is_fresh);
  }

  Change Compare() {
    if (!states_->Covers(after_)) return Change::kOther;
    std::unordered_map<std::string_view, const DataFile*> now;
    for (const DataFile& file : after_.files) {
      if (IsCompared(file)) now.emplace(file.path, &file);
    }
    size_t kept = 0;
    for (const DataFile& file : before_.files) {
      if (!IsCompared(file)) continue;
      const auto found = now.find(file.path);
      if (found == now.end()) return Change::kOther;
      if (found->second == nullptr) continue;
      // An OutputExecutor gives new files the names of old ones.
      const bool is_ours = !PartFileName(file.path).prefix.empty();
      if (is_ours && !IsUnchanged(file, *found->second)) return Change::kOther;
      found->second = nullptr;
      ++kept;
    }
    if (kept == now.size()) return Change::kNone;
    return states_->is_replacing() ? Change::kOther : Change::kFilesAdded;
  }

  // Adds the committed files of the first listing to `known`: the prefix of the write for Tammar's
  // files, and the path for others.
  void AddKnown(std::unordered_set<std::string_view>& known) {
    for (const DataFile& file : before_.files) {
      if (states_->LeavesOut(file)) continue;
      const std::string_view prefix = PartFileName(file.path).prefix;
      known.insert(prefix.empty() ? std::string_view(file.path) : prefix);
    }
  }

  // Returns the committed files of the last listing. With `known`, it returns only those that have
  // one of these paths or prefixes.
  std::vector<DataFile> TakeFiles(const std::unordered_set<std::string_view>* known) {
    std::erase_if(after_.files, [&](const DataFile& file) {
      if (states_->LeavesOut(file)) return true;
      if (known == nullptr || states_->IsLogged(file)) return false;
      return !known->contains(file.path) && !known->contains(PartFileName(file.path).prefix);
    });
    return std::move(after_.files);
  }

 private:
  // The files of a sink's log were all there when it was read, and so are in the second listing.
  bool IsCompared(const DataFile& file) {
    return !states_->IsLogged(file) && !states_->LeavesOut(file);
  }

  const FolderOrGlob& place_;
  int64_t began_ = MicrosNow();
  Listing before_;
  Listing after_;
  std::optional<FolderStates> states_;
};

}  // namespace

std::vector<std::vector<DataFile>> ListCommitted(const std::vector<FolderOrGlob>& places) {
  constexpr int kMinRounds = 8;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  std::vector<PlaceListings> readings(places.begin(), places.end());
  const bool has_cloud =
      std::ranges::any_of(places, [](auto& place) { return place.cloud != nullptr; });
  const auto for_each = [&](void (PlaceListings::*step)()) {
    ForEachRequest(readings.size(), has_cloud, [&](size_t i) { (readings[i].*step)(); });
  };
  const auto take_files = [&](const std::unordered_set<std::string_view>* known) {
    std::vector<std::vector<DataFile>> files;
    for (PlaceListings& reading : readings) files.push_back(reading.TakeFiles(known));
    return files;
  };
  for_each(&PlaceListings::List);
  Change last = Change::kOther;
  for (int round = 1;; ++round) {
    for_each(&PlaceListings::ReadStates);
    if (round == 1 && std::ranges::all_of(readings, &PlaceListings::IsAtRest)) break;
    for_each(&PlaceListings::List);
    Change change = Change::kNone;
    for (PlaceListings& reading : readings) change = std::max(change, reading.Compare());
    if (change == Change::kNone) break;
    // A folder that gets appends all the time is never the same twice. But a write that the first
    // listing met, and that no record names, had ended before the second listing. So the second has
    // all files of such writes, and later writes are left out.
    if (change == Change::kFilesAdded && last == Change::kFilesAdded) {
      std::unordered_set<std::string_view> known;
      for (PlaceListings& reading : readings) reading.AddKnown(known);
      return take_files(&known);
    }
    if (round >= kMinRounds && std::chrono::steady_clock::now() > deadline) {
      Fail(Fault::kIo, "cannot list '", places[0].folder, "': its files keep being replaced");
    }
    last = change;
  }
  return take_files(nullptr);
}

}  // namespace tammar::internal
