// The program tammar-runner, which runs plans on objects for an OSD; see runner_protocol.h.
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "storage/acero/substrait.h"
#include "storage/arrow_transport.h"
#include "storage/ceph/layout/object.h"
#include "storage/ceph/layout/object_class.h"
#include "storage/ceph/osd/runner_protocol.h"
#include "storage/packed_rows.h"
#include "storage/subplan_run.h"

namespace tammar::internal::storage {
namespace {

constexpr size_t kRunnerHeapBytes = size_t{256} << 20;
constexpr std::chrono::minutes kLongestIdle{5};

// Fetches ranges of one request's object. They stay in the shared memory until the next request.
class SharedObject {
 public:
  explicit SharedObject(const char* shared) : shared_(shared) {}

  std::vector<Packet> Fetch(const Ranges& ranges) {
    RunnerMessage read{RunnerMessage::Kind::kRead};
    std::vector<Packet> views;
    for (const auto& [offset, length] : ranges) {
      const CopyRange copy{static_cast<uint64_t>(offset), static_cast<uint64_t>(length), used_};
      if (copy.size > kSharedBytes - used_) throw Declined();
      read.bytes.append(reinterpret_cast<const char*>(&copy), sizeof copy);
      views.push_back(std::make_shared<arrow::Buffer>(std::string_view(shared_ + used_, length)));
      used_ += length;
    }
    const RunnerLink link(kRunnerSocket, kLongestRun);
    const bool is_sent = link.Send(std::move(read));
    std::optional<RunnerMessage> answer;
    if (is_sent) answer = link.Receive();
    if (!answer || answer->kind != RunnerMessage::Kind::kDone) {
      Fail(Fault::kIo, "the OSD cannot read it");
    }
    return views;
  }

 private:
  const char* shared_;
  size_t used_ = 0;
};

std::string RowsReply(bool has_more, uint64_t rows, std::string_view packet) {
  // If not even one batch fits into a reply, a plain read of the object moves no more bytes.
  if (has_more && rows == 0) throw Declined();
  return Cat(static_cast<char>(has_more ? ReplyKind::kMoreRows : ReplyKind::kLastRows),
             std::string_view(reinterpret_cast<const char*>(&rows), sizeof rows), packet);
}

std::string RunSubplan(const Request& request, const OpenObject& object) {
  const SubplanRunPtr run = SubplanRun::Of(request, {});
  const StreamPtr<Batch> scanned = run->Scan(StreamOf<FetchedRows>({object.Fetch(run->inputs())}));
  const StreamPtr<Batch> result = Skipping(run->Compute(scanned), request.skip);
  Packer packer;
  size_t fitting_bytes = 0;
  uint64_t rows = 0;
  while (const std::optional<Batch> batch = result->Next()) {
    PackBatch(*batch, packer);
    if (packer.size() > kReplyBytes) break;
    fitting_bytes = packer.size();
    rows += batch->rows;
  }
  const bool has_more = packer.size() > fitting_bytes;
  return RowsReply(has_more, rows, std::string_view(*packer.Finish()).substr(0, fitting_bytes));
}

// Whether the plan fixes the order of its rows, so that another request can continue its result.
bool KeepsOrder(const acero::Declaration& node) {
  const std::string& kind = node.factory_name;
  if (kind == "named_table") return true;
  if (kind != "filter" && kind != "project" && kind != "aggregate") {
    Fail(Fault::kQuery, "in an OSD, Acero runs only filters, projections and aggregates, not '",
         kind, "'");
  }
  return KeepsOrder(InputOf(node)) && kind != "aggregate";
}

std::string RunInAcero(const Request& request, const OpenObject& object) {
  const DeclaredPlan plan = ReadSubstrait(request.plan, [&](const std::string& name) {
    if (name != request.table) FailUnknown("table", name, {&request.table, 1});
    return ExportSchema(*object.schema());
  });
  const bool can_resume = KeepsOrder(plan.root);
  const auto scan = [&](const TableUse& use) -> OpenStream<ArrowBatch> {
    return [&object, columns = object.schema()->Select(use.names())] {
      return Exported(
          SubplanRun::Reading(columns)->Scan(StreamOf<FetchedRows>({object.Fetch(columns)})));
    };
  };
  const auto running = RunPlan(BindTables(plan.root, scan), plan.names);
  const StreamPtr<ArrowBatch> result = Skipping(running, request.skip);
  std::vector<ArrowBatch> batches;
  size_t bytes = 0;
  uint64_t rows = 0;
  while (const std::optional<ArrowBatch> batch = result->Next()) {
    bytes += Unwrap(arrow::util::ReferencedBufferSize(**batch));
    if (bytes > kReplyBytes) break;
    batches.push_back(*batch);
    rows += (*batch)->num_rows();
  }
  if (bytes > kReplyBytes && !can_resume) throw Declined();
  return RowsReply(bytes > kReplyBytes, rows, EncodeBatches(running->schema(), batches));
}

std::string Answer(std::string_view bytes, const char* shared) {
  const auto object_size = Load<int64_t>(bytes.data());
  const std::optional<Request> request = DecodeRequest(bytes.substr(sizeof object_size));
  const bool is_plan = request && (request->kind == Request::Kind::kSubplan ||
                                   request->kind == Request::Kind::kAcero);
  if (!is_plan || request->fragments.size() != 1) {
    Fail(Fault::kQuery, "not a request for one object");
  }
  SharedObject source(shared);
  const OpenObject object(ObjectName(request->table_id, request->fragments[0]), object_size,
                          [&](const Ranges& ranges) { return source.Fetch(ranges); });
  return request->kind == Request::Kind::kSubplan ? RunSubplan(*request, object)
                                                  : RunInAcero(*request, object);
}

// Errors are replies too: Ceph drops the output of a method that fails.
std::string ReplyTo(std::string_view request, const char* shared) try {
  return Answer(request, shared);
} catch (const std::exception&) {
  const arrow::Status status = StatusOfException();
  if (FaultOf(status) == Fault::kResources) return {static_cast<char>(ReplyKind::kBusy)};
  return Cat(static_cast<char>(ReplyKind::kError), static_cast<char>(FaultOf(status)),
             status.message().substr(0, kReplyBytes));
}

// Limits what a plan can do to the machine, and undoes what the process inherited from the OSD.
void LimitProcess() {
  closefrom(kRunnerMemory + 1);
  const rlimit heap{kRunnerHeapBytes, kRunnerHeapBytes};
  const rlimit none{0, 0};
  setrlimit(RLIMIT_DATA, &heap);
  setrlimit(RLIMIT_CORE, &none);
  // If the machine is short of memory, the kernel ends this process before the OSD.
  constexpr int kHighestOomScore = 1000;
  std::ofstream("/proc/self/oom_score_adj") << kHighestOomScore;
  // Each request needs the same few megabytes again, which are slow to get from the kernel.
  constexpr int kKeptBytes = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kKeptBytes);
  mallopt(M_TRIM_THRESHOLD, kKeptBytes);
  // The OSD's threads block all signals, and a child inherits that.
  sigset_t no_signals;
  sigemptyset(&no_signals);
  pthread_sigmask(SIG_SETMASK, &no_signals, nullptr);
}

int Serve() {
  const void* shared = mmap(nullptr, kSharedBytes, PROT_READ, MAP_SHARED, kRunnerMemory, 0);
  if (shared == MAP_FAILED) {
    std::cerr << kRunnerProgram << " is started by Tammar's object class, inside a Ceph OSD.\n";
    return 1;
  }
  LimitProcess();
  while (const std::optional<RunnerMessage> request =
             RunnerLink(kRunnerSocket, kLongestIdle).Receive()) {
    // The OSD kills a slow runner. The alarm does that if the OSD has died meanwhile.
    alarm(2 * kLongestRun.count());
    std::string reply = ReplyTo(request->bytes, static_cast<const char*>(shared));
    alarm(0);
    const RunnerLink link(kRunnerSocket, kLongestRun);
    if (!link.Send({RunnerMessage::Kind::kReply, std::move(reply)})) break;
  }
  return 0;
}

}  // namespace
}  // namespace tammar::internal::storage

int main() { return tammar::internal::storage::Serve(); }
