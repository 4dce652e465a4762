#include "server/child.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <semaphore>
#include <system_error>

#include "core/c_strings.h"
#include "core/types.h"

namespace penstock::server {
namespace {

using namespace std::chrono_literals;

constexpr int kMaxBriefWorkers = 16;
constexpr size_t kLongestMessage = size_t{32} << 20;

// Client libraries find passwords and keys in the environment and the home folder, and those are not a user's to use.
Names worker_environment(const Folders& folders) {
  Names variables = {"HOME=" + (folders.root / "no-home").string()};
  for (const char* name :
       {"TZ", "TMPDIR", "LANG", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "http_proxy", "https_proxy",
        "HTTPS_PROXY", "no_proxy", "NO_PROXY", "ODBCSYSINI", "ODBCINSTINI", "ORACLE_HOME", "TNS_ADMIN"}) {
    if (const char* value = std::getenv(name)) variables.push_back(std::string(name) + "=" + value);
  }
  return variables;
}

// In a session of its own, so that Ctrl-C reaches only the server, which then stops its workers in order.
int spawn(pid_t& process, int socket, const Folders& folders) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, socket, stream);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  Names arguments = {"penstock", "worker"}, environment = worker_environment(folders);
  const int problem = posix_spawn(&process, "/proc/self/exe", &actions, &attributes, pointers_to(arguments).data(),
                                  pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return problem;
}

// What is no message, such as the last words of a crash, becomes a line of the log.
Json message_in(const std::string& line) {
  try {
    if (line.starts_with('{')) return Json::parse(line);
  } catch (const Error& error) {
    return {{"log", error.what()}};
  }
  return {{"log", line}};
}

}  // namespace

Child::Child(const Folders& folders, const Json& request) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  socket_ = ends[0];
  const int problem = spawn(process_, ends[1], folders);
  close(ends[1]);
  if (problem != 0) {
    close(socket_);
    throw std::system_error(problem, std::generic_category(), "cannot start a worker");
  }
  const timeval patience = {.tv_sec = 30};
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  const std::string line = request.dump() + "\n";
  if (send(socket_, line.data(), line.size(), MSG_NOSIGNAL) != std::ssize(line)) kill(process_, SIGKILL);
}

Child::~Child() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
  close(socket_);
}

Json Child::receive(Deadline deadline) {
  size_t end = received_.find('\n');
  while (end == std::string::npos) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left <= 0ms) throw refusal(422, "the data source took too long to answer");
    pollfd readable = {.fd = socket_, .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>(std::min<std::chrono::milliseconds>(left, 1h).count())) <= 0) continue;
    std::array<char, 65'536> block;
    const ssize_t count = read(socket_, block.data(), block.size());
    if (count <= 0) return {};
    received_.append(block.data(), count);
    end = received_.find('\n', received_.size() - count);
    if (received_.size() > kLongestMessage) return {{"error", refusal(413, "the worker's answer is too large").error}};
  }
  const std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return message_in(line);
}

void Child::stop() const { shutdown(socket_, SHUT_WR); }

Json ask_worker(const Folders& folders, const Json& request, std::chrono::seconds limit) {
  static std::counting_semaphore<> places(kMaxBriefWorkers);
  if (!places.try_acquire_for(10s)) throw refusal(429, "too many previews and look-ups are running; try again");
  const std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)> place(
      &places, [](std::counting_semaphore<>* all) { all->release(); });

  const auto deadline = std::chrono::steady_clock::now() + limit;
  Child child(folders, request);
  Json notices = Json::array();
  for (Json message = child.receive(deadline); !message.is_null(); message = child.receive(deadline)) {
    if (message.has("error")) throw Refusal(422, message["error"]);
    if (message.has("log")) notices.push(message["log"]);
    if (message.has("result")) return message.take("result").set("notices", notices);
  }
  throw refusal(422, "the worker ended without an answer").with("hint", notices.empty() ? "" : notices.items().back());
}

}  // namespace penstock::server
