// A write keeps its drafts in a hidden scratch folder of its own, DRAFTS/ID. All scratch folders in
// one folder share DRAFTS, so the next write finds those of dead writers without listing the data.
// The file `owner` in each shows that the writer is alive: on this machine by its lock, and in a
// cloud by being rewritten as a heartbeat.
#pragma once

#include <chrono>
#include <thread>

#include "io/write/destination.h"
#include "io/write/file_lock.h"

namespace tammar::internal {

/// The names of everything that Tammar hides in a folder begin with this.
inline constexpr std::string_view kOwnNameStart = ".tammar-";

/// Returns the path of the scratch folder with this `id` in `folder`.
Destination ScratchIn(const Destination& folder, std::string_view id);

/// Returns the path for a new scratch folder from which a rename can reach `place`. It is in
/// `place` if that is a folder, or in a cloud, and otherwise in the nearest folder above it that
/// exists.
Destination NewScratch(const Destination& place);

/// Owns a scratch folder, and shows other writers that it is in use.
class Scratch {
 public:
  /// Makes the folder, which in a cloud shows early whether the keys may write. Errors name
  /// `shown`.
  Scratch(Destination place, const std::string& shown);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  /// Removes the folder. On this machine, whoever still writes there can then make no more files.
  ~Scratch();

  const Destination& place() const { return place_; }
  std::string id() const { return std::string(NameIn(place_.path)); }

  /// For a cloud only: whether the writer of the scratch folder `other` is known to have ended, or
  /// has sent no heartbeat for `timeout`.
  bool IsAbandoned(const Destination& other, std::chrono::seconds timeout) const;

  /// Removes the scratch folders that dead writers have left in `folder`, as far as it can.
  void Sweep(const Destination& folder) const;

 private:
  Destination place_;
  std::optional<FileLock> lock_;
  std::jthread heartbeat_;
};

/// Removes those of the `hidden` paths that are drafts without an owner, named .tammar-NUMBER, if
/// nothing has been written to them for a day.
void SweepOwnerless(const std::set<std::string>& hidden, const CloudAccessPtr& cloud);

}  // namespace tammar::internal
