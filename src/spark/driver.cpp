#include "spark/driver.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>
#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "core/c_strings.h"
#include "core/durable_file.h"
#include "core/strings.h"
#include "pipeline/mistakes.h"
#include "pipeline/units.h"

namespace penstock::spark {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using nlohmann::json;
using Clock = std::chrono::steady_clock;

constexpr std::string_view kScript =
#include "driver_script.inc"
    ;
constexpr auto kTick = 20ms;
constexpr auto kLongestStart = 30min;  // YARN holds an application back while its queue is full
constexpr auto kLongestStop = 20s;

std::string line_of(const json& message) { return message.dump(-1, ' ', true, json::error_handler_t::replace); }

// By their place in the archive. A program that is not installed finds its libraries where it was built.
json package_files(const Pipeline& pipeline) {
  const fs::path program = fs::read_symlink("/proc/self/exe"), root = program.parent_path().parent_path();
  const bool only_copies = std::ranges::all_of(pipeline.steps, [](const Step& step) {
    return step.from.empty() || std::holds_alternative<OutputStep>(step.options);
  });
  json files = {{"bin/penstock", program}};
  std::error_code absent;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(root / "lib/penstock", absent)) {
    // DuckDB is over a third of the package, and a task needs it only for steps.
    if (file.is_regular_file() && !(only_copies && file.path().stem() == "libduckdb"))
      files[file.path().lexically_relative(root).string()] = file.path();
  }
  return files;
}

// What Spark itself hides in its UI.
bool is_secret(const std::string& setting) {
  return std::ranges::any_of(std::array{"secret", "password", "token", "access.key", "accesskey"},
                             [name = lower(setting)](const char* word) { return name.contains(word); });
}

Names submit_command(const SparkOptions& spark, const std::string& name, const fs::path& script) {
  const char* home = std::getenv("SPARK_HOME");
  Names command = {home != nullptr && *home != '\0' ? (fs::path(home) / "bin/spark-submit").string() : "spark-submit",
                   "--master", spark.master, "--deploy-mode", "client"};
  if (!std::ranges::contains(spark.settings, "spark.app.name", &NamedTexts::value_type::first))
    command.append_range(Names{"--name", "penstock " + name});
  // Some must be known before the JVM starts. The driver gets them all.
  for (const auto& [setting, value] : spark.settings) {
    if (!is_secret(setting)) command.append_range(Names{"--conf", fmt::format("{}={}", setting, value)});
  }
  command.push_back(script);
  return command;
}

// See QUICK_START in driver.py.
Names submit_environment() {
  Names variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  if (std::getenv("SPARK_SUBMIT_OPTS") == nullptr) variables.emplace_back("SPARK_SUBMIT_OPTS=-XX:TieredStopAtLevel=1");
  return variables;
}

// The first line that tells of an error, or else the last.
std::string last_words(const fs::path& log) {
  std::string last;
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!trim(line).empty()) last = line;
    if (line.contains("Exception: ") || line.contains("Error: ")) break;
  }
  return printable(first_characters(last, 500));
}

}  // namespace

Driver::Driver(const SparkOptions& spark, const Pipeline& pipeline, fs::path log)
    : log_(std::move(log)), listener_(Socket::listen_in(folder_.path(), "socket")) {
  const std::string greeting = line_of({{"settings", spark.settings}, {"package", package_files(pipeline)}});
  replace_durably(folder_.path() / "penstock_driver.py", kScript);
  make_private_folder(log_.parent_path());
  spawn(spark, pipeline.name);
  greeter_ = std::jthread([this, greeting](const std::stop_token& stop) { greet(stop, greeting); });
}

Driver::~Driver() {
  greeter_ = {};
  if (link_) {
    link_.hang_up();
  } else if (!has_exited()) {
    kill(process_, SIGTERM);
  }
  for (const auto deadline = Clock::now() + kLongestStop; !has_exited(); std::this_thread::sleep_for(kTick)) {
    if (Clock::now() > deadline) kill(process_, SIGKILL);
  }
}

void Driver::spawn(const SparkOptions& spark, const std::string& name) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;  // this process blocks some, and ignores SIGPIPE
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  Names command = submit_command(spark, name, folder_.path() / "penstock_driver.py"),
        environment = submit_environment();
  const int problem = posix_spawnp(&process_, command.front().c_str(), &actions, &attributes,
                                   pointers_to(command).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (problem == 0) return;
  throw Error(ErrorKind::failed,
              fmt::format("cannot run {}: {}", command.front(), std::generic_category().message(problem)))
      .hint("set SPARK_HOME to your Spark's folder, or put spark-submit on the PATH");
}

// On a thread of its own, so that Spark starts while the run plans and reads.
void Driver::greet(const std::stop_token& stop, const std::string& message) {
  while (!link_ && !stop.stop_requested()) link_ = listener_.accept(kTick);
  if (!link_) return;
  link_.set_timeout(kLongestStop);
  send(message);
  is_linked_ = true;
}

bool Driver::has_exited() {
  if (process_ != 0 && waitpid(process_, nullptr, WNOHANG) != 0) process_ = 0;
  return process_ == 0;
}

Error Driver::ended() const {
  return Error(ErrorKind::failed, "Spark's driver has ended: " + last_words(log_)).hint(log_hint());
}

// A failure shows when the driver has exited.
void Driver::send(const std::string& line) const {
  ::send(link_.descriptor(), (line + "\n").data(), line.size() + 1, MSG_NOSIGNAL);
}

json Driver::receive(std::chrono::milliseconds within) {
  while (!received_.contains('\n')) {
    if (has_exited()) throw ended();
    if (is_linked_ && !link_.is_readable(within)) return {};
    std::array<char, 4096> block;
    const ssize_t count = is_linked_ ? read(link_.descriptor(), block.data(), block.size()) : 0;
    if (count <= 0) {  // not yet started, or about to exit with its reason in the log
      std::this_thread::sleep_for(within);
      return {};
    }
    received_.append(block.data(), count);
  }
  const size_t end = received_.find('\n');
  json message = json::parse(received_.substr(0, end));
  received_.erase(0, end + 1);
  return message;
}

Driver::Application Driver::await_start(Watchdog& watchdog) {
  json message;
  for (const auto deadline = Clock::now() + kLongestStart; message.is_null(); message = receive(kTick)) {
    watchdog.throw_if_interrupted();
    if (Clock::now() > deadline)
      throw Error(ErrorKind::failed, "Spark has not started the application in 30 minutes").hint(log_hint());
  }
  const auto text = [&](const char* name) { return message.at(name).get<std::string>(); };
  const auto host = [&](const char* name) {
    const std::string spelling = text(name);
    return spelling.starts_with('[') ? spelling.substr(1, spelling.size() - 2) : spelling;
  };
  const int64_t port = to_integer(text("port"));
  if (port < 0 || port > UINT16_MAX || std::to_string(port) != text("port"))
    throw mistake("spark.penstock.port takes a number from 0 to 65535");
  const auto patience = kMilliseconds.parse(text("patience"));
  if (!patience) throw mistake("spark.penstock.patience takes a time, such as 30min");
  return {.id = text("application"),
          .ui = text("ui"),
          .host = host("host"),
          .bind_address = host("bind"),
          .port = static_cast<int>(port),
          .patience = std::chrono::milliseconds(*patience)};
}

void Driver::submit(size_t job, size_t tasks, const std::string& title, const std::string& ticket) {
  send(line_of({{"job", job}, {"tasks", tasks}, {"title", title}, {"ticket", ticket}}));
}

std::optional<std::string> Driver::failure_of(size_t job) {
  const json message = receive(0ms);
  if (message.is_null() || message.at("job") != job) return std::nullopt;
  return message.at("failure").get<std::string>();
}

void Driver::end_job(bool is_done) { send(is_done ? "done" : "cancel"); }

}  // namespace penstock::spark
