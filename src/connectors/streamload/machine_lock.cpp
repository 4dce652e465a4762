#include "connectors/streamload/machine_lock.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/strings.h"

namespace penstock::streamload {

// An abstract socket name, on which nothing listens.
MachineLock::MachineLock(const std::string& name) : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  ("penstock " + digest(name)).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  held_ = bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno != EADDRINUSE;
}

MachineLock::~MachineLock() { close(socket_); }

}  // namespace penstock::streamload
