#include <fmt/format.h>
#include <algorithm>

#include "connectors/binlog/connector.h"
#include "connectors/binlog/decoder.h"
#include "connectors/binlog/dump.h"
#include "connectors/binlog/server_inquiries.h"
#include "connectors/binlog/server_state.h"
#include "connectors/changes/schema_change.h"
#include "connectors/mysql/catalog.h"
#include "connectors/mysql/connector.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

using changes::Clock;

// LogMark::context: a line that says whose binlog it is, and then the layouts.
struct Context {
  static constexpr std::string_view kVersion = "1";

  std::string server;
  FileIdentity file;
  std::string_view layouts;

  [[nodiscard]] std::string text() const {
    return fmt::format("{} {} {} {}\n{}", kVersion, server, file.created, to_hex(file.name), layouts);
  }

  static Context parse(std::string_view text) {
    if (text.empty()) return {};
    const std::string_view line = text.substr(0, text.find('\n'));
    const auto words = split(line, ' ');
    if (words.size() != 4 || words[0] != kVersion) throw changes::unreadable_mark();
    return {std::string(words[1]),
            {from_hex(words[3]).value_or(""), static_cast<uint32_t>(to_integer(words[2]))},
            text.substr(line.size())};
  }
};

Error other_log(const std::string& why) {
  return Error(ErrorKind::failed, "this is not the binlog that the stream was reading: " + why)
      .hint(std::string("connect to the same server as before, or ") + changes::kCopyAgainHint);
}

class Binlog : public ChangeLog {
 public:
  Binlog(const Endpoint& endpoint, const SessionContext& context, const std::string& stream)
      : endpoint_(endpoint),
        context_(context),
        name_("penstock_" + stream),
        connection_(endpoint, context, mysql::Connection::Role::reader),
        inquiries_(connection_, endpoint_, context),
        server_(server_identity(connection_)) {
    // Other modes change what SHOW CREATE TABLE prints, and a snapshot needs this level.
    connection_.query("SET SESSION sql_mode = '', sql_quote_show_create = 1");
    connection_.query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  }

  std::vector<Error> check(std::span<const Followed> tables) override {
    return find_obstacles(connection_, endpoint_, context_, tables);
  }

  bool has_old_rows(const Table& /*table*/) override { return true; }

  LogMark prepare(std::span<const Followed> tables) override {
    lock();
    Layouts layouts(tables, connection_.server().names_ignore_case);
    const Position end = read_present(tables, layouts);
    const Position start_of_file{.place = {end.place.file, 4}};
    Dump dump(endpoint_, context_, start_of_file, 0);
    Transactions opening(start_of_file, {});
    while (opening.file().name.empty()) opening.take(wait_for_event(dump));
    return {end.text(), Context{server_, opening.file(), layouts.save()}.text()};
  }

  std::string end_position() override {
    const Position end = log_end(connection_);
    return end.place.text() + (end.gtids ? "\n" + end.text() : "");
  }

  void start(std::span<const Followed> tables, const LogMark& from) override {
    dump_.reset();
    const Position position = Position::parse(from.position);
    const Context saved = Context::parse(from.context);
    require_same_history(position, saved);
    Layouts layouts(tables, connection_.server().names_ignore_case);
    layouts.load(saved.layouts);
    find_earlier_layouts(tables, position, layouts);

    // Real replicas tend to have low numbers.
    dump_.emplace(endpoint_, context_, position, static_cast<uint32_t>(hash_bytes(name_)) | 1U << 31);
    decoder_.emplace(tables, std::move(layouts), position, connection_.server().mariadb, inquiries_);
    while (decoder_->file().name.empty()) {
      decoder_->take(wait_for_event(*dump_));
      decoder_->next({});
    }
    const FileIdentity& file = decoder_->file();
    if (saved.server == server_ && saved.file.name == file.name && saved.file.created != file.created)
      throw other_log(file.name + " has been written anew");
  }

  LogEvent next(std::span<Batch> batches, std::chrono::milliseconds wait) override {
    std::optional<Clock::time_point> deadline;
    while (true) {
      if (const auto event = decoder_->next(batches)) return *event;
      if (const auto event = dump_->next()) {
        decoder_->take(*event);
        continue;
      }
      const auto now = Clock::now();
      if (deadline && now >= *deadline) return {};
      if (!deadline) deadline = now + wait;
      if (!dump_->receive(*deadline)) return {};
    }
  }

  [[nodiscard]] LogMark mark() const override {
    return {decoder_->position().text(), Context{server_, decoder_->file(), decoder_->saved_layouts()}.text()};
  }

  [[nodiscard]] bool has_reached(const std::string& position) const override {
    auto goal = goals_.find(position);
    if (goal == goals_.end()) {
      const size_t line_end = position.find('\n');
      goal = goals_.emplace(position, Position::parse(std::string_view(position).substr(0, line_end))).first;
      if (line_end != std::string::npos) goal->second.gtids = Position::parse(position.substr(line_end)).gtids;
    }
    return decoder_->position().has_reached(goal->second);
  }

  // The server keeps its binlog for a set time, whoever reads it, and waits for a reader for as long as it was told to.
  void acknowledge(const std::string& /*position*/) override {}
  void keep_alive() override {}
  void drop() override { lock(); }

 private:
  void lock() {
    const std::string name = connection_.syntax().text(name_);
    if (connection_.value(fmt::format("SELECT GET_LOCK({}, {})", name, changes::kLockPatience.count())) != "1")
      throw changes::already_running("KILL " + connection_.value("SELECT IS_USED_LOCK(" + name + ")"));
  }

  static std::string_view wait_for_event(Dump& dump) {
    const auto event = dump.wait_for_next();
    if (!event) throw Error(ErrorKind::transient, "the server stopped sending its binlog");
    return *event;
  }

  void require_same_history(const Position& position, const Context& saved) {
    if (!position.gtids) {
      if (!saved.server.empty() && saved.server != server_)
        throw other_log("the server is another, and without GTIDs a position holds on one server only");
      return;
    }
    // A transaction can be read from the binlog a moment before it counts as executed.
    const auto has_them = [&] {
      const Position end = log_end(connection_);
      return end.gtids && end.gtids->contains(*position.gtids);
    };
    if (!changes::wait_until(changes::kLockPatience, has_them))
      throw other_log("the server does not have all of the transactions " + position.text());
  }

  void read_layouts(std::span<const Followed> tables, Layouts& layouts) {
    const auto take = [&](const TableName& name, const Statement& definition) {
      if (auto layout = TableLayout().after(definition)) layouts.set(name, std::move(*layout));
    };
    std::vector<TableName> copies;
    for (const Followed& followed : tables) {
      take(followed.table.name, definition_of(connection_, followed.table.name));
      copies.append_range(Layouts::copies_of(followed.table.name));
    }
    for (const Table& copy : mysql::describe(connection_, copies)) {
      const Table& original = layouts.original_of(copy.name).table;
      const Statement definition = definition_of(connection_, copy.name);
      if (!may_lose_rows(copy, definition, original, definition_of(connection_, original.name)))
        take(copy.name, definition);
    }
  }

  // Gives the end of the binlog, and the layouts that hold there.
  Position read_present(std::span<const Followed> tables, Layouts& layouts) {
    Layouts before = layouts;
    read_layouts(tables, before);
    Position end = visible_end(connection_, tables, context_.watchdog);
    read_layouts(tables, layouts);
    if (layouts.save() != before.save())
      throw Error(ErrorKind::transient, "a table was altered just as the stream began");
    return end;
  }

  // For tables that a mark says nothing of: takes their layouts of today back through the statements since then.
  void find_earlier_layouts(std::span<const Followed> tables, const Position& from, Layouts& layouts) {
    std::vector<Followed> unknown;
    std::ranges::copy_if(tables, std::back_inserter(unknown),
                         [&](const Followed& followed) { return layouts.find(followed.table.name) == nullptr; });
    if (unknown.empty()) return;
    Layouts present(unknown, connection_.server().names_ignore_case);
    const Position end = read_present(unknown, present);
    const std::vector<Statement> statements = read_statements(from, end, present);
    for (const Followed& followed : unknown) {
      if (!present.undo(followed.table.name, statements)) {
        throw changes::cannot_follow(
            followed.table.name,
            fmt::format("the table was altered after {}, and the binlog does not tell what its columns were",
                        from.text()),
            "start at a later position; to add the table to a stream, let the stream catch up without it first");
      }
      for (const TableName& copy : Layouts::copies_of(followed.table.name)) present.undo(copy, statements);
    }
    layouts.load(present.save());
  }

  std::vector<Statement> read_statements(const Position& from, const Position& end, const Layouts& layouts) {
    std::vector<Statement> statements;
    Charsets charsets(inquiries_);
    Dump dump(endpoint_, context_, from, 0);
    Transactions transactions(from, [](std::string_view, std::string_view) { return std::nullopt; });
    while (!transactions.position().has_reached(end)) {
      if (!transactions.take(wait_for_event(dump))) continue;
      while (const auto event = transactions.events().next()) {
        Statement statement = read_logged_statement(*event, connection_.server().mariadb, charsets, inquiries_);
        if (statement.kind != Statement::Kind::write && layouts.concerns(statement))
          statements.push_back(std::move(statement));
      }
      transactions.settle();
    }
    return statements;
  }

  Endpoint endpoint_;
  const SessionContext& context_;
  std::string name_;
  mysql::Connection connection_;
  ServerInquiries inquiries_;
  std::string server_;
  std::optional<Dump> dump_;
  std::optional<Decoder> decoder_;
  mutable std::map<std::string, Position> goals_;  // parsed once, as they are asked about at every commit
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return mysql::open_source_with_log(endpoint, context, [endpoint, &context](const std::string& stream) {
    return std::make_unique<Binlog>(endpoint, context, stream);
  });
}

}  // namespace penstock::binlog
