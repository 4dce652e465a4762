// The decoders of change logs, and the positions and layouts that a stream stores.
//
// A log is messages, each after its size in two bytes. The first describes the followed table: a CREATE TABLE, or the
// OID and modifier of each column. A binlog's events have only their type for a header, since the fuzzer would waste
// its time on sizes and checksums. record_logs.py writes the seeds.
#include <ranges>

#include "../unit/change_log_support.h"
#include "connectors/binlog/decoder.h"
#include "connectors/pgoutput/lsn.h"
#include "connectors/pgoutput/table_state.h"
#include "core/strings.h"
#include "target.h"

namespace penstock::fuzz {
namespace {

using changes::Cursor;

std::string_view take_message(Cursor& in) { return in.take(in.little(2)); }

void check_and_clear(const Schema& fields, Batch& batch, bool checks_text) {
  require(batch.changes.size() == batch.rows, "each row is a change");
  require_sound(fields, batch);
  for (size_t row = 0; row < batch.rows; ++row) {
    if (batch.changes[row] == Change::before_update)
      require(batch.changes.at(row + 1) == Change::after_update, "an update has both halves");
    for (size_t i = 0; i < fields.size() && checks_text; ++i) {
      const Column& column = batch.columns[i];
      require(fields[i].type.kind != Kind::text || column.is_null(row) || is_utf8(column.bytes(row)), "text is UTF-8");
    }
  }
  batch.reset(fields, {});
}

void read_binlog(Input input) {
  const bool is_mariadb = input.choice(2) == 1;
  Cursor in(input.rest());
  binlog::Tokens tokens(take_message(in), {.mariadb = is_mariadb});
  const auto layout = binlog::TableLayout{.charset = "utf8mb4"}.after(binlog::read_statement(tokens));
  if (!layout) return;
  Followed followed{.table = {.name = {"fuzz", "t"}, .key = layout->key}};
  for (const binlog::ColumnLayout& column : layout->columns) followed.fields.push_back(binlog::field_of(column));
  binlog::Layouts layouts({&followed, 1}, false);
  layouts.set(followed.table.name, *layout);
  NoMysqlServer server;
  binlog::Decoder decoder({&followed, 1}, layouts, {.gtids = binlog::GtidSet()}, is_mariadb, server);
  Batch batch;
  batch.reset(followed.fields, {});
  while (!in.done()) {
    Cursor message(take_message(in));
    std::string event(4, '\0');
    binlog::append_little(event, message.byte(), 5);
    binlog::append_little(event, binlog::Event::kHeaderSize + message.rest().size(), 4);
    event.append(6, '\0').append(message.rest());
    // A copy of exactly its size, so that the sanitizer sees a read past its end.
    const std::vector<char> exact(event.begin(), event.end());
    decoder.take({exact.data(), exact.size()});
    while (decoder.next({&batch, 1})) check_and_clear(followed.fields, batch, true);
  }
  layouts.load(decoder.saved_layouts());
  std::ignore = decoder.position().text();
}

void read_pgoutput(Input input) {
  const bool has_old_rows = input.choice(2) == 1;
  Cursor in(input.rest());
  Followed followed{.table = {.key = {"c0"}}};
  for (Cursor types(take_message(in)); !types.done();) {
    const auto oid = static_cast<uint32_t>(types.big(4));
    followed.fields.push_back(postgres::field_of({.oid = oid, .modifier = static_cast<int>(types.big(4))}));
    followed.fields.back().name = "c" + std::to_string(followed.fields.size() - 1);
  }
  NoPostgresServer server(has_old_rows);
  pgoutput::Decoder decoder({&followed, 1}, 0, server);
  Batch batch;
  batch.reset(followed.fields, {});
  while (!in.done()) {
    const auto exact = std::ranges::to<std::vector>(take_message(in));
    decoder.take({exact.data(), exact.size()}, {&batch, 1});
    while (decoder.take_truncation()) {
    }
    check_and_clear(followed.fields, batch, false);  // the server has checked it
  }
}

void read_binlog_statements(Input input) {
  const Followed followed{.table = {.name = {"s", "t"}}};
  binlog::Layouts layouts({&followed, 1}, false);
  layouts.set(followed.table.name, {.charset = "utf8mb4"});
  const bool is_mariadb = input.choice(2) == 1;
  std::vector<LogEvent> events;
  std::vector<binlog::Statement> statements;
  for (binlog::Tokens tokens(input.rest(), {.mariadb = is_mariadb, .space = "s"}); !tokens.done();)
    layouts.apply(statements.emplace_back(binlog::read_statement(tokens)), events);
  layouts.load(layouts.save());  // may refuse what came of a statement that no server would have logged
  layouts.undo(followed.table.name, statements);
}

void read_position(Input input) {
  if (input.rest().contains('/')) {
    const pgoutput::Lsn lsn = pgoutput::parse_lsn(input.rest());
    return require(pgoutput::parse_lsn(pgoutput::lsn_text(lsn)) == lsn, "an LSN reads back");
  }
  const binlog::Position position = binlog::Position::parse(input.rest());
  require(
      !position.gtids || binlog::GtidSet::parse(position.gtids->text()).value().encoded() == position.gtids->encoded(),
      "a GTID set reads back");
  require(position.has_reached(position), "a position has reached itself");
}

void read_pgoutput_context(Input input) {
  const std::string text = pgoutput::Context::parse(input.rest()).text();
  require(surely([&] { return pgoutput::Context::parse(text); }).text() == text, "a context reads back");
}

}  // namespace

Targets change_log_targets() {
  return {
      {"binlog", read_binlog, seed_files(".binlog")},
      {"binlog_statement",
       read_binlog_statements,
       {"0\nALTER TABLE t ADD (n DECIMAL(9,2) DEFAULT 1, m ENUM('a') COLLATE latin1_bin), ADD k INT FIRST;"
        "CREATE TABLE _t_gho LIKE t; ALTER TABLE `_t_gho` CHANGE m o CHAR(3) AFTER k /*!80000 , DROP n */;"
        "RENAME TABLE t TO old, _t_gho TO s.t; DROP TABLE old; TRUNCATE t",
        "1\nCREATE TABLE u (a INT, FOREIGN KEY (a) REFERENCES t (k) ON DELETE CASCADE); UPDATE u SET a = 1"}},
      {"pgoutput", read_pgoutput, seed_files(".pgoutput")},
      {"pgoutput_context", read_pgoutput_context, {"1 7\n73 74 1 2 1 1,2 3,4 5,6 7\n61 1 23 -1 8 9,10"}},
      {"log_position",
       read_position,
       {"binlog.000001:4", "0-1-7,1-2-3", "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5:7:tag:1", "16/B374D848"}},
  };
}

}  // namespace penstock::fuzz
