#include <algorithm>

#include "connectors/services/noting_sink.h"
#include "connectors/tablestore/connector.h"
#include "connectors/tablestore/writer.h"
#include "core/strings.h"

namespace penstock::tablestore {
namespace {

constexpr size_t kMostColumns = 1024;

class TablestoreSink : public Browsing<NotingSink> {
 public:
  using Browsing::Browsing;

  // Sending a row again does no harm, so undo() has only the notes to see to.
  [[nodiscard]] Traits traits() const override {
    return {.batch = {.rows = 1600, .bytes = size_t{32} << 20},
            .many_sessions = false,
            .staged_create = false,
            .transactions = false,
            .replaces = false,
            .batches_itself = true};
  }

  void check_privileges(const WritePlan& plan, WriteMode /*mode*/, bool exists) override {
    if (exists) return check_plan(plan, require_table(service_, plan.table.name));
    definition(plan.table, {});
  }

  void create(const Table& model, const CreateOptions& options,
              const std::optional<TableName>& /*staged_as*/) override {
    create_table(service_, model, options);
  }
  void add_column(const TableName& /*table*/, const Field& /*field*/) override {}  // any row may have any attribute
  void drop(const TableName& /*table*/) override {}                                // there are no work tables

  [[nodiscard]] int64_t rows_stored() const override { return rows_stored_; }

  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override {
    if (!resumes_writing()) {
      const Description target = require_table(service_, plan.table.name);
      check_plan(plan, target);
      notes_.reset();
      if (!plan.upsert) open_notes("Tablestore", plan.table.name, target.identity);
      delivery_ = deliver_to(target.table, notes_ ? &*notes_ : nullptr);
    }
    const Operation upsert = puts_rows() ? Operation::put : Operation::update;
    return make_writer(delivery_, plan, plan.upsert ? upsert : Operation::insert, context_.memory / 4);
  }

  std::unique_ptr<Writer> open_remover(const WritePlan& plan) override {
    return make_writer(deliver_to(plan.table, nullptr), plan, Operation::remove, context_.memory / 4);
  }

  void remove(const Table& table, const Schema& key, const std::vector<Names>& values) override {
    Batch keys;
    keys.reset(key, {.rows = values.size()});
    for (; keys.rows < values.size(); ++keys.rows) {
      for (size_t i = 0; i < key.size(); ++i) {
        const std::string& text = values[keys.rows][i];
        parser_for(key[i].type.kind)(key[i].type, key[i].type.kind == Kind::binary ? from_hex(text).value() : text,
                                     keys.columns[i], keys.rows);
      }
    }
    const std::unique_ptr<Writer> remover = open_remover({.table = table, .fields = key});
    remover->write(keys, 0, keys.rows);
    remover->flush();
  }

  std::optional<bool> contains(const TableName& table, const Schema& fields, const Names& /*values*/) override {
    return fields.empty() ? std::optional(has_rows(service_, require_table(service_, table).table)) : std::nullopt;
  }

 private:
  [[nodiscard]] bool puts_rows() const { return endpoint_.option("put_rows") == "true"; }

  std::shared_ptr<Delivery> deliver_to(const Table& table, KeyNotes* notes) {
    return std::make_shared<Delivery>(endpoint_, context_, service_, table, notes, rows_stored_);
  }

  // What would fail every request.
  void check_plan(const WritePlan& plan, const Description& target) const {
    for (const Field& field : plan.fields) check_name(field.name, "column");
    if (std::ranges::any_of(target.table.fields, &Field::generated)) {
      throw Error(ErrorKind::invalid,
                  "the table makes up a column of its key, so a row that is sent again would be stored twice")
          .hint("write to a table whose key has no auto-increment column");
    }
    if (plan.fields.size() > kMostColumns + target.table.key.size())
      throw Error(ErrorKind::invalid, "Tablestore writes at most 1,024 attributes of a row");
    if (plan.upsert && !target.allows_update && !puts_rows()) {
      throw Error(ErrorKind::invalid, "the table allows no updates")
          .hint("add put_rows=true to the URL, to have an upsert replace whole rows");
    }
  }

  std::atomic<int64_t> rows_stored_ = 0;
  std::shared_ptr<Delivery> delivery_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<TablestoreSink>(endpoint, context);
}

}  // namespace penstock::tablestore
