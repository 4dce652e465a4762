// A stand-in for a vendor's ODBC driver. It is psqlODBC, but for the functions below, which first show the connection
// string, each statement and each row of parameters to the test, and go on with what the test answers.
#include <dlfcn.h>
#include <sqlext.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(dlopen("psqlodbcw.so", RTLD_NOW), #function))

namespace {

struct Marker {
  SQLSMALLINT c_type;
  const char* slots;
  SQLLEN width;
  const SQLLEN* lengths;
};

struct Prepared {
  std::string sql;
  std::map<SQLUSMALLINT, Marker> markers;
};

std::mutex turn;
std::map<SQLHSTMT, Prepared> statements;

template <typename Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string bytes_of(const SQLWCHAR* text, SQLINTEGER length) {
  const size_t units = length == SQL_NTS ? std::u16string_view(reinterpret_cast<const char16_t*>(text)).size() : length;
  return {reinterpret_cast<const char*>(text), 2 * units};
}

std::u16string ask(char kind, const std::string& question) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const char* folder = std::getenv("ODBCSYSINI");
  (std::string(folder != nullptr ? folder : "") + "/vendor").copy(address.sun_path, sizeof address.sun_path - 1);
  const int test = socket(AF_UNIX, SOCK_STREAM, 0);
  const std::string message = kind + question;
  if (connect(test, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      send(test, message.data(), message.size(), 0) != std::ssize(message))
    std::abort();
  shutdown(test, SHUT_WR);
  std::string answer;
  char part[4096];
  for (ssize_t size = 0; (size = read(test, part, sizeof part)) > 0;) answer.append(part, size);
  close(test);
  return {reinterpret_cast<const char16_t*>(answer.data()), answer.size() / 2};
}

SQLWCHAR* pointer_to(std::u16string& text) { return reinterpret_cast<SQLWCHAR*>(text.data()); }

}  // namespace

extern "C" {

SQLRETURN SQLDriverConnectW(SQLHDBC link, SQLHWND window, SQLWCHAR* request, SQLSMALLINT length, SQLWCHAR* out,
                            SQLSMALLINT room, SQLSMALLINT* out_length, SQLUSMALLINT prompt) {
  std::u16string answer = ask('C', bytes_of(request, length));
  return REAL(SQLDriverConnectW)(link, window, pointer_to(answer), SQL_NTS, out, room, out_length, prompt);
}

SQLRETURN SQLExecDirectW(SQLHSTMT statement, SQLWCHAR* sql, SQLINTEGER length) {
  std::u16string answer = ask('X', bytes_of(sql, length));
  return REAL(SQLExecDirectW)(statement, pointer_to(answer), SQL_NTS);
}

SQLRETURN SQLPrepareW(SQLHSTMT statement, SQLWCHAR* sql, SQLINTEGER length) {
  std::u16string answer = ask('P', bytes_of(sql, length));
  {
    const std::scoped_lock lock(turn);
    statements[statement] = {.sql = bytes_of(sql, length)};
  }
  return REAL(SQLPrepareW)(statement, pointer_to(answer), SQL_NTS);
}

SQLRETURN SQLBindParameter(SQLHSTMT statement, SQLUSMALLINT number, SQLSMALLINT direction, SQLSMALLINT c_type,
                           SQLSMALLINT type, SQLULEN size, SQLSMALLINT digits, SQLPOINTER slots, SQLLEN width,
                           SQLLEN* lengths) {
  {
    const std::scoped_lock lock(turn);
    statements[statement].markers[number] = {c_type, static_cast<const char*>(slots), width, lengths};
  }
  return REAL(SQLBindParameter)(statement, number, direction, c_type, type, size, digits, slots, width, lengths);
}

SQLRETURN SQLExecute(SQLHSTMT statement) {
  SQLULEN rows = 1;
  REAL(SQLGetStmtAttrW)(statement, SQL_ATTR_PARAMSET_SIZE, &rows, 0, nullptr);
  std::string message;
  {
    const std::scoped_lock lock(turn);
    const Prepared& prepared = statements[statement];
    message =
        bytes_of<int64_t>(std::ssize(prepared.markers)) + bytes_of<int64_t>(std::ssize(prepared.sql)) + prepared.sql;
    for (SQLULEN row = 0; row < rows; ++row) {
      for (const auto& [number, marker] : prepared.markers) {
        message += bytes_of<int64_t>(marker.c_type) + bytes_of<int64_t>(marker.lengths[row]);
        if (marker.lengths[row] > 0) message.append(marker.slots + row * marker.width, marker.lengths[row]);
      }
    }
  }
  ask('E', message);
  return REAL(SQLExecute)(statement);
}
}
