#include "server/api/server.h"

#include <sys/stat.h>

#include <fmt/format.h>

#include "server/api/demo.h"
#include "server/api/router.h"
#include "server/supervisor.h"

namespace penstock::server {

void serve(const ServerOptions& options, const std::function<void(const std::string&)>& say,
           const std::stop_token& stop) {
  umask(S_IRWXG | S_IRWXO);
  Platform platform(options.home);
  Router router(platform, options.editor);
  std::optional<Supervisor> supervisor;
  // Nothing runs until the port is ours.
  const auto on_bound = [&](int port) {
    supervisor.emplace(platform);
    if (options.with_demo) say(run_demo(platform, stop));
    const std::string& host = options.listening.host;
    const std::string url = fmt::format("{}://{}:{}/", options.listening.certificate.empty() ? "http" : "https",
                                        host.contains(':') ? "[" + host + "]" : host, port);
    const bool has_users = platform.store.value("SELECT 1 FROM users").flag();
    say("Listening on " + url +
        (has_users ? "" : fmt::format("\nCreate the first administrator: {}setup#{}", url, router.guard.setup_token)));
  };
  serve_http(options.listening, on_bound, [&router](const Request& request) { return router.answer(request); }, stop);
}

}  // namespace penstock::server
