#include "ops/pattern/match_recognize.h"

#include "ops/aggregate/live_keys.h"
#include "ops/pattern/finder_operator.h"
#include "ops/pattern/match_output.h"
#include "ops/pattern/matcher.h"

namespace tammar::internal::pattern {
namespace {

class MatchFinder {
 public:
  static constexpr bool kIsOrdered = false;

  MatchFinder(const MatchOptions& options, const SchemaPtr& input, const RunContext& run)
      : options_(options),
        run_(run),
        stored_(input->Select(MatchInputs(options))),
        inputs_(input->IndicesOf(stored_->names())),
        keys_(*input, options.keys, run.settings),
        store_(stored_, options.conditions.size()),
        matcher_(options, store_, run),
        output_(options, store_, run) {
    for (const Formula& condition : options.conditions) ExtendLookaround(condition);
    ExtendLookaround(options.measures);
  }

  SchemaPtr schema() const { return output_.schema(); }
  std::vector<Column> KeysOf(const Batch& batch) const { return keys_.Of(batch); }
  std::vector<std::vector<Column>> HeldKeys() const { return keys_.Tables(); }

  size_t bytes() const {
    return store_.bytes() + store_.size() * sizeof(Slot) + keys_.bytes() + search_bytes_ +
           partitions_.size() * sizeof(Partition);
  }

  void Add(const Batch& batch) {
    if (store_.is_due_for_sweep(partitions_.size() + 2 * run_.settings.batch_rows)) Sweep();
    const Slot first = store_.Append(batch.Project(inputs_, stored_));
    std::vector<uint32_t> keys;
    keys_.Assign(batch, keys);
    partitions_.resize(keys_.size());
    for (size_t i = 0; i < batch.rows; ++i) {
      Partition& partition = partitions_[keys[i]];
      partition.rows.slots.push_back(first + i);
      if (partition.is_queued) continue;
      partition.is_queued = true;
      queue_.push_back(keys[i]);
    }
    // Coming back to a key misses the cache. So where keys interleave, it waits until each has
    // several new rows.
    constexpr size_t kRowsPerVisit = 16;
    gathered_ += batch.rows;
    if (gathered_ >= kRowsPerVisit * std::min(queue_.size(), run_.settings.batch_rows)) {
      Screen(rows_ahead_);
    }
  }

  void End() {
    has_ended_ = true;
    queue_.clear();
    for (uint32_t key = 0; key < partitions_.size(); ++key) queue_.push_back(key);
    Screen(0);
  }

  std::optional<Batch> Next() {
    if (queue_.empty() || gathered_ > 0) return std::nullopt;
    while (served_ < queue_.size()) {
      const bool has_room = Advance(partitions_[queue_[served_]]);
      if (!has_room) break;
      ++served_;
    }
    if (served_ == queue_.size()) {
      queue_.clear();
      served_ = 0;
    }
    return output_.Take();
  }

 private:
  struct Partition {
    KeptRows rows;
    // The rows before this position have been screened.
    int64_t screened = 0;
    // The row at which the next match is looked for, and the end of the rows that some match has
    // covered.
    int64_t start = 0;
    int64_t covered = 0;
    int64_t matches = 0;
    // Set only while a search is under way, since most keys are idle.
    std::unique_ptr<Search> search;
    bool is_queued = false;
  };

  void ExtendLookaround(const Formula& formula) {
    for (const Term& term : formula.terms) {
      rows_ahead_ = std::max<int64_t>(rows_ahead_, term.row.moved);
      rows_behind_ = std::max<int64_t>(rows_behind_, -term.row.moved);
    }
  }

  // Screens the rows of the queued partitions that have `ahead` rows after them.
  void Screen(int64_t ahead) {
    const auto neighbours = [&](int32_t moved) {
      Slots slots;
      for (const uint32_t key : queue_) {
        const Partition& partition = partitions_[key];
        for (int64_t row = partition.screened; row < partition.rows.end() - ahead; ++row) {
          slots.push_back(partition.rows.At(row + moved));
        }
      }
      return slots;
    };
    std::map<int32_t, Slots> known;
    const auto remembered = [&](int32_t moved) -> std::span<const Slot> {
      const auto [entry, is_new] = known.try_emplace(moved);
      if (is_new) entry->second = neighbours(moved);
      return entry->second;
    };
    for (Condition& condition : matcher_.conditions()) condition.Screen(remembered);
    for (const uint32_t key : queue_) {
      Partition& partition = partitions_[key];
      partition.screened = std::max(partition.screened, partition.rows.end() - ahead);
    }
    gathered_ = 0;
  }

  // Searches the partition's new rows. Returns false if it stopped because the output is full.
  bool Advance(Partition& partition) {
    std::unique_ptr<Search>& search = partition.search;
    if (search) {
      search_bytes_ -= search->bytes();
    } else {
      search = spare_ ? std::move(spare_) : std::make_unique<Search>(options_.variables);
      search->Restart(partition.start, partition.matches + 1);
    }
    const auto has_room = [&] { return output_.load() < run_.settings.batch_rows; };
    while (partition.start < partition.screened && has_room()) {
      const auto outcome = matcher_.Run(*search, partition.rows, partition.screened, has_ended_);
      if (outcome == Matcher::Outcome::kNeedsRows) break;
      if (outcome == Matcher::Outcome::kMatch) {
        Accept(partition, search->path());
      } else {
        Reject(partition);
      }
      search->Restart(partition.start, partition.matches + 1);
    }
    if (partition.start < partition.screened) {
      search_bytes_ += search->bytes();
    } else {
      search->Forget();
      spare_ = std::move(search);
    }
    partition.is_queued = false;
    return has_room();
  }

  void Accept(Partition& partition, const MatchPath& path) {
    output_.AddMatch(path, partition.rows);
    ++partition.matches;
    partition.covered = std::max(partition.covered, path.start + static_cast<int64_t>(path.size()));
    partition.start += RowsToSkip(path);
  }

  void Reject(Partition& partition) {
    if (options_.rows == RowsPerMatch::kAllWithUnmatched && partition.start >= partition.covered) {
      output_.AddUnmatched(partition.rows.At(partition.start));
    }
    ++partition.start;
  }

  int64_t RowsToSkip(const MatchPath& path) const {
    if (path.size() == 0 || options_.skip == AfterMatch::kToNextRow) return 1;
    if (options_.skip == AfterMatch::kPastLastRow) return static_cast<int64_t>(path.size());
    const std::optional<int64_t> offset =
        path.Find({options_.skip_set, options_.skip == AfterMatch::kToFirst}, path.size());
    if (offset && *offset > 0) return *offset;
    Fail(Fault::kData, "AFTER MATCH SKIP cannot go to '",
         options_.variables.names[options_.skip_set], "', ",
         offset ? "which is the first row of a match" : "which has no row in a match");
  }

  void Sweep() {
    std::vector<std::span<Slot>> lists;
    for (Partition& partition : partitions_) {
      auto& [slots, first] = partition.rows;
      const int64_t passed = std::max<int64_t>(partition.start - rows_behind_ - first, 0);
      slots.erase(slots.begin(), slots.begin() + passed);
      first += passed;
      constexpr size_t kSpareSlots = 16;
      if (slots.capacity() > 4 * (slots.size() + passed) + kSpareSlots) slots.shrink_to_fit();
      if (!slots.empty()) lists.emplace_back(slots);
    }
    store_.Keep(lists);
  }

  const MatchOptions& options_;
  const RunContext& run_;
  SchemaPtr stored_;
  std::vector<size_t> inputs_;
  LiveKeys keys_;
  RowStore store_;
  Matcher matcher_;
  MatchOutput output_;
  // How far NEXT and PREV reach.
  int64_t rows_ahead_ = 0;
  int64_t rows_behind_ = 0;
  std::vector<Partition> partitions_;
  // The partitions that have new rows.
  std::vector<uint32_t> queue_;
  size_t gathered_ = 0;  // The rows that have come since the queue was last served.
  size_t served_ = 0;
  std::unique_ptr<Search> spare_;
  size_t search_bytes_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::vector<Field> MatchFields(const MatchOptions& options, const Schema& input) {
  for (size_t i = 0; i < options.conditions.size(); ++i) {
    CheckCondition(options.conditions[i], options.variables.names[i], input);
  }
  std::vector<Field> fields = input.Select(options.leading)->fields();
  const SchemaPtr terms = TermSchema(options.measures.terms, input);
  for (size_t i = 0; i < options.measure_names.size(); ++i) {
    fields.push_back({options.measure_names[i], TypeOf(options.measures.exprs[i], *terms)});
  }
  for (const std::string& name : options.trailing) fields.push_back({name, input.TypeOf(name)});
  return fields;
}

std::vector<std::string> MatchInputs(const MatchOptions& options) {
  NameSet names(options.leading.begin(), options.leading.end());
  names.insert(options.trailing.begin(), options.trailing.end());
  for (const Formula& condition : options.conditions) CollectInputs(condition, names);
  CollectInputs(options.measures, names);
  return {names.begin(), names.end()};
}

OperatorSpecPtr MatchRecognizeSpec(MatchOptions options) {
  std::string description = "MatchRecognize";
  if (!options.keys.empty()) description += Cat(" by ", JoinText(options.keys));
  return MakeKeyedSpec<FinderOperator<MatchFinder, MatchOptions>>(std::move(description),
                                                                  std::move(options));
}

}  // namespace tammar::internal::pattern
