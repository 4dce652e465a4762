// What SQL databases send: type names, rows, errors, and GaussDB's whole protocol.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "../unit/random_values.h"
#include "connectors/duckdb/types.h"
#include "connectors/files/parser_errors.h"
#include "connectors/gauss/connection.h"
#include "connectors/gauss/login.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/row_decoder.h"
#include "connectors/mysql/types.h"
#include "connectors/pgoutput/text_values.h"
#include "connectors/postgres/column_encoder.h"
#include "connectors/postgres/connection.h"
#include "connectors/postgres/errors.h"
#include "connectors/postgres/row_decoder.h"
#include "connectors/postgres/types.h"
#include "connectors/streamload/types.h"
#include "core/strings.h"
#include "target.h"

namespace penstock::fuzz {
namespace {

using namespace std::literals;

void read_column_type(Input input) {
  perhaps([&] { mysql::field_from_catalog("c", input.text(), "utf8mb4"); });
  perhaps([&] { streamload::field_from_catalog("c", input.rest(), streamload::kDoris); });
  duckdb::column_type(duckdb::make_field("c", input.text()));
}

void read_error_text(Input input) {
  mysql::server_error(1366, input.text());
  postgres::connect_error({}, input.text());
  postgres::server_error([&](char part) { return part == 'C' ? "22003" : input.text(); });
  files::in_our_terms(Error(ErrorKind::failed, "Invalid Input Error: " + input.text()), 1);
}

// A column's type in the catalog, its type in the result, and the protocol; then a row.
void read_mysql_row(Input input) {
  const Schema fields = {mysql::field_from_catalog("c", input.line(), "")};
  const MYSQL_FIELD wire{.type = static_cast<enum_field_types>(static_cast<uint8_t>(to_integer(input.line())))};
  const size_t protocol = input.choice(3);
  mysql::RowDecoder decoder({&wire, 1}, fields, protocol == 0, protocol == 2 ? std::nullopt : std::optional(1));
  Batch batch;
  batch.reset(fields, {.rows = 1});
  decoder.append(input.rest(), batch);
  decoder.finish(batch, 0);
  require_sound(fields, batch);
}

Names mysql_rows() {
  Names rows = {"tinyint\n1\n0\n\0\0\xFF"s,
                "bigint unsigned\n8\n0\n\0\0ZZZZZZZZ"s,
                "mediumint\n9\n0\n\0\4"s,
                "float\n4\n0\n\0\0AAAA"s,
                "double\n5\n0\n\0\0AAAAAAAA"s,
                "decimal(12,2)\n246\n0\n\0\0\5-1.50"s,
                "date\n10\n0\n\0\0\4\xE8\7\2\x1D"s,
                "timestamp(6)\n7\n0\n\0\0\13\xE8\7\2\x1D\1\2\3\4\5\0\0"s,
                "time(6)\n11\n0\n\0\0\14\1\2\0\0\0\1\2\3\4\5\0\0"s,
                "bit(9)\n16\n0\n\0\0\2\1\1"s,
                "longtext\n252\n0\n\0\0\xFC\2\0é"s,
                "timestamp(3)\n246\n2\n\0161700000000.123"s};
  for (const auto& [type, text] : {std::pair("int\n3", "-12"s),
                                   {"decimal(38,5)\n246", "123456789012345678901.50000"},
                                   {"decimal(65,30)\n246", "0.5"},
                                   {"double\n5", "1e300"},
                                   {"datetime(6)\n12", "2024-02-29 01:02:03.456789"},
                                   {"date\n10", "0000-00-00"},
                                   {"time(1)\n11", "-838:59:59.0"}})
    rows.push_back(type + "\n1\n"s + static_cast<char>(text.size()) + text);
  return rows;
}

Schema take_postgres_type(Input& input) {
  const auto oid = static_cast<uint32_t>(to_integer(input.line()));
  constexpr int kModifiers[] = {-1, 7, (9 << 16 | 2) + 4, (38 << 16 | 38) + 4, (60 << 16 | 3) + 4};
  return {postgres::field_of({.oid = oid, .modifier = kModifiers[input.choice(std::size(kModifiers))]})};
}

std::string copy_row(const Schema& fields, const Batch& batch) {
  postgres::ColumnEncoder encoder(fields[0]);
  Buffer row;
  postgres::append_rows({&encoder, 1}, batch.columns, 0, 1, "\0\1"sv, row);
  return std::string(row.view());
}

Batch decode_copy_row(const Schema& fields, std::string_view row) {
  Batch batch;
  batch.reset(fields, {.rows = 1});
  postgres::RowDecoder decoder(fields);
  decoder.append(std::string(19, '\0'), batch);
  decoder.append(row, batch);
  require_sound(fields, batch);
  return batch;
}

void read_postgres_row(Input input) {
  const Schema fields = take_postgres_type(input);
  const Batch batch = decode_copy_row(fields, input.rest());
  if (batch.rows == 0) return;
  const std::string row = copy_row(fields, batch);
  require(copy_row(fields, surely([&] { return decode_copy_row(fields, row); })) == row, "a row reads back");
}

Names postgres_rows() {
  Names rows;
  RandomValues random(1);
  for (const std::string type :
       {"16\n0\n", "17\n0\n", "20\n0\n", "21\n0\n", "700\n0\n", "701\n0\n", "1042\n1\n", "1082\n0\n", "1083\n0\n",
        "1184\n0\n", "1186\n0\n", "1700\n0\n", "1700\n2\n", "1700\n3\n", "1700\n4\n", "2950\n0\n", "3802\n0\n"}) {
    Input input(type);
    const Schema fields = take_postgres_type(input);
    rows.push_back(type + copy_row(fields, random.batch(fields, 1)));
  }
  return rows;
}

void read_postgres_text(Input input) {
  const Schema fields = take_postgres_type(input);
  Batch batch;
  batch.reset(fields, {.rows = 1});
  if (!pgoutput::text_decoder(fields[0])(input.rest(), fields[0].type, batch.columns[0], batch.rows++))
    throw Error(ErrorKind::data, "malformed");
  require_sound(fields, batch);
}

void read_gauss_login(Input input) {
  constexpr size_t kWithRounds = 84;
  const Endpoint endpoint{.user = "u", .password = "p"};
  gauss::Login login(endpoint);
  // A server may ask for seconds of hashing, which would leave no time for the rest.
  std::string request = input.text();
  if (request.size() == kWithRounds) request.replace(kWithRounds - 4, 3, 3, '\0');
  if (request.starts_with("r=")) {
    const std::string first = *login.answer({"\0\0\0\12SCRAM"sv});
    for (size_t at = 0; (at = request.find(",i=", at + 1)) != std::string::npos;)
      request.insert(std::min(at + 5, request.size()), " ");
    request = "\0\0\0\13"s + first.substr(first.find("r=")) + request.substr(2);
  }
  login.answer({request});
}

// Sends its bytes to the first client, and no more.
class CannedServer {
 public:
  explicit CannedServer(std::string_view bytes) : thread_([bytes] { answer(bytes); }) {}

  static const std::pair<int, int>& socket_and_port() {
    static const std::pair<int, int> kListening = [] {
      const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
      sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
      auto* general = reinterpret_cast<sockaddr*>(&address);
      socklen_t size = sizeof address;
      require(
          bind(listener, general, size) == 0 && listen(listener, 1) == 0 && getsockname(listener, general, &size) == 0,
          "there is a free port");
      const timeval patience{.tv_sec = 5};
      setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
      return std::pair<int, int>(listener, ntohs(address.sin_port));
    }();
    return kListening;
  }

 private:
  static void answer(std::string_view bytes) {
    const int client = accept(socket_and_port().first, nullptr, nullptr);
    if (client < 0) return;
    send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    shutdown(client, SHUT_WR);
    for (std::array<char, 1024> ignored; recv(client, ignored.data(), ignored.size(), 0) > 0;) {
    }
    close(client);
  }

  std::jthread thread_;
};

void read_gauss_messages(Input input) {
  static Watchdog watchdog(5s);
  const CannedServer server(input.rest());
  const Endpoint endpoint{.system = "gaussdb",
                          .host = "127.0.0.1",
                          .port = CannedServer::socket_and_port().second,
                          .ssl_mode = SslMode::disable};
  gauss::Connection connection(endpoint, {.watchdog = watchdog}, gauss::Connection::Role::probe);
  connection.try_query("");
  connection.start_copy("");
  connection.end_copy();
}

Names gauss_sessions() {
  const auto message = [](char type, const std::string& body) {
    return type + gauss::big_endian(static_cast<int32_t>(body.size()) + 4) + body;
  };
  const std::string ready = message('Z', "I"), login = message('R', "\0\0\0\0"s) + message('S', "a\0b\0"s) + ready;
  const std::string copy = message('G', "\0\0\0"s) + message('C', "COPY 7\0"s) + ready;
  const std::string column = "c\0\0\0\0\0\0\0\0\0\0\21\0\0\0\0\0\0\0\0"s;
  return {login + message('T', "\0\2"s + column + column) + message('D', "\0\2\0\0\0\4\\x00\xFF\xFF\xFF\xFF"s) + ready +
              copy,
          login + message('E', "C22003\0Mno\0WCOPY t, line 2, column c: x\0\0"s) + ready + copy};
}

}  // namespace

Targets database_targets() {
  const std::string challenge = "\0\0\0\2"s + std::string(72, 'a') + "\0\0\0\5"s;
  return {
      {"column_type",
       read_column_type,
       {"decimal(10,2) unsigned", "enum('a''b','c\\\\')", "float(7,3)", "bit(9)", "datetime(6)", "vector(3)",
        "array<decimalv3(38, 9)>", "STRUCT(\"a b\" DECIMAL(4,1), c MAP(VARCHAR, FLOAT[3]))[]", "ENUM('x', 'y')"}},
      {"error_text",
       read_error_text,
       {"Incorrect value: 'x' for column `d`.`t`.`c` at row 7", "FATAL:  28P01: password\nLOCATION: x",
        "COPY t, line 7, column c: x", "CSV Error on Line: 3\nExpected Number of Columns: 2 Found: 3",
        "Malformed JSON in file \"f\", at byte 8 in line 4: unexpected end of data."}},
      {"mysql_row", read_mysql_row, mysql_rows()},
      {"postgres_row", read_postgres_row, postgres_rows()},
      {"postgres_text",
       read_postgres_text,
       {"16\n0\nt", "17\n0\n\\x00", "790\n0\n-$1,000.50", "1042\n1\né  ", "1082\n0\n0001-01-01 BC", "1700\n2\nNaN",
        "1184\n0\n2024-01-02 03:04:00+05", "1186\n0\n1 mon -1 days +02:00:00", "700\n0\n1e-5"}},
      {"gauss_login",
       read_gauss_login,
       {"\0\0\0\12"s + challenge, "\0\0\0\15"s + challenge, "\0\0\0\5salt"s, "r=x,s=c2FsdA==,i=16"}},
      {"gauss_messages", read_gauss_messages, gauss_sessions(), true},
  };
}

}  // namespace penstock::fuzz
