// A job runs as a series of queries. Each writes its files to the job's folder, and only then does
// the progress record name them. So a run that is killed loses one query's work, and no file that
// the record names has a row that will be computed again.
//
// A phase that works row by row runs as several queries, each over a range of its work items. Any
// other phase is one query.
//
//   phase 0   |query|query|query|  query  |          a scan and a function, to kept rows
//   phase 1   |          query          |            a grouping of those, to kept rows
//   phase 2   |query|query|  query  |  commit        another function, to drafts of the output
#include "api/job.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "api/execution.h"
#include "api/job_identity.h"
#include "expr/clock.h"
#include "io/folder/walk.h"
#include "io/write/job_folder.h"
#include "io/write/kept_rows.h"
#include "plan/job_phases.h"
#include "plan/optimizer.h"
#include "plan/order.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

// The records of a job's folder.
constexpr const char* kIdentityRecord = "job";
constexpr const char* kProgressRecord = "progress";
constexpr const char* kOutputRecord = "output";
constexpr const char* kDoneRecord = "done";

struct JobDraft {
  std::string path;  // Relative to the job's folder.
  int64_t size = 0;
  std::string name;  // Relative to the output folder.
  int64_t rows = 0;
};

struct PhaseProgress {
  bool is_done = false;
  size_t items_done = 0;
  std::vector<KeptFile> kept;
};

struct JobProgress {
  std::string prefix;
  Value now;
  std::vector<PhaseProgress> phases;
  std::vector<JobDraft> drafts;
  SchemaPtr schema;  // The drafts' schema, or null until the first has been written.
};

// Chooses how many work items the next query of a phase takes. It takes a tenth as many as are
// done, which bounds what a crash can lose, or more if so few would not be worth a query.
class QuerySizer {
 public:
  // Built-in steps are so fast that short queries would only make small files.
  explicit QuerySizer(bool runs_user_code) : min_seconds_(runs_user_code ? 0.1 : 2) {}

  // Every channel gets as many items as the others, so that they end together.
  size_t Next(size_t items_done, size_t channels) const {
    constexpr size_t kDoneOverAtRisk = 10;
    return std::max(std::max(items_done / kDoneOverAtRisk, worthwhile_) / channels, size_t{1}) *
           channels;
  }

  void Note(size_t items, double seconds) {
    constexpr double kMaxGrowth = 4;
    const double growth = std::min(kMaxGrowth, min_seconds_ / seconds);
    worthwhile_ = static_cast<size_t>(static_cast<double>(items) * growth);
  }

 private:
  double min_seconds_;
  size_t worthwhile_ = 0;
};

PlanPtr DraftsPlan(const PlanPtr& plan, const DraftOptions& drafts) {
  return MakePlan(WriteNode{DraftWriterSpec(drafts), DraftSchema(), /*writes_folder=*/true,
                            drafts.partition_by, OrderOf(*plan).has_value(), drafts.gather_by},
                  {plan});
}

class Job {
 public:
  Job(Session& session, DraftOutput& output, const Destination& place)
      : session_(session), output_(output), folder_(place) {}

  // Returns the files if the job is finished.
  std::optional<std::vector<WrittenFile>> Open(const JobIdentity& identity) {
    const Destination& place = folder_.place();
    // Dropping a table from a catalog leaves its folder, with the records of its jobs.
    const std::optional<std::string> done = folder_.Read(kDoneRecord);
    if (done && *done != output_.TableId()) folder_.Remove(kIdentityRecord);
    const std::optional<std::string> stored = folder_.Read(kIdentityRecord);
    if (stored) {
      const std::string difference =
          identity.DifferenceFrom(*stored, (place / kIdentityRecord).path);
      if (!difference.empty()) {
        Fail(Fault::kQuery, "since the job '", NameIn(place.path), "' began, ", difference,
             "; give another name, or delete '", place.path, "' to start afresh");
      }
      if (auto files = CommittedFiles()) return files;
    }
    if (!stored || !JobIdentity::IsOfThisBuild(*stored)) {
      for (const char* record : {kProgressRecord, kOutputRecord, kDoneRecord}) {
        folder_.Remove(record);
      }
      folder_.RemoveWorkFolders();
      folder_.Write(kIdentityRecord, identity.ToString());
    }
    const std::optional<std::string> progress = folder_.Read(kProgressRecord);
    progress_ = progress ? FromBytes<JobProgress>(*progress)
                         : JobProgress{output_.drafts().prefix, ReadClock()};
    output_.set_prefix(progress_.prefix);
    return std::nullopt;
  }

  std::vector<WrittenFile> Run(const PlanPtr& plan, const std::vector<const TableFiles*>& scanned) {
    const PlanPtr last = CutIntoPhases(WithPinnedClock(plan, progress_.now),
                                       [this](const PlanPtr& phase) { return Keep(phase); });
    RunPhase(last, &Job::WriteDrafts);
    return Commit(last->schema, scanned);
  }

 private:
  using Collector = ArrowTable (Session::*)(const PlanPtr&);
  using Writer = void (Job::*)(const PlanPtr&, Collector);

  PhaseProgress& phase() { return progress_.phases[phases_begun_ - 1]; }

  PlanPtr Keep(const PlanPtr& plan) {
    RunPhase(plan, &Job::KeepRows);
    return ScanPlan(KeptTable(folder_.place(), phase().kept));
  }

  void RunPhase(const PlanPtr& plan, Writer write) {
    ++phases_begun_;
    progress_.phases.resize(std::max(progress_.phases.size(), phases_begun_));
    if (phase().is_done) return;
    if (IsRowWise(*plan)) {
      RunInSeveralQueries(plan, write);
      return;
    }
    (this->*write)(plan, &Session::Collect);
    phase().is_done = true;
    folder_.Write(kProgressRecord, ToBytes(progress_));
  }

  void RunInSeveralQueries(const PlanPtr& phase_plan, Writer write) {
    // Filters decide which work items there are. So every run must push the same ones into the
    // scan, whatever its settings are.
    const PlanPtr plan = Optimize(phase_plan, Settings(), 1);
    const ScanNode& scan = ScanOfRowWise(*plan);
    const size_t items = ScanOf(scan.table, RequestOf(scan))->items();
    QuerySizer sizer(RunsUserCode(*plan));
    while (!phase().is_done) {
      const size_t first = phase().items_done;
      const size_t count = std::min(items - first, sizer.Next(first, session_.AllThreads()));
      const auto start = std::chrono::steady_clock::now();
      (this->*write)(WithItems(plan, {first, count}), &Session::CollectOptimized);
      phase().items_done += count;
      phase().is_done = phase().items_done == items;
      folder_.Write(kProgressRecord, ToBytes(progress_));
      sizer.Note(count,
                 std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }

  void KeepRows(const PlanPtr& plan, Collector collect) {
    const std::string work = folder_.NewWorkFolder();
    const WriteNode keep{KeepRowsSpec(folder_.place() / work), KeptSchema(),
                         /*writes_folder=*/true};
    std::vector<std::string> paths;
    for (KeptFile& file : KeptFilesOf(*(session_.*collect)(MakePlan(keep, {plan})))) {
      if (file.rows > 0) {
        file.name = Cat(work, '/', file.name);
        paths.push_back(file.name);
      }
      phase().kept.push_back(std::move(file));
    }
    folder_.Sync(work, paths);
  }

  void WriteDrafts(const PlanPtr& plan, Collector collect) {
    const std::string work = folder_.NewWorkFolder();
    DraftOptions options = output_.drafts();
    options.scratch = folder_.place() / work;
    options.first_number = progress_.drafts.size();
    const FinishedDrafts finished =
        FindDrafts(options, *(session_.*collect)(DraftsPlan(plan, options)));
    std::vector<std::string> paths;
    for (const auto& [draft, name, rows] : finished.files) {
      paths.push_back(Cat(work, '/', NameIn(draft.path)));
      progress_.drafts.push_back({paths.back(), draft.size, name, rows});
    }
    if (finished.schema) progress_.schema = finished.schema;
    folder_.Sync(work, paths);
  }

  // Returns a hard link to the draft, or a copy. A commit that fails deletes the files that it has
  // moved, and the job's own drafts must survive that.
  DataFile LinkDraft(const JobDraft& draft) const {
    const Destination kept = folder_.place() / draft.path;
    if (kept.cloud) return {.path = kept.path, .size = draft.size, .cloud = kept.cloud};
    const std::string link = (output_.drafts().scratch / NameIn(draft.path)).path;
    std::error_code code;
    std::filesystem::create_hard_link(kept.path, link, code);
    // Not every file system has links.
    if (code) std::filesystem::copy_file(kept.path, link, code);
    if (code) FailOnPath("read", kept.path, code);
    return {.path = link, .size = draft.size};
  }

  std::vector<WrittenFile> Commit(const SchemaPtr& schema,
                                  const std::vector<const TableFiles*>& scanned) {
    FinishedDrafts finished{.schema = progress_.schema};
    for (const JobDraft& draft : progress_.drafts) {
      finished.files.push_back({LinkDraft(draft), draft.name, draft.rows});
    }
    output_.AddEmptyDraftIfNeeded(finished, schema);
    std::string record;
    for (const StagedFile& file : finished.files) record += Cat(file.rows, ' ', file.name, '\n');
    folder_.Write(kOutputRecord, record);
    std::vector<WrittenFile> written = output_.Commit(std::move(finished), schema, scanned);
    folder_.Write(kDoneRecord, output_.TableId());
    CleanUp();
    return written;
  }

  std::optional<std::vector<WrittenFile>> CommittedFiles() {
    const std::optional<std::string> record = folder_.Read(kOutputRecord);
    if (!record) return std::nullopt;
    const Destination& output = output_.folder();
    std::vector<WrittenFile> files;
    for (std::string_view rest = *record; !rest.empty();) {
      std::string_view line = TakeUpTo('\n', rest);
      const std::string_view rows = TakeUpTo(' ', line);
      files.push_back({(output / line).path});
      std::from_chars(rows.begin(), rows.end(), files.back().rows);
    }
    if (!folder_.Read(kDoneRecord)) {
      // The run ended while it committed.
      if (files.empty() || !output_.HasCommitted(files[0].path)) return std::nullopt;
      folder_.Write(kDoneRecord, output_.TableId());
    }
    CleanUp();
    std::ranges::sort(files, {}, &WrittenFile::path);
    return files;
  }

  void CleanUp() {
    folder_.Remove(kProgressRecord);
    folder_.RemoveWorkFolders();
  }

  Session& session_;
  DraftOutput& output_;
  JobFolder folder_;
  JobProgress progress_;
  size_t phases_begun_ = 0;
};

std::vector<const TableFiles*> ScannedFiles(const PlanPtr& root) {
  std::vector<const TableFiles*> scanned;
  for (const PlanPtr& plan : InputsFirst(root)) {
    const auto* scan = plan->as<ScanNode>();
    const TableFiles* files = scan != nullptr ? scan->table->ListedFiles() : nullptr;
    if (files != nullptr && std::ranges::count(scanned, files) == 0) scanned.push_back(files);
  }
  return scanned;
}

std::vector<WrittenFile> RunJob(Session& session, const PlanPtr& given, DraftOutput& output,
                                const WriteOptions& options,
                                const std::vector<const TableFiles*>& scanned) {
  // A repair while the job runs would give a table other work items.
  const PlanPtr plan = Execution(session.shared_from_this()).WithTablesRepaired(given);
  const Destination place = JobFolder::PlaceOf(output.folder(), options.job);
  const DraftOptions& drafts = output.drafts();
  const JobIdentity identity(plan, Cat(ToBytes(options.mode), ToBytes(drafts.partition_by),
                                       ToBytes(drafts.encoding), drafts.rows_per_file));
  // A write that is refused leaves no state behind, and a finished job is not refused.
  const bool is_new = !FindFile((place / kIdentityRecord).path, place.cloud);
  if (is_new) output.Begin();
  Job job(session, output, place);
  if (std::optional<std::vector<WrittenFile>> files = job.Open(identity)) return *std::move(files);
  if (!is_new) output.Begin();
  return job.Run(plan, scanned);
}

}  // namespace

std::vector<WrittenFile> WriteThrough(Session& session, const PlanPtr& plan, DraftOutput& output,
                                      const WriteOptions& options) {
  CheckDraftColumns(output.drafts(), *plan->schema);
  if (!options.job.empty()) return RunJob(session, plan, output, options, ScannedFiles(plan));
  const PlanPtr drafts = DraftsPlan(plan, output.drafts());
  output.Begin();
  return output.Commit(FindDrafts(output.drafts(), *session.Collect(drafts)), plan->schema,
                       ScannedFiles(plan));
}

}  // namespace tammar::internal
