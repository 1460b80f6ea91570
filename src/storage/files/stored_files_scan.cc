// How the fragments of StoredFiles are read.
#include <algorithm>

#include "expr/cast.h"
#include "graph/lone_channel.h"
#include "io/plain_scan.h"
#include "storage/files/stored_files.h"
#include "storage/packed_rows.h"
#include "storage/pruning.h"
#include "storage/row_group_scan.h"
#include "storage/subplan_run.h"

namespace tammar::internal::storage {
namespace {

// The work items of one scan, and then those of another with the same schema.
class TwoScans final : public SourceSpec {
 public:
  TwoScans(SourceSpecPtr first, SourceSpecPtr second)
      : first_(std::move(first)), second_(std::move(second)) {}

  std::string Describe() const override { return second_->Describe(); }
  SchemaPtr schema() const override { return first_->schema(); }
  size_t items() const override { return first_->items() + second_->items(); }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return std::make_unique<EitherSource>(*this, context);
  }

 private:
  class EitherSource final : public Source {
   public:
    EitherSource(const TwoScans& scans, ChannelContext& context)
        : first_items_(scans.first_->items()),
          first_(scans.first_->Open(context)),
          second_(scans.second_->Open(context)) {}

    void Start(size_t item) override {
      const bool is_of_first = item < first_items_;
      current_ = is_of_first ? first_.get() : second_.get();
      current_->Start(is_of_first ? item : item - first_items_);
    }
    bool Next(Batch& out) override { return current_->Next(out); }

   private:
    size_t first_items_;
    std::unique_ptr<Source> first_;
    std::unique_ptr<Source> second_;
    Source* current_ = nullptr;
  };

  SourceSpecPtr first_;
  SourceSpecPtr second_;
};

}  // namespace

// Reads files other than Parquet, and conforms their rows to the table's columns and types.
class StoredFiles::OtherSource final : public Source {
 public:
  OtherSource(const StoredFiles& table, std::vector<OtherFragment> fragments, SchemaPtr columns,
              ChannelContext& context)
      : table_(table),
        fragments_(std::move(fragments)),
        columns_(std::move(columns)),
        channel_(&context) {}

  void Start(size_t item) override {
    const OtherFragment& fragment = fragments_[item];
    source_.reset();
    if (files_ != fragment.files) {
      scan_ = fragment.files->table->Scan({StoredColumnsOf(*fragment.files)});
    }
    files_ = fragment.files;
    source_ = scan_->Open(channel_);
    source_->Start(fragment.item);
  }

  bool Next(Batch& out) override {
    Batch read;
    if (!source_->Next(read)) return false;
    out = {columns_, {}, read.rows};
    for (const Field& field : columns_->fields()) out.columns.push_back(Conformed(read, field));
    return true;
  }

 private:
  std::vector<std::string> StoredColumnsOf(const OtherFiles& files) const {
    const SchemaPtr stored = files.table->schema();
    std::vector<std::string> names;
    for (const Field& field : columns_->fields()) {
      const std::optional<size_t> own = FindUnionColumn(*stored, *table_.schema(), field.name);
      if (own && !table_.files_.FindPartition(field.name)) names.push_back((*stored)[*own].name);
    }
    return names;
  }

  Column Conformed(const Batch& read, const Field& field) const {
    if (const std::optional<size_t> partition = table_.files_.FindPartition(field.name)) {
      return table_.files_.partition_values[files_->first_file][*partition].Repeat(read.rows);
    }
    const std::optional<size_t> found = FindUnionColumn(*read.schema, *table_.schema(), field.name);
    if (!found) return Value::Null(field.type).Repeat(read.rows);
    try {
      return Cast(read.columns[*found], field.type, CastMode::kLossless);
    } catch (const Error& error) {
      Fail(Fault::kData, "column '", field.name, "' of '", table_.info().name, "': ", error.what());
    }
  }

  const StoredFiles& table_;
  std::vector<OtherFragment> fragments_;
  SchemaPtr columns_;
  LoneChannel channel_;
  const OtherFiles* files_ = nullptr;
  SourceSpecPtr scan_;
  std::unique_ptr<Source> source_;
};

void StoredFiles::CheckFragments(const std::vector<int64_t>& fragments) const {
  int64_t previous = -1;
  for (const int64_t fragment : fragments) {
    if (fragment <= previous || fragment >= std::ssize(info_.fragments)) {
      Fail(Fault::kQuery, "the table '", info_.name, "' has no fragment ", fragment, " after ",
           previous);
    }
    previous = fragment;
  }
}

SourceSpecPtr StoredFiles::ScanFragments(const ScanRequest& request,
                                         const std::vector<int64_t>& fragments) const {
  CheckFragments(fragments);
  const auto others = std::ranges::lower_bound(fragments, row_groups());
  SourceSpecPtr of_parquet = ScanRowGroups(parquet_, request, {fragments.begin(), others});
  if (others == fragments.end()) return of_parquet;
  std::vector<OtherFragment> places;
  for (const int64_t fragment : std::span(others, fragments.end())) {
    places.push_back(other_fragments_[fragment - row_groups()]);
  }
  const auto open = [this, places](const SchemaPtr& columns, ChannelContext& context) {
    return std::make_unique<OtherSource>(*this, places, columns, context);
  };
  return std::make_shared<TwoScans>(std::move(of_parquet),
                                    PlainScan(shared_from_this(), request, places.size(), open));
}

SourceSpecPtr StoredFiles::Scan(ScanRequest request) const {
  return ScanFragments(request, FragmentsThatMayMatch(info_, request.filters));
}

StreamPtr<Batch> StoredFiles::Read(const std::vector<int64_t>& fragments,
                                   const std::vector<std::string>& columns) const {
  const SubplanRunPtr run = SubplanRun::Reading(info_.schema->Select(columns));
  const SourceSpecPtr scan = ScanFragments(run->scan_request(), fragments);
  return run->Scan(scan, 0, scan->items());
}

StreamPtr<Packet> StoredFiles::PlainPackets(const std::vector<int64_t>& fragments,
                                            const std::vector<std::string>& columns) const {
  CheckFragments(fragments);
  const auto packets_of = [table = shared_from_this(), this,
                           wanted = info_.schema->Select(columns)](int64_t fragment) {
    const Packet chunks =
        fragment < row_groups() ? EncodeRowGroup(*parquet_, fragment, *wanted) : nullptr;
    if (chunks) return StreamOf<Packet>({chunks});
    return Flattened<Packet, Packet>(
        Packed(Read({fragment}, wanted->names())),
        [](const Packet& rows) { return StreamOf<Packet>({EncodePlainRows(rows)}); });
  };
  return Flattened<Packet, int64_t>(StreamOf(fragments), packets_of);
}

}  // namespace tammar::internal::storage
