// The server's commands.
#include "cli/running.h"
#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"
#include "server/api/server.h"
#include "server/backup.h"
#include "server/worker/worker.h"

namespace penstock::cli {
namespace {

server::Listening listening_of(const Given& given) {
  server::Listening listening;
  if (given.has("--host")) listening.host = given.one("--host");
  if (given.has("--port")) {
    const std::string port = given.one("--port");
    if (!is_digits(port) || port.size() > 5 || to_integer(port) > 65'535) throw mistake("--port takes 0 to 65535");
    listening.port = static_cast<int>(to_integer(port));
  }
  if (given.has("--tls-cert") != given.has("--tls-key")) throw mistake("--tls-cert and --tls-key go together");
  if (given.has("--tls-cert")) {
    listening.certificate = given.one("--tls-cert");
    listening.key = given.one("--tls-key");
  }
  return listening;
}

int serve(const Given& given, Console& console, bool with_demo) {
  const RunOptions engine = engine_options(console);
  const server::ServerOptions options = {.home = engine.home,
                                         .listening = listening_of(given),
                                         .editor = given.has("--editor") ? given.one("--editor") : "",
                                         .with_demo = with_demo};
  const std::string& host = options.listening.host;
  if (!given.has("--tls-cert") && !host.starts_with("127.") && host != "::1" && host != "localhost")
    engine.notice("without --tls-cert, or a proxy that adds TLS, passwords cross the network unencrypted");
  server::serve(options, [](const std::string& line) { Console::print(line + "\n"); }, engine.stop);
  return kDone;
}

std::vector<Argument> server_arguments() {
  return {{"--port", "N", "The port (default: 8420; 0 for any free one)"},
          {"--host", "ADDRESS", "The address to listen on (default: 127.0.0.1)"},
          {"--tls-cert", "FILE", "Serve HTTPS with this PEM certificate chain"},
          {"--tls-key", "FILE", "And this PEM key"},
          {"--editor", "FOLDER", "Serve a build of the editor from a folder, to develop it"}};
}

int backup(const Given& given, Console& console) {
  const std::string folder = given.one("FOLDER");
  for (const std::string& notice : server::back_up(state_folder(), folder)) console.say("notice: " + notice);
  console.say("Backed up to " + folder + ". It holds the key to the stored passwords, so keep it private.");
  return kDone;
}

}  // namespace

Command serve_command() {
  return {.name = "serve",
          .summary = "Serve the editor and the API",
          .arguments = server_arguments(),
          .examples =
              "  penstock serve\n"
              "  penstock serve --host 0.0.0.0 --port 443 --tls-cert chain.pem --tls-key key.pem",
          .run = [](const Given& given, Console& console) { return serve(given, console, false); }};
}

Command demo_command() {
  return {.name = "demo",
          .summary = "Run the bundled example, then serve it, ready to edit",
          .arguments = server_arguments(),
          .examples = "  penstock demo",
          .run = [](const Given& given, Console& console) { return serve(given, console, true); }};
}

Command backup_command() {
  return {.name = "backup",
          .summary = "Copy a server's data, while it runs",
          .arguments = {{"FOLDER", "", "Where to; it can then be a PENSTOCK_HOME", Argument::Count::required}},
          .examples =
              "  penstock backup /backups/monday\n"
              "  PENSTOCK_HOME=/backups/monday penstock serve",
          .run = backup};
}

Command worker_command() {
  return {.name = "worker", .run = [](const Given& /*given*/, Console& console) {
            server::work_for_server(engine_options(console).stop);
            return kDone;
          }};
}

}  // namespace penstock::cli
