// The driver's side of writing many files, to a folder or to a lake table.
//
// A write has two phases. While the query runs, its channels write *drafts*: complete files under
// random names, in a hidden scratch folder (draft_writer.h, scratch.h). Each channel reports its
// drafts as rows of the query's result. Then the driver commits exactly the reported ones, and
// deletes the scratch folder. So whatever a lost worker or a replayed task wrote besides is never
// seen. A plain folder commits by the protocol of folder_transaction.h, and a lake table by an
// entry in its log.
//
//   Begin  ->  run the query  ->  FindDrafts  ->  Commit
//
// A job (job_folder.h) keeps its drafts across runs, and uses HasCommitted so as to commit them
// only once.
#pragma once

#include "io/write/draft_writer.h"
#include "io/write/folder_transaction.h"

namespace tammar::internal {

/// The default limit on the rows of a Parquet file.
inline constexpr int64_t kRowsOfParquetFile = 5'000'000;

struct FinishedDrafts {
  std::vector<StagedFile> files;
  /// The schema of the rows, or null if there were none.
  SchemaPtr schema;
};

/// Finds the drafts that writers with `options` have `reported`, in rows of DraftSchema.
FinishedDrafts FindDrafts(const DraftOptions& options, const arrow::Table& reported);

/// The target of such a write. Not thread-safe.
class DraftOutput {
 public:
  virtual ~DraftOutput() = default;

  const Destination& folder() const { return folder_; }
  const DraftOptions& drafts() const { return drafts_; }
  /// Replaces the prefix of the files' names by that of an earlier run, whose drafts a job takes
  /// over.
  void set_prefix(std::string prefix) { drafts_.prefix = std::move(prefix); }

  /// Call this before the query runs. It throws if the mode forbids the write.
  virtual void Begin() = 0;
  virtual void AddEmptyDraftIfNeeded(FinishedDrafts& /*drafts*/,
                                     const SchemaPtr& /*schema*/) const {}
  /// `scanned` is what the query has read; see CheckNoneWasMissed. Returns the files in the order
  /// of their names. If it throws, readers have the old files, unless the message says otherwise.
  virtual std::vector<WrittenFile> Commit(FinishedDrafts drafts, const SchemaPtr& schema,
                                          const std::vector<const TableFiles*>& scanned) = 0;
  /// Whether the commit that has this first file took effect. A job asks this if its last run ended
  /// during the commit.
  virtual bool HasCommitted(const std::string& first_file) const = 0;
  /// Tells a table from one that has taken its place since a job wrote it. After Commit it is the
  /// id of the table written. It is empty for a plain folder, whose jobs' records are deleted with
  /// it.
  virtual std::string TableId() const { return ""; }

 protected:
  /// The constructor touches no file.
  DraftOutput(Destination folder, Encoding encoding, const WriteOptions& options);

  /// Removes the scratch folder, and returns what Commit must return.
  std::vector<WrittenFile> Finish(const std::vector<StagedFile>& files);

  Destination folder_;
  DraftOptions drafts_;
  std::optional<Scratch> scratch_;
};

}  // namespace tammar::internal
