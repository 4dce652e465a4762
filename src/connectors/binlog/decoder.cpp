#include "connectors/binlog/decoder.h"

#include <algorithm>

#include "connectors/changes/pending.h"
#include "connectors/changes/schema_change.h"

namespace penstock::binlog {
namespace {

using changes::take_last;

Error logged_as_statement(const std::string& what) {
  return Error(ErrorKind::failed, "the binlog has the statement, and not the rows, of " + what)
      .hint(std::string("have every session use binlog_format = ROW, and ") + changes::kCopyAgainHint);
}

}  // namespace

Statement read_logged_statement(const HeldEvents::Held& event, bool mariadb, Charsets& charsets, Inquiries& inquiries) {
  Buffer inflated, converted;
  Query query = Query::read(event.type, event.body, inflated);
  if (std::ranges::any_of(query.text, [](char c) { return static_cast<uint8_t>(c) >= 0x80; })) {
    if (Charset* charset = charsets.find(inquiries.charset_of_collation(query.collation))) {
      charset->append(query.text, converted);
      query.text = converted.view();
    }
  }
  Tokens tokens(query.text, {.mariadb = mariadb, .sql_mode = query.sql_mode, .space = std::string(query.space)});
  return read_statement(tokens);
}

Decoder::Decoder(std::span<const Followed> tables, Layouts layouts, Position start, bool mariadb, Inquiries& inquiries)
    : tables_(tables),
      layouts_(std::move(layouts)),
      saved_layouts_(layouts_.save()),
      mariadb_(mariadb),
      inquiries_(inquiries),
      charsets_(inquiries),
      transactions_(std::move(start), std::bind_front(&Layouts::find_table, &layouts_),
                    [this](const std::string& xid, const FilePosition& commit) {
                      return inquiries_.find_prepared(xid, commit, std::bind_front(&Layouts::find_table, &layouts_));
                    }),
      decoders_(tables.size()) {}

std::optional<LogEvent> Decoder::next(std::span<Batch> batches) {
  if (!closing_.empty()) return take_last(closing_);
  if (!has_ended_) return std::nullopt;
  while (!reading_) {
    if (!truncated_.empty()) return take_last(truncated_);
    const auto event = transactions_.events().next();
    if (!event) return finish();
    replay(*event);
  }
  const size_t table = *reading_;
  try {
    if (!decoders_[table]->append(batches[table])) reading_.reset();
  } catch (Error& error) {
    error.table(tables_[table].table.name.display());
    throw;
  }
  return LogEvent{.kind = LogEvent::Kind::rows, .table = table, .time = transactions_.time()};
}

LogEvent Decoder::finish() {
  closing_.push_back({.kind = LogEvent::Kind::commit, .time = transactions_.time()});
  closing_.insert(closing_.end(), widened_.begin(), widened_.end());
  widened_.clear();
  transactions_.settle();
  if (std::exchange(layouts_changed_, false)) saved_layouts_ = layouts_.save();
  has_ended_ = false;
  return take_last(closing_);
}

void Decoder::replay(const HeldEvents::Held& event) {
  if (is_query(event.type)) return follow(read_logged_statement(event, mariadb_, charsets_, inquiries_));
  const Followed& followed = tables_[event.table];
  std::unique_ptr<RowDecoder>& decoder = decoders_[event.table];
  if (event.type != EventType::table_map) {
    if (!decoder) malformed();
    decoder->start(event.type, event.body);
    reading_ = event.table;
  } else if (const std::string_view columns = TableMap::read(event.body).columns;
             !decoder || !decoder->serves(columns)) {
    const TableLayout* layout = layouts_.find(followed.table.name);
    if (layout == nullptr)
      throw changes::cannot_follow(followed.table.name, "the table's columns at this point in the binlog are unknown");
    decoder = std::make_unique<RowDecoder>(followed, *layout, columns, mariadb_, charsets_, inquiries_);
  }
}

void Decoder::follow(Statement statement) {
  using Kind = Statement::Kind;
  if (statement.kind == Kind::call) throw logged_as_statement("a stored function that changes tables");
  if (statement.kind == Kind::write) return refuse_if_written(statement);
  if (!layouts_.concerns(statement)) return;
  if (statement.charset == "default" || (statement.kind == Kind::create && statement.charset.empty()))
    statement.charset = inquiries_.charset_of_space(statement.tables.front().space);

  std::vector<LogEvent> events;
  layouts_.apply(statement, events);
  for (LogEvent& event : events) {
    event.time = transactions_.time();
    (event.kind == LogEvent::Kind::truncate ? truncated_ : widened_).push_back(event);
  }
  layouts_changed_ = true;
  for (auto& decoder : decoders_) decoder.reset();
}

void Decoder::refuse_if_written(const Statement& statement) {
  for (const TableName& name : statement.tables) {
    if (layouts_.find_table(name.space, name.name)) throw logged_as_statement("a change").table(name.display());
  }
  for (const TableName& name : statement.tables) {
    const std::string code = inquiries_.code_behind(name);
    for (Tokens tokens(code, {.mariadb = mariadb_, .space = name.space}); !tokens.done();) {
      if (!tokens.at_name()) {
        tokens.text();
      } else if (const TableName reached = tokens.table(); layouts_.find_table(reached.space, reached.name)) {
        throw logged_as_statement("a change through " + name.display()).table(reached.display());
      }
    }
  }
}

}  // namespace penstock::binlog
