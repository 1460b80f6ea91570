#include "storage/ceph/osd/runner_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace tammar::internal::storage {
namespace {

// The child's descriptors will be moved to 3 and 4. If they start out above those numbers, the
// first move cannot overwrite the second descriptor.
int AboveRunnersDescriptors(int descriptor) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, kRunnerMemory + 1);
  close(descriptor);
  return copy;
}

// The memory is sealed against shrinking, since the OSD would crash on a page that was cut off.
int NewSharedMemory() {
  const int memory = memfd_create("tammar", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (ftruncate(memory, kSharedBytes) == 0) {
    const bool is_sealed = fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK) == 0;
    if (is_sealed) return AboveRunnersDescriptors(memory);
  }
  close(memory);
  return -1;
}

}  // namespace

RunnerProcess::RunnerProcess(const std::string& program) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = ends[0];
  const int their_socket = AboveRunnersDescriptors(ends[1]);
  const int memory = NewSharedMemory();
  void* mapped = mmap(nullptr, kSharedBytes, PROT_WRITE, MAP_SHARED, memory, 0);
  if (mapped != MAP_FAILED) {
    shared_ = static_cast<char*>(mapped);
    Spawn(program, their_socket, memory);
  }
  close(their_socket);
  close(memory);
}

// Unlike fork, posix_spawn copies nothing of the OSD's memory.
void RunnerProcess::Spawn(const std::string& program, int their_socket, int memory) {
  // Arrow's own allocator reserves a gigabyte, which the runner's limit would count.
  std::string allocator = "ARROW_DEFAULT_MEMORY_POOL=system";
  std::vector<char*> environment = {allocator.data()};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    environment.push_back(*variable);
  }
  environment.push_back(nullptr);
  std::string name = kRunnerProgram;
  const std::array<char*, 2> arguments = {name.data(), nullptr};
  posix_spawn_file_actions_t descriptors;
  posix_spawn_file_actions_init(&descriptors);
  posix_spawn_file_actions_adddup2(&descriptors, their_socket, kRunnerSocket);
  posix_spawn_file_actions_adddup2(&descriptors, memory, kRunnerMemory);
  const int error = posix_spawn(&id_, program.c_str(), &descriptors, nullptr, arguments.data(),
                                environment.data());
  if (error != 0) id_ = 0;
  posix_spawn_file_actions_destroy(&descriptors);
}

RunnerProcess::~RunnerProcess() {
  if (id_ > 0) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  if (shared_ != nullptr) munmap(shared_, kSharedBytes);
  if (socket_ >= 0) close(socket_);
}

// An idle runner sends nothing, so any event on its socket means that it has ended.
bool RunnerProcess::IsAlive() const {
  pollfd events{socket_, POLLIN, 0};
  return id_ > 0 && poll(&events, 1, 0) == 0;
}

bool RunnerProcess::Serve(std::string_view copies, const ReadObject& read) const {
  for (; copies.size() >= sizeof(CopyRange); copies.remove_prefix(sizeof(CopyRange))) {
    CopyRange copy{};
    std::memcpy(&copy, copies.data(), sizeof copy);
    const bool fits = copy.size <= kSharedBytes && copy.destination <= kSharedBytes - copy.size;
    if (!fits) return false;
    if (!read(copy.offset, copy.size, shared_ + copy.destination)) return false;
  }
  return true;
}

std::optional<std::string> RunnerProcess::Answer(uint64_t object_size, std::string_view request,
                                                 const ReadObject& read) const {
  const RunnerLink link(socket_, kLongestRun);
  RunnerMessage message{RunnerMessage::Kind::kRequest,
                        {reinterpret_cast<char*>(&object_size), sizeof object_size}};
  message.bytes += request;
  while (link.Send(std::move(message))) {
    std::optional<RunnerMessage> answer = link.Receive();
    if (!answer) break;
    if (answer->kind == RunnerMessage::Kind::kReply) return std::move(answer->bytes);
    const bool is_served = Serve(answer->bytes, read);
    message = {is_served ? RunnerMessage::Kind::kDone : RunnerMessage::Kind::kFailed, ""};
  }
  return std::nullopt;
}

// Takes the runner that was used last, so that surplus ones stay idle and end.
std::unique_ptr<RunnerProcess> RunnerPool::TakeIdle() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(idle_, [](const auto& runner) { return !runner->IsAlive(); });
  if (idle_.empty()) return nullptr;
  std::unique_ptr<RunnerProcess> runner = std::move(idle_.back());
  idle_.pop_back();
  return runner;
}

std::optional<std::string> RunnerPool::Answer(uint64_t object_size, std::string_view request,
                                              const ReadObject& read) {
  const size_t taken_before = taken_.fetch_add(1);
  const std::shared_ptr<void> slot(nullptr, [this](void* /*none*/) { --taken_; });
  if (taken_before >= most_) return std::nullopt;
  std::unique_ptr<RunnerProcess> runner = TakeIdle();
  if (!runner) runner = std::make_unique<RunnerProcess>(program_);
  std::optional<std::string> reply = runner->Answer(object_size, request, read);
  if (reply) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(runner));
  }
  return reply;
}

}  // namespace tammar::internal::storage
