// A libFuzzer target for the decoders of change logs: see scripts/fuzz. Any input may be refused with an Error;
// whatever is decoded must be well-formed batches.
//
// An input is one byte that picks the decoder, and then messages, each after its size in two bytes. The first message
// describes the followed table: a CREATE TABLE, or the OID and modifier of each column. A binlog's events have only
// their type for a header, since the fuzzer would waste its time on sizes and checksums.
#include <cstdlib>
#include <ranges>

#include "../unit/change_log_support.h"
#include "connectors/binlog/decoder.h"
#include "core/strings.h"

namespace penstock {
namespace {

using changes::Cursor;

enum Format : uint8_t { mysql_binlog, mariadb_binlog, pgoutput_keys, pgoutput_whole_rows, binlog_position, formats };

void require(bool condition) {
  if (!condition) std::abort();
}

std::string_view take_message(Cursor& in) { return in.take(in.little(2)); }

void check_and_clear(const Schema& fields, Batch& batch, bool checks_text) {
  require(batch.changes.size() == batch.rows);
  for (size_t row = 0; row < batch.rows; ++row) {
    if (batch.changes[row] == Change::before_update) require(batch.changes.at(row + 1) == Change::after_update);
    for (size_t i = 0; i < fields.size(); ++i) {
      const Column& column = batch.columns[i];
      if (column.layout() != Layout::bytes || column.is_null(row)) continue;
      require(column.get<size_t>(row) <= column.get<size_t>(row + 1) &&
              column.get<size_t>(row + 1) <= column.heap_size());
      if (checks_text && fields[i].type.kind == Kind::text) require(is_utf8(column.bytes(row)));
    }
  }
  batch.reset(fields, {});
}

void read_binlog(Cursor in, bool is_mariadb) {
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

void read_pgoutput(Cursor in, bool has_old_rows) {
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

void read_position(std::string_view text) {
  const binlog::Position position = binlog::Position::parse(text);
  if (position.gtids) require(binlog::GtidSet::parse(position.gtids->text())->encoded() == position.gtids->encoded());
  require(position.has_reached(position));
}

}  // namespace
}  // namespace penstock

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace penstock;
  try {
    Cursor in({data, size});
    const int format = in.byte() % formats;
    if (format == mysql_binlog || format == mariadb_binlog) {
      read_binlog(in, format == mariadb_binlog);
    } else if (format == binlog_position) {
      read_position(in.rest());
    } else {
      read_pgoutput(in, format == pgoutput_whole_rows);
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
