// Only one load or one INSERT is atomic here. So an upsert goes load by load, while a whole insert or replace is a
// single one of them: a load of all its rows, or an INSERT from a twin table that many loads have filled. Its label is
// the receipt by which a later run learns whether it committed.
#include <fmt/format.h>
#include <algorithm>

#include "connectors/streamload/catalog.h"
#include "connectors/streamload/connector.h"
#include "connectors/streamload/key_conflicts.h"
#include "connectors/streamload/machine_lock.h"
#include "connectors/streamload/polling.h"
#include "connectors/streamload/types.h"
#include "connectors/streamload/writer.h"
#include "core/strings.h"
#include "core/value_text.h"
#include "core/work_table.h"
#include "sql/sql_sink.h"

namespace penstock::streamload {
namespace {

using Purpose = LoadingWriter::Purpose;

constexpr BatchLimits kUsualBatch = {.rows = 2'000'000, .bytes = size_t{64} << 20};

// The one atomic step of a transaction. This is stored data, as part of a journal.
struct Receipt {
  std::string label;
  TableName table;
  std::string twin;  // if the step is an INSERT from one

  [[nodiscard]] std::string encode() const { return join({label, to_hex(table.space), to_hex(table.name), twin}, " "); }
  static Receipt decode(const std::string& text) {
    const auto parts = split(text, ' ');
    return {std::string(parts.at(0)), {*from_hex(parts.at(1)), *from_hex(parts.at(2))}, std::string(parts.at(3))};
  }
};

Batch parse_rows(const Schema& fields, const std::vector<Names>& rows) {
  Batch batch;
  batch.reset(fields, {.rows = rows.size()});
  for (const Names& row : rows) {
    for (size_t i = 0; i < fields.size(); ++i) {
      const Type& type = fields[i].type;
      const std::string text = type.kind == Kind::binary ? *from_hex(row[i]) : row[i];
      if (const char* problem = parser_for(type.kind)(type, text, batch.columns[i], batch.rows))
        throw Error(ErrorKind::data, fmt::format("the value {}", problem)).column(fields[i].name);
    }
    ++batch.rows;
  }
  return batch;
}

class WarehouseSink : public WithCatalog<SqlSink> {
 public:
  WarehouseSink(const Endpoint& endpoint, const SessionContext& context)
      : WithCatalog(endpoint, context), loaders_(endpoint_, context.watchdog, session_.value("SELECT @@time_zone")) {}
  WarehouseSink(const WarehouseSink&) = delete;
  WarehouseSink& operator=(const WarehouseSink&) = delete;
  // By now the journal has noted their outcomes.
  ~WarehouseSink() override {
    for (const Receipt& receipt : answered_) labels(receipt.table).remove_receipt(receipt.label);
  }

  [[nodiscard]] Traits traits() const override {
    return {.batch = kUsualBatch,
            .transactions = false,
            .batches_itself = true,
            .atomic_writes = true,
            .overwrites_keys = true,
            .merges = true};
  }

  // Asking after a label shows whether the HTTP side can be reached and takes the account.
  void check_privileges(const WritePlan& plan, WriteMode /*mode*/, bool exists) override {
    if (exists) layout_for_rows(plan, session_.product(), false);
    loaders_.borrow()->state(plan.table.name.space, new_label());
  }

  void add_column(const TableName& table, const Field& field) override {
    SqlSink::add_column(table, field);
    // The statement only starts the change.
    const bool appeared = eventually([&] {
      const std::vector<Table> found = describe({&table, 1});
      return !found.empty() && find_field(found.front().fields, field.name);
    });
    if (!appeared) throw Error(ErrorKind::transient, "the server is still adding the column").column(field.name);
  }

  void publish(const Table& model, const TableName& staged_as) override {
    session_.query(fmt::format("ALTER TABLE {} RENAME {}", name(staged_as), session_.syntax().name(model.name.name)));
  }

  void drop(const TableName& table) override { session_.query("DROP TABLE IF EXISTS " + name(table) + " FORCE"); }
  void execute(const std::string& statements) override { session_.connection().run_script(statements); }

  bool lock(const std::string& lock_name) override {
    const auto lock = locks_.try_emplace(lock_name, endpoint_.display() + lock_name).first;
    if (lock->second.is_held()) return true;
    locks_.erase(lock);
    return false;
  }
  void unlock(const std::string& lock_name) override { locks_.erase(lock_name); }

  // Doris checks privileges before it looks for a table.
  bool may_keep_work_tables(const std::string& space) override {
    const std::string absent = fmt::format("{}absent", kTwinPrefix);
    try {
      drop({space, absent});
      session_.query(fmt::format("ALTER TABLE {} RENAME {}_too", name({space, absent}), absent));
    } catch (const Error& error) {
      if (!is_refusal(error)) throw;
      return error.kind() != ErrorKind::denied;
    }
    return true;
  }

  bool create_like(const Table& table, const TableName& work) override {
    try {
      drop(work);  // there is none, but Doris says now if it could not be dropped later
      session_.query(fmt::format("CREATE TABLE {} LIKE {}", name(work), name(table.name)));
    } catch (const Error& error) {
      if (!is_refusal(error)) throw;
      context_.notice(fmt::format("{} can have no work table: {}", table.name.display(), error.parts().message));
      return false;
    }
    return true;
  }

  // This frontend may be a follower that has yet to hear of the last load.
  void await_rows(const TableName& work, int64_t rows) override {
    const std::vector<Table> found = describe({&work, 1});
    if (!found.empty() && model_of(found.front()) == Model::aggregate) return;
    int64_t shown = 0;
    eventually([&] { return (shown = to_integer(session_.value("SELECT COUNT(*) FROM " + name(work)))) >= rows; });
    if (shown == rows) return;
    throw Error(ErrorKind::failed, fmt::format("{} rows were loaded, but {} are there", rows, shown))
        .hint(shown < rows ? "two rows may have the same key" : "");
  }

  void merge(const WritePlan& plan, const TableName& work, WriteMode mode) override {
    const Product& product = session_.product();
    const bool replaces = mode == WriteMode::replace;
    if (mode == WriteMode::insert && layout_for_rows(plan, product, false).format.key_fields != 0)
      refuse_known_key(find_known_key(session_, plan.table, work));
    session_.set(fmt::format("insert_timeout = {}", kLongestTimeoutSeconds));
    for (const char* setting :
         {"enable_insert_strict = true", "group_commit = off_mode", "enable_unique_key_partial_update = false"})
      session_.set(setting);
    if (replaces) session_.set(product.whole_overwrite_setting);
    step_ = {new_label(), plan.table.name, work.name};
    insert_ =
        fmt::format("{0} {1} WITH LABEL {2} ({3}) SELECT {3} FROM {4}", replaces ? product.overwrite : "INSERT INTO",
                    name(plan.table.name), step_->label, session_.syntax().names(names_of(plan.fields)), name(work));
  }

  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override {
    return writer(layout_for_rows(plan, session_.product(), reads_base64(plan)),
                  plan.upsert ? Purpose::upsert : Purpose::insert, plan);
  }

  std::unique_ptr<Writer> open_remover(const WritePlan& plan) override {
    return writer(layout_for_deletes(plan, session_.product(), reads_base64(plan)), Purpose::remove, plan);
  }

  void remove(const Table& table, const Schema& key, const std::vector<Names>& values) override {
    if (!std::ranges::is_permutation(names_of(key), table.key)) return SqlSink::remove(table, key, values);
    const auto remover = open_remover({.table = table, .fields = key, .key = table.key});
    remover->write(parse_rows(key, values), 0, values.size());
    remover->flush();
  }

  std::optional<bool> contains(const TableName& table, const Schema& fields, const Names& values) override {
    Schema stored = fields;
    for (Field& field : stored) {
      if (field.type.kind == Kind::binary && !is_varbinary(field)) field.type = Type::text();
    }
    return SqlSink::contains(table, stored, values);
  }

  void change_key(const Table& /*table*/, const Schema& /*key*/, const Names& /*from*/, const Names& /*to*/) override {}

  [[nodiscard]] int64_t rows_stored() const override { return rows_stored_; }

  // A load that fails leaves nothing to take back.
  void mark() override {}
  void undo() override {}
  void unmark() override {}

  void begin() override { held_.reset(); }
  void begin_with_receipt(const std::string& step) override {
    held_.emplace();
    step_name_ = step;
  }

  std::string prepare_receipt() override {
    if (held_ && held_->rows.count > 0) {
      // A twin lasts for one attempt, in which the server is to take a step only once, whoever sends it.
      const TableName& table = held_->format->table;
      step_ = {is_twin(table.name) ? "penstock_" + digest(table.name) + digest(step_name_) : new_label(), table};
    }
    return step_ ? step_->encode() : "";
  }

  void commit() override {
    const std::optional<HeldRows> held = std::exchange(held_, std::nullopt);
    const std::optional<Receipt> step = std::exchange(step_, std::nullopt);
    if (!step) return;
    const OpenLabels open = labels(step->table);
    try {
      if (step->twin.empty()) {
        loaders_.borrow()->load(step->table, step->label, Payload(*held->format, held->rows),
                                [&] { open.add_receipt(step->label); });
      } else {
        open.settle(*loaders_.borrow());
        held ? open.add_receipt(step->label) : open.add(step->label);
        session_.query(insert_);
        open.remove(step->label);
      }
    } catch (const Error& error) {
      if (error.parts().code == kMiscountCode) open.spoil_receipt(step->label);
      if (is_refusal(error)) answered_.push_back(*step);
      throw;
    }
    answered_.push_back(*step);
  }

  std::optional<bool> was_committed(const std::string& stored) override {
    if (stored.empty()) return true;
    const Receipt receipt = Receipt::decode(stored);
    // An INSERT that is still on its way must not be able to start once we have been told that it has not.
    if (!receipt.twin.empty() && loaders_.borrow()->state(receipt.table.space, receipt.label) == LabelState::unknown)
      drop({receipt.table.space, receipt.twin});
    const std::optional<bool> outcome = labels(receipt.table).was_committed(*loaders_.borrow(), receipt.label);
    if (outcome) answered_.push_back(receipt);
    return outcome;
  }

 private:
  SqlSession& session() override { return session_; }
  const Dialect& dialect() override { return *find_dialect(endpoint_.system); }
  ServerFacts server_facts() override { return {.backends = live_backends()}; }
  [[nodiscard]] std::string name(const TableName& table) const { return session_.syntax().name(table); }
  [[nodiscard]] OpenLabels labels(const TableName& table) const { return {context_, endpoint_, table}; }

  std::unique_ptr<Writer> writer(RowLayout layout, Purpose purpose, const WritePlan& plan) {
    const BatchLimits limits = {.rows = plan.batch.rows != 0 ? plan.batch.rows : kUsualBatch.rows,
                                .bytes = plan.batch.bytes != 0 ? plan.batch.bytes : kUsualBatch.bytes};
    return std::make_unique<LoadingWriter>(WriterContext{endpoint_, context_, session_, loaders_, rows_stored_, held_},
                                           std::move(layout), purpose, limits, plan.keys_repeat);
  }

  // StarRocks documents hexadecimal, but from 3.2 on its CSV reader decodes Base64.
  bool reads_base64(const WritePlan& plan) {
    if (std::ranges::none_of(plan.fields, is_varbinary)) return false;
    const std::string version = session_.value("SELECT current_version()");
    return !version.starts_with("3.0.") && !version.starts_with("3.1.");
  }

  void define(const TableDefinition& definition) override {
    session_.set("enable_unicode_name_support = true");
    for (const std::string& notice : definition.notices) context_.notice(notice);
    for (const std::string& statement : definition.statements) session_.query(statement);
  }

  // 0 if the account may not ask.
  size_t live_backends() {
    const auto backends = session_.try_query("SHOW BACKENDS");
    if (!backends) return 0;
    // Alive is the first of the true-or-false columns, and the next says whether the node is leaving.
    return std::ranges::count_if(*backends, [](const TextRow& row) {
      const auto alive = std::ranges::find_if(row, [](const auto& cell) { return cell == "true" || cell == "false"; });
      return row.end() - alive >= 2 && alive[0] == "true" && alive[1] != "true";
    });
  }

  bool eventually(const std::function<bool()>& is_so) {
    return poll_until(context_.watchdog, context_.watchdog.timeout(), is_so);
  }

  LoaderPool loaders_;
  std::atomic<int64_t> rows_stored_ = 0;
  std::map<std::string, MachineLock> locks_;
  std::optional<HeldRows> held_;
  std::optional<Receipt> step_;
  std::string step_name_, insert_;
  std::vector<Receipt> answered_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<WarehouseSink>(endpoint, context);
}

}  // namespace penstock::streamload
