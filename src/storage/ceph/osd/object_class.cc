// libcls_tammar.so: runs a plan on one object, inside the OSD. No exception may leave a method.
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <rados/objclass.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "core/arrow_status.h"
#include "storage/ceph/layout/object.h"
#include "storage/plan_slots.h"
#include "storage/substrait.h"

namespace tammar::internal::storage {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kReplyBytes = int64_t{8} << 20;
// Ceph reports a thread as unhealthy after 15 seconds.
constexpr std::chrono::seconds kLongestRun{5};

PlanSlots& Slots() {
  const char* given = std::getenv("TAMMAR_MAX_PLANS");
  static PlanSlots slots(given != nullptr
                             ? static_cast<int>(std::strtol(given, nullptr, 10))
                             : 4 * static_cast<int>(std::thread::hardware_concurrency()));
  return slots;
}

// What all plans together may take for the values that they compute.
arrow::MemoryPool* PlanMemory() {
  static auto* const kMemory = new arrow::CappedMemoryPool(
      new arrow::ProxyMemoryPool(arrow::default_memory_pool()), int64_t{512} << 20);
  return kMemory;
}

class TimedScan : public Reader {
 public:
  explicit TimedScan(ReaderPtr scan) : scan_(std::move(scan)) {}

  ArrowBatch Next() override {
    if (Clock::now() > deadline_) throw Busy();
    return scan_->Next();
  }

 private:
  ReaderPtr scan_;
  Clock::time_point deadline_ = Clock::now() + kLongestRun;
};

// Whether the plan fixes the order of its rows, so that another call can go on where this one ends.
// Refuses the nodes whose work between two batches has no bound.
bool KeepsOrder(const acero::Declaration& node) {
  const std::string& kind = node.factory_name;
  if (kind == "named_table") return true;
  if (kind != "filter" && kind != "project" && kind != "aggregate") {
    Fail(Fault::kQuery, "an OSD runs only filters, projections and aggregates, not '", kind, "'");
  }
  return KeepsOrder(InputOf(node)) && kind != "aggregate";
}

ObjectBytes BytesOf(cls_method_context_t context, const std::string& name) {
  uint64_t object_size = 0;
  if (cls_cxx_stat(context, &object_size, nullptr) < 0 || object_size > INT32_MAX) {
    Fail(Fault::kIo, "the object ", name, " is missing or too large");
  }
  const auto read = [context, name](int64_t offset, int64_t size, char* out) {
    ceph::bufferlist bytes;
    if (cls_cxx_read(context, static_cast<int>(offset), static_cast<int>(size), &bytes) < 0) {
      Fail(Fault::kIo, "cannot read the object ", name);
    }
    bytes.begin().copy(bytes.length(), out);
    return static_cast<int64_t>(bytes.length());
  };
  return {name, static_cast<int64_t>(object_size), read};
}

int64_t BytesIn(const ArrowBatch& batch) {
  return Unwrap(arrow::util::ReferencedBufferSize(*batch));
}

std::string Answer(cls_method_context_t context, std::string_view input) {
  const std::optional<Request> request = DecodeRequest(input);
  if (!request || request->parts.size() != 1) Fail(Fault::kQuery, "not a request for one object");
  const std::shared_ptr<void> slot = Slots().Take();
  const OpenObject object(BytesOf(context, ObjectName(request->table_id, request->parts[0])));
  const DeclaredPlan plan = ReadSubstrait(request->plan, [&](const std::string& name) {
    if (name != request->table) FailUnknown("table", name, {&request->table, 1});
    return object.schema();
  });
  const bool can_resume = KeepsOrder(plan.root);
  const auto scan = [&](const TableUse& use) -> OpenReader {
    return
        [&object, names = use.names()] { return std::make_shared<TimedScan>(object.Read(names)); };
  };
  const auto running = RunPlan(BindTables(plan.root, scan), plan.names, PlanMemory());
  const ReaderPtr result = Skipping(running, request->skip);
  std::vector<ArrowBatch> batches;
  ReplyKind kind = ReplyKind::kLastRows;
  int64_t bytes = 0;
  while (ArrowBatch batch = result->Next()) {
    bytes += BytesIn(batch);
    if (bytes > kReplyBytes) {
      // Such a result is no smaller than the object, which the client then reads itself.
      if (!can_resume || batches.empty()) throw Busy();
      kind = ReplyKind::kMoreRows;
      break;
    }
    batches.push_back(std::move(batch));
  }
  return static_cast<char>(kind) + EncodeBatches(running->schema(), batches);
}

// Errors are replies too: Ceph drops the output of a method that fails.
std::string ReplyTo(cls_method_context_t context, std::string_view input) try {
  return Answer(context, input);
} catch (const std::exception&) {
  const arrow::Status status = StatusOfException();
  // Slots, time or memory have run out.
  if (FaultOf(status) == Fault::kResources) return {static_cast<char>(ReplyKind::kBusy)};
  return Cat(static_cast<char>(ReplyKind::kError), static_cast<char>(FaultOf(status)),
             status.message());
}

int RunMethod(cls_method_context_t context, ceph::bufferlist* input, ceph::bufferlist* output) try {
  output->append(ReplyTo(context, input->to_str()));
  return 0;
} catch (...) {
  return -ENOMEM;
}

int VersionMethod(cls_method_context_t /*context*/, ceph::bufferlist* /*input*/,
                  ceph::bufferlist* output) {
  output->append(Cat(kProtocolVersion));
  return 0;
}

}  // namespace
}  // namespace tammar::internal::storage

CLS_INIT(tammar) {  // NOLINT(bugprone-reserved-identifier): Ceph's entry point.
  namespace storage = tammar::internal::storage;
  cls_handle_t handle = nullptr;
  cls_method_handle_t method = nullptr;
  cls_register(storage::kObjectClass, &handle);
  cls_register_cxx_method(handle, storage::kVersionMethod, CLS_METHOD_RD, storage::VersionMethod,
                          &method);
  cls_register_cxx_method(handle, storage::kRunMethod, CLS_METHOD_RD, storage::RunMethod, &method);
}
