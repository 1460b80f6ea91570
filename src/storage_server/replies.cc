#include "storage_server/replies.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "api/access.h"
#include "api/session.h"
#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/cpu.h"
#include "storage/acero/substrait.h"
#include "storage/packed_rows.h"
#include "storage/pruning.h"
#include "storage/read_ahead.h"
#include "storage/subplan_run.h"
#include "substrait/read.h"

namespace tammar::internal::storage {
namespace {

// Wraps each packet as a batch, and ends with an empty one; see storage/protocol.h.
Reply PacketReply(StreamPtr<Packet> packets) {
  const ArrowSchema schema = arrow::schema({arrow::field("packet", arrow::uint8(), false)});
  const auto next = [schema, packets]() mutable -> std::optional<ArrowBatch> {
    if (!packets) return std::nullopt;
    const Packet packet = packets->Next().value_or(arrow::Buffer::FromString(""));
    if (packet->size() == 0) packets.reset();
    const auto bytes = std::make_shared<arrow::UInt8Array>(packet->size(), packet);
    return arrow::RecordBatch::Make(schema, bytes->length(), {bytes});
  };
  return {schema, Generated<ArrowBatch>(next)};
}

struct ScanRange {
  size_t first;
  size_t end;
};

// Cuts the scan's work items into ranges for threads. The ranges do not depend on the machine,
// and are merged in order, so the same request always gives the same rows in the same order.
std::vector<ScanRange> RangesForThreads(const SourceSpec& scan, const TableInfo& table,
                                        bool reduces) {
  constexpr size_t kLongRange = size_t{1} << 18;
  constexpr size_t kShortRange = size_t{1} << 15;
  const size_t rows_per_fragment =
      table.rows / std::max<int64_t>(1, std::ssize(table.fragments)) + 1;
  // Long ranges leave less to merge, but would give a small table only one thread.
  const bool is_small = scan.items() * rows_per_fragment <= kLongRange;
  const size_t rows_per_range = is_small ? kShortRange : kLongRange * (reduces ? 2 : 1);
  const size_t step = (rows_per_range - 1) / rows_per_fragment + 1;
  std::vector<ScanRange> ranges;
  for (size_t first = 0; first < scan.items(); first += step) {
    ranges.push_back({first, std::min(scan.items(), first + step)});
  }
  return ranges;
}

StreamPtr<Batch> WithoutEmptyBatches(const StreamPtr<Batch>& batches) {
  return Generated<Batch>([batches] {
    std::optional<Batch> batch = batches->Next();
    while (batch && batch->rows == 0) batch = batches->Next();
    return batch;
  });
}

StreamPtr<Packet> RunSubplan(const Request& request, const StoredFiles& files, size_t threads) {
  static const SpillOptions kSpilling{MachineMemory() / 2};
  const SubplanRunPtr run = SubplanRun::Of(request, kSpilling);
  if (*run->inputs() != *files.schema()->Select(run->inputs()->names())) {
    Fail(Fault::kQuery, "the plan has other types than the table '", request.table, "'");
  }
  const SourceSpecPtr scan = files.ScanFragments(run->scan_request(), request.fragments);
  const auto compute = [run, scan](ScanRange items) {
    return WithoutEmptyBatches(run->Compute(run->Scan(scan, items.first, items.end)));
  };
  std::vector<ScanRange> ranges = RangesForThreads(*scan, files.info(), run->reduces());
  if (ranges.size() == 1) return Packed(compute(ranges[0]));
  if (run->reduces()) {
    const auto start = [=](ScanRange items) {
      return OnThread<Batch>([=] { return compute(items); });
    };
    return Packed(
        run->Merge(Flattened<Batch, ScanRange>(StreamOf(std::move(ranges)), start, threads)));
  }
  const auto start = [=](ScanRange items) {
    return OnThread<Packet>([=] { return Packed(compute(items)); });
  };
  return Flattened<Packet, ScanRange>(StreamOf(std::move(ranges)), start, threads);
}

Reply ReplyToRequest(const Request& request, const ServedTables& tables, PlanSlots& slots) {
  const StoredFilesPtr files = tables.Find(request.table, request.table_id);
  if (request.kind == Request::Kind::kPlain) {
    return PacketReply(files->PlainPackets(request.fragments, request.columns));
  }
  if (request.kind == Request::Kind::kArrow) {
    return {
        ExportSchema(*files->schema()),
        Exported(files->Read(FragmentsThatMayMatch(files->info(), {}), files->schema()->names()))};
  }
  if (request.kind != Request::Kind::kSubplan) Fail(Fault::kQuery, "not a request for a server");
  std::shared_ptr<void> slot = slots.Take();
  // A thread that is ahead waits for the earlier ranges, so it takes two a core to keep all busy.
  const size_t threads = std::max(1, 2 * AvailableCores() / slots.taken());
  Reply reply = PacketReply(RunSubplan(request, *files, threads));
  reply.slot = std::move(slot);
  return reply;
}

DeclaredPlan ReadAceroPlan(std::string_view bytes, const ServedTables& tables) {
  return ReadSubstrait(
      bytes, [&](const std::string& name) { return ExportSchema(*tables.Find(name)->schema()); });
}

Reply RunInAcero(std::string_view bytes, const ServedTables& tables, PlanSlots& slots) {
  DeclaredPlan plan = ReadAceroPlan(bytes, tables);
  std::shared_ptr<void> slot = slots.Take();
  const auto scan = [&](const TableUse& use) -> OpenStream<ArrowBatch> {
    const StoredFilesPtr files = tables.Find(use.name);
    return [files, fragments = FragmentsForUse(files->info(), use), names = use.names()] {
      return Exported(files->Read(fragments, names));
    };
  };
  const auto running = RunPlan(BindTables(plan.root, scan), std::move(plan.names));
  return {running->schema(), running, std::move(slot)};
}

// Each plan gets a context of its own, whose queries are cancelled when the client has gone.
DataStream ReadForeignPlan(std::string_view bytes, const ServedTables& tables) {
  const PlanPtr plan = substrait::ReadPlan(bytes, [&](const std::vector<std::string>& name) {
    return ScanPlan(tables.Find(JoinText(name, ".")));
  });
  Context context;
  context.SetRunObserver([](const Progress& /*at*/) { InterruptScope::Check(); });
  return Access::Make<DataStream>(Access::Get(context), plan);
}

Reply RunInEngine(std::string_view bytes, const ServedTables& tables, PlanSlots& slots) {
  const DataStream plan = ReadForeignPlan(bytes, tables);
  std::shared_ptr<void> slot = slots.Take();
  const auto next = [rows = plan.ToBatches()]() mutable -> std::optional<ArrowTable> {
    const ArrowTable table = rows.Next();
    return table ? std::optional(table) : std::nullopt;
  };
  const auto batches_of = [](const ArrowTable& table) {
    return StreamOf(Unwrap(arrow::TableBatchReader(*table).ToRecordBatches()));
  };
  return {plan.schema(), Flattened<ArrowBatch, ArrowTable>(Generated<ArrowTable>(next), batches_of),
          std::move(slot)};
}

}  // namespace

Reply ReplyTo(std::string_view ticket, const ServedTables& tables, PlanSlots& slots) {
  const std::optional<Request> request = DecodeRequest(ticket);
  if (request) return ReplyToRequest(*request, tables, slots);
  return IsForAcero(ticket) ? RunInAcero(ticket, tables, slots)
                            : RunInEngine(ticket, tables, slots);
}

ArrowSchema SchemaOfPlan(std::string_view plan, const ServedTables& tables) {
  if (!IsForAcero(plan)) return ReadForeignPlan(plan, tables).schema();
  const DeclaredPlan read = ReadAceroPlan(plan, tables);
  const ArrowSchema schema = SchemaOf(read.root);
  return read.names.empty() ? schema : Unwrap(schema->WithNames(read.names), Fault::kQuery);
}

}  // namespace tammar::internal::storage
