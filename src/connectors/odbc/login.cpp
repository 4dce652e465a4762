#include "connectors/odbc/login.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <fmt/format.h>
#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

#include "core/strings.h"
#include "sql/dialect.h"

namespace penstock::odbc {
namespace {

constexpr const char* kModeNames[] = {"disable", "prefer", "require", "verify-ca", "verify-full"};

// It is never freed, as drivers do not like to be unloaded.
SQLHENV environment() {
  static const SQLHENV handle = [] {  // NOLINT(misc-misplaced-const)
    SQLHENV created = nullptr;
    SQLAllocHandle(SQL_HANDLE_ENV, nullptr, &created);
    SQLSetEnvAttr(created, SQL_ATTR_ODBC_VERSION, as_attribute(SQL_OV_ODBC3), 0);
    return created;
  }();
  return handle;
}

Names installed_drivers() {
  Names names;
  std::array<SQLCHAR, 256> name{};
  std::array<SQLCHAR, 4096> attributes{};
  SQLSMALLINT length = 0, other_length = 0;
  for (SQLUSMALLINT direction = SQL_FETCH_FIRST;
       SQL_SUCCEEDED(SQLDrivers(environment(), direction, name.data(), name.size(), &length, attributes.data(),
                                attributes.size(), &other_length));
       direction = SQL_FETCH_NEXT)
    names.emplace_back(reinterpret_cast<const char*>(name.data()));
  return names;
}

std::pair<std::string, const Driver*> choose_driver(const Product& product, const std::string& asked, Names installed) {
  std::ranges::sort(installed, std::greater());  // the latest release first
  const std::string found = installed.empty() ? "none is" : "those are " + join(installed);
  if (!asked.empty()) {
    std::erase_if(installed, [&](const std::string& name) { return !equals_ignoring_case(name, asked); });
    if (installed.empty()) {
      throw Error(ErrorKind::failed, fmt::format("'{}' is not a driver registered in odbcinst.ini: {}", asked, found))
          .hint(std::string(product.install));
    }
  }
  for (const Driver& driver : product.drivers) {
    const auto name =
        std::ranges::find_if(installed, [&](const auto& each) { return lower(each).contains(driver.name); });
    if (name != installed.end()) return {*name, &driver};
  }
  if (!asked.empty()) return {installed.front(), &product.drivers.front()};
  throw Error(ErrorKind::failed, fmt::format("no ODBC driver for {} is among those registered in odbcinst.ini: {}",
                                             find_dialect(product.system)->title, found))
      .hint(std::string(product.install) + "; if it is there under another name, add driver=NAME to the URL");
}

void require_plain(std::string_view what, std::string_view value, std::string_view never) {
  if (value.find_first_of(never) == std::string_view::npos && trim(value) == value && printable(value) == value) return;
  throw Error(ErrorKind::invalid,
              fmt::format("the ODBC driver takes no {} with control characters, spaces at its ends, or any of: {}",
                          what, never));
}

std::string password_for(const Driver& driver, const std::string& password) {
  if (!driver.takes_braces) {
    require_plain("password", password, driver.never_in_password);
    return password;
  }
  if (password.find_first_of(driver.never_in_password) != std::string::npos)
    throw Error(ErrorKind::invalid, fmt::format("the ODBC driver takes no password with {}", driver.never_in_password));
  return "{" + enclose(password, '}').substr(1);
}

std::string tls_keywords(const Driver& driver, const Endpoint& endpoint) {
  const auto mode = static_cast<size_t>(endpoint.ssl_mode);
  const std::optional<std::string_view>& keywords = driver.tls.at(mode);
  if (!keywords) {
    Names modes;
    for (size_t i = 0; i < driver.tls.size(); ++i) {
      if (driver.tls.at(i)) modes.emplace_back(kModeNames[i]);
    }
    throw Error(ErrorKind::invalid, fmt::format("the ODBC driver cannot do sslmode={}", kModeNames[mode]))
        .hint("set sslmode in the URL to one of: " + join(modes));
  }
  const std::string authority = endpoint.option("sslrootcert");
  if (endpoint.options.contains("sslcert") || (!authority.empty() && driver.authority.empty())) {
    throw Error(ErrorKind::invalid, "the ODBC driver takes no such certificate from a URL")
        .hint("put it where the driver's own manual says: the system's trust store, or a wallet");
  }
  require_plain("file name", authority, ";{}");
  return std::string(*keywords) + (authority.empty() ? "" : fill(driver.authority, {{"", authority}}));
}

// By inode, since one socket may have several descriptors.
std::map<ino_t, int> sockets_to(int port) {
  std::map<ino_t, int> sockets;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const auto descriptor = static_cast<int>(to_integer(entry.path().filename().string()));
    sockaddr_in6 peer{};  // its port lies where that of IPv4 does
    socklen_t size = sizeof peer;
    struct stat status{};
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 && peer.sin6_family != AF_UNIX &&
        ntohs(peer.sin6_port) == port && fstat(descriptor, &status) == 0)
      sockets.emplace(status.st_ino, descriptor);
  }
  return sockets;
}

Error login_error(const Product& product, const Endpoint& endpoint, SQLHDBC handle) {
  const Error cause = error_from(product, diagnostics_of(SQL_HANDLE_DBC, handle));
  std::string message = cause.parts().message;
  // Some drivers quote the connection string.
  for (size_t at = 0; !endpoint.password.empty() && (at = message.find(endpoint.password, at)) != std::string::npos;
       at += 3)
    message.replace(at, endpoint.password.size(), "***");
  const std::string words = lower(message);
  const bool is_tls = words.contains("ssl") || words.contains("certificate");
  const bool is_answered = is_tls || words.contains("password") || words.contains("fatal") || is_refusal(cause);
  Error error(is_answered ? ErrorKind::failed : ErrorKind::unreachable,
              fmt::format("cannot connect to {}: {}", endpoint.display(), message));
  if (words.contains("can't open lib")) error.hint(std::string(product.install));
  return error.code(cause.parts().code).hint(is_tls ? kTlsHint : kConnectHint);
}

}  // namespace

std::string connection_string(const Product& product, const Endpoint& endpoint, const Names& installed) {
  const auto [name, driver] = choose_driver(product, endpoint.option("driver"), installed);
  const std::string sid = endpoint.option("sid"), &database = sid.empty() ? endpoint.database : sid;
  require_plain("user", endpoint.user, ";{}");
  require_plain("database", database, std::string(";{}") + std::string(driver->never_in_database));
  if (!driver->keywords.contains("{port}") && endpoint.port != find_dialect(product.system)->default_port)
    throw Error(ErrorKind::invalid, "the ODBC driver finds its port by itself").hint("leave the port out of the URL");
  return fmt::format("Driver={{{}}};UID={};PWD={};{}{}", name, endpoint.user, password_for(*driver, endpoint.password),
                     fill(driver->keywords, {{"host", endpoint.host},
                                             {"port", std::to_string(endpoint.port)},
                                             {"service", sid.empty() ? "SERVICE_NAME" : "SID"},
                                             {"database", database}}),
                     tls_keywords(*driver, endpoint));
}

void Disconnect::operator()(SQLHDBC handle) const {
  SQLEndTran(SQL_HANDLE_DBC, handle, SQL_ROLLBACK);  // some drivers would commit on leaving
  SQLDisconnect(handle);
  SQLFreeHandle(SQL_HANDLE_DBC, handle);
}

// ODBC has no way to ask for the socket, and none to break off a call on a dead link. So logins take turns, and the
// socket is the one that has appeared meanwhile.
Link log_in(const Product& product, const Endpoint& endpoint, std::chrono::milliseconds timeout,
            const std::function<void(int)>& on_socket) {
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  Wide request = to_wide(connection_string(product, endpoint, installed_drivers()));
  SQLHDBC handle = nullptr;
  SQLAllocHandle(SQL_HANDLE_DBC, environment(), &handle);
  Link link(handle);
  const auto seconds =
      std::chrono::ceil<std::chrono::seconds>(std::min<std::chrono::milliseconds>(timeout, kConnectTimeout));
  SQLSetConnectAttrW(handle, SQL_ATTR_LOGIN_TIMEOUT, as_attribute(seconds.count()), 0);
  const std::map<ino_t, int> before = sockets_to(endpoint.port);
  if (!SQL_SUCCEEDED(
          SQLDriverConnectW(handle, nullptr, pointer_to(request), SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT)))
    throw login_error(product, endpoint, handle);
  std::map<ino_t, int> opened = sockets_to(endpoint.port);
  std::erase_if(opened, [&](const auto& socket) { return before.contains(socket.first); });
  on_socket(opened.size() == 1 ? opened.begin()->second : -1);
  return link;
}

}  // namespace penstock::odbc
