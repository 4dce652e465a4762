#include <errmsg.h>
#include <mysqld_error.h>

#include "connectors/mysql/connection.h"
#include "core/strings.h"

namespace penstock::mysql {
namespace {

constexpr unsigned kInvalidJson = 3140, kJsonTooDeep = 3157, kCheckViolated = 3819, kCannotConvert = 3988,
                   kMariadbCheckFailed = 4025, kIdleTooLong = 4031, kMariadbKilled = 1927;

ErrorKind kind_of(unsigned code) {
  switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_SERVER_SHUTDOWN:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_QUERY_INTERRUPTED:
    case ER_TABLE_DEF_CHANGED:
    case ER_XAER_DUPID:
    case kIdleTooLong:
    case kMariadbKilled:
      return ErrorKind::transient;
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_XA_RBDEADLOCK:
      return ErrorKind::contention;
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
      return ErrorKind::denied;
    case ER_DUP_ENTRY:
    case ER_BAD_NULL_ERROR:
    case ER_WARN_NULL_TO_NOTNULL:
    case ER_WARN_DATA_OUT_OF_RANGE:
    case WARN_DATA_TRUNCATED:
    case ER_TRUNCATED_WRONG_VALUE:
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_DATA_TOO_LONG:
    case ER_NO_REFERENCED_ROW_2:
    case ER_CANT_CREATE_GEOMETRY_OBJECT:
    case ER_NO_PARTITION_FOR_GIVEN_VALUE:
    case kInvalidJson:
    case kJsonTooDeep:
    case kCheckViolated:
    case kCannotConvert:
    case kMariadbCheckFailed:
      return ErrorKind::data;
    default:
      return ErrorKind::failed;
  }
}

}  // namespace

Error server_error(unsigned code, const std::string& message) {
  Error error(kind_of(code), message);
  error.code(std::to_string(code));
  if (error.kind() == ErrorKind::denied) error.hint("grant the account that privilege");
  if (code == ER_ACCESS_DENIED_ERROR) error.hint("check the user and password");
  if (code == ER_DUP_ENTRY) error.hint(kDuplicateKeyHint);
  if (const size_t at = message.rfind(" at row "); at != std::string::npos && error.kind() == ErrorKind::data) {
    const int64_t row = to_integer(std::string_view(message).substr(at + 8));
    if (row > 0) error.row(row - 1);
    // The message ends "column 'c' at row 1", or in MariaDB "column `db`.`t`.`c` at row 1".
    const char quote = at >= 2 ? message[at - 1] : ' ';
    if (quote == '\'' || quote == '`') {
      const size_t start = message.rfind(quote, at - 2) + 1;
      error.column(message.substr(start, at - 1 - start));
    }
  }
  return error;
}

}  // namespace penstock::mysql
