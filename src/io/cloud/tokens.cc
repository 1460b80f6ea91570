#include "io/cloud/tokens.h"

#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/error.h"
#include "core/interrupt.h"
#include "io/cloud/replies.h"

namespace tammar::internal {
namespace {

struct TokenCommand {
  static TokenCommand& Get() {
    static auto* const kCommand = new TokenCommand;
    return *kCommand;
  }

  std::mutex mutex;
  std::vector<std::string> words;
};

// A program whose output goes to a pipe. It does not outlive this object.
class ChildProcess {
 public:
  explicit ChildProcess(std::vector<std::string> words) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return;
    output_ = arrow::internal::FileDescriptor(ends[0]);
    const arrow::internal::FileDescriptor theirs(ends[1]);
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs.fd(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const int error = posix_spawn(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
    if (error != 0) id_ = 0;
    posix_spawn_file_actions_destroy(&actions);
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  // Returns an empty string unless a whole line comes in time.
  std::string FirstLine(std::time_t seconds) const {
    std::string text;
    const std::time_t deadline = std::time(nullptr) + seconds;
    while (id_ != 0 && std::time(nullptr) < deadline) {
      InterruptScope::Check();
      pollfd readable{.fd = output_.fd(), .events = POLLIN};
      if (poll(&readable, 1, kInterruptInterval.count()) <= 0) continue;
      char bytes[4096];
      const ssize_t size = read(output_.fd(), bytes, sizeof bytes);
      if (size <= 0) break;
      text.append(bytes, size);
      if (text.find('\n') != std::string::npos) return text.substr(0, text.find('\n'));
    }
    return "";
  }

 private:
  arrow::internal::FileDescriptor output_;
  pid_t id_ = 0;
};

AccessToken AskForToken(const std::string& cloud) {
  constexpr std::time_t kMaxSeconds = 60;
  std::unique_lock lock(TokenCommand::Get().mutex);
  std::vector<std::string> words = TokenCommand::Get().words;
  lock.unlock();
  if (words.empty()) return {.problem = "C++ alone takes them only from the settings"};
  words.push_back(cloud);
  const std::string line = ChildProcess(std::move(words)).FirstLine(kMaxSeconds);
  if (line.empty()) return {.problem = "the search for them gave no answer"};
  const std::string rest = line.substr(line.find(' ') + 1);
  const std::time_t expiry = ParseSize(line);
  return expiry > 0 ? AccessToken{rest, expiry} : AccessToken{.problem = rest};
}

}  // namespace

void SetTokenCommand(std::vector<std::string> command) {
  const std::scoped_lock lock(TokenCommand::Get().mutex);
  TokenCommand::Get().words = std::move(command);
}

TokenSource& TokenSource::Of(Cloud cloud) {
  static auto* const kGcs = new TokenSource("gcs");
  static auto* const kAzure = new TokenSource("azure");
  return cloud == Cloud::kGcs ? *kGcs : *kAzure;
}

std::unique_lock<std::timed_mutex> TokenSource::Lock() {
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_until(std::chrono::system_clock::now() + kInterruptInterval)) {
    InterruptScope::Check();
  }
  return lock;
}

void TokenSource::Search() {
  constexpr std::time_t kSecondsBetweenSearches = 10;
  if (std::time(nullptr) - searched_at_ < kSecondsBetweenSearches) return;
  AccessToken found = AskForToken(cloud_);
  searched_at_ = std::time(nullptr);
  // A search that fails once must not cost a token that is still good.
  if (!found.text.empty() || token_.expiry <= searched_at_) token_ = std::move(found);
}

AccessToken TokenSource::Current() {
  constexpr std::time_t kMarginSeconds = 120;
  const auto lock = Lock();
  const bool expires = !token_.text.empty() && token_.expiry < std::time(nullptr) + kMarginSeconds;
  if (searched_at_ == 0 || expires) Search();
  return token_;
}

bool TokenSource::Renew(const AccessToken& used) {
  const auto lock = Lock();
  if (token_.text == used.text) Search();
  return token_.text != used.text;
}

}  // namespace tammar::internal
