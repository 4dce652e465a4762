// For servers that take only statements with literals.
#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "connectors/mysql/statement_writer.h"
#include "connectors/mysql/writers.h"
#include "connectors/services/key_notes.h"
#include "core/strings.h"
#include "sql/select.h"

namespace penstock::mysql {
namespace {

constexpr size_t kRowsToSend = 2000, kRowsToLookUp = 200;

class LiteralWriter : public StatementWriter {
 public:
  using StatementWriter::StatementWriter;

 protected:
  struct Row {
    std::string values, assignments, key;  // the last two only if the plan has a key
  };

  virtual void store() = 0;
  [[nodiscard]] virtual size_t most_rows() const { return kRowsToSend; }

  uint64_t execute(const std::string& sql) {
    check_packet(sql.size());
    return connection_.execute(sql);
  }

  uint64_t store_all(std::string_view verb) {
    return execute(insert_into(verb) + join_each(gathered_, ",", [](const Row& row) { return row.values; }));
  }

  static std::string any_key_of(std::span<const Row> rows) {
    return join_each(rows, " OR ", [](const Row& row) { return row.key; });
  }

  std::vector<Row> gathered_;

 private:
  [[nodiscard]] bool has_room(const Batch& batch, size_t row) const override {
    return rows_ < most_rows() && fits_packet(bytes_, 2 * batch.bytes(row, row + 1));
  }

  void append(const Batch& batch, size_t index) override {
    Row& row = gathered_.emplace_back();
    for (size_t column = 0; column < plan_.fields.size(); ++column) {
      literal_.clear();
      encoder_.append_literal(batch, column, index, literal_);
      row.values.append(column == 0 ? "(" : ",").append(literal_.view());
      if (plan_.key.empty()) continue;
      const std::string& name = plan_.fields[column].name;
      const bool is_key = std::ranges::contains(plan_.key, name);
      if (!is_key && !plan_.upsert) continue;
      std::string& list = is_key ? row.key : row.assignments;
      if (!list.empty()) list += is_key ? " AND " : ", ";
      list += key_equals(name, literal_.view());
    }
    row.values += ')';
    bytes_ += row.values.size();
  }

  void run() override {
    store();
    gathered_.clear();
    bytes_ = 0;
  }

  size_t bytes_ = 0;
  Buffer literal_;
};

// Needs only SELECT, INSERT and UPDATE.
class PlainWriter : public LiteralWriter {
 public:
  using LiteralWriter::LiteralWriter;

 private:
  [[nodiscard]] size_t most_rows() const override { return plan_.upsert ? kRowsToLookUp : kRowsToSend; }

  void store() override {
    if (!plan_.upsert || all_keys_are_new()) return check_inserted(store_all("INSERT"));
    for (const Row& row : gathered_) update_or_insert(row);
  }

  bool any_row(const std::string& condition) {
    return !connection_.query(any_row_sql(syntax_, plan_.table.name, condition)).empty();
  }

  bool all_keys_are_new() {
    std::set<std::string> keys;
    for (const Row& row : gathered_) keys.insert(lower(row.key));
    return keys.size() == gathered_.size() && !any_row(any_key_of(gathered_));
  }

  void update_or_insert(const Row& row) {
    const bool found = row.assignments.empty()
                           ? any_row(row.key)
                           : execute(fmt::format("UPDATE {} SET {} WHERE {}", syntax_.name(plan_.table.name),
                                                 row.assignments, row.key)) > 0;
    if (!found) execute(insert_into() + row.values);
    try {
      check_warnings(invalid_enums_);
    } catch (Error& error) {
      throw error.row(static_cast<size_t>(&row - gathered_.data()));
    }
  }
};

class ReplaceWriter : public LiteralWriter {
 public:
  using LiteralWriter::LiteralWriter;

 private:
  void store() override {
    store_all("REPLACE");
    check_warnings(invalid_enums_);
  }
};

// Inserts where nothing can be rolled back, and a row whose key is taken is dropped without a word. So keys are looked
// up first, and noted: a later try then knows its own rows from a conflict.
class NotingWriter : public LiteralWriter {
 public:
  NotingWriter(Connection& connection, WritePlan plan, const std::filesystem::path& file)
      : LiteralWriter(connection, std::move(plan)), notes_(file, 0) {
    if (notes_.rows_without_reply() == 0) return;
    throw Error(ErrorKind::failed,
                "an unfinished insert left rows here, and without a key they cannot be told from others")
        .hint("remove them, then run again with --restart");
  }

 private:
  void store() override {
    if (plan_.key.empty()) {
      notes_.note_request(rows_);
      return check_inserted(store_all("INSERT"));
    }
    const bool was_sent = claim_keys();
    store_all(was_sent ? "REPLACE" : "INSERT");
    check_warnings(invalid_enums_);
    if (const size_t stored = count_stored(gathered_); stored != rows_) {
      throw Error(ErrorKind::data,
                  fmt::format("the server stored {} of {} rows, as it takes some of their keys for one", stored, rows_))
          .hint(kDuplicateKeyHint);
    }
  }

  // Whether an earlier try sent any of them.
  bool claim_keys() {
    using enum KeyNotes::Claim::Outcome;
    Column keys;
    keys.reset(Layout::bytes, rows_);
    for (size_t row = 0; row < rows_; ++row) keys.set_bytes(row, gathered_[row].key);
    std::vector<bool> is_stored;
    find_stored(gathered_, is_stored);
    const KeyNotes::Claim claim = notes_.claim(keys, is_stored);
    if (claim.outcome <= sent_before) return claim.outcome == sent_before;
    throw Error(ErrorKind::data,
                claim.outcome == repeated ? "two rows have this key" : "the table has a row with this key already")
        .row(claim.row)
        .hint(kDuplicateKeyHint);
  }

  size_t count_stored(std::span<const Row> rows) {
    // Long lists of ORs are slow to plan.
    const size_t prefix = syntax_.name(plan_.key.front()).size() + std::string_view(" = ").size();
    const auto literal = [&](const Row& row) { return row.key.substr(prefix); };
    return to_integer(connection_.value(fmt::format(
        "SELECT COUNT(*) FROM {} WHERE {}", syntax_.name(plan_.table.name),
        plan_.key.size() > 1 ? any_key_of(rows)
                             : fmt::format("{} IN ({})", syntax_.names(plan_.key), join_each(rows, ",", literal)))));
  }

  void find_stored(std::span<const Row> rows, std::vector<bool>& is_stored) {
    const size_t count = count_stored(rows);
    if (count == 0 || count >= rows.size()) return is_stored.resize(is_stored.size() + rows.size(), count != 0);
    find_stored(rows.first(rows.size() / 2), is_stored);
    find_stored(rows.subspan(rows.size() / 2), is_stored);
  }

  [[nodiscard]] size_t most_rows() const override { return plan_.key.size() > 1 ? kRowsToLookUp : kRowsToSend; }

  KeyNotes notes_;
};

// REPLACE would blank the columns that are not written, and delete a row that shares only another key.
bool may_replace(const WritePlan& plan) {
  return plan.table.key_count() == 1 && plan.exact_keys.empty() &&
         std::ranges::all_of(plan.table.fields, [&](const Field& field) {
           return field.generated || std::ranges::contains(plan.fields, field.name, &Field::name);
         });
}

}  // namespace

std::unique_ptr<Writer> make_plain_writer(Connection& connection, const Dialect& dialect, WritePlan plan,
                                          const std::filesystem::path& notes) {
  if (plan.upsert && dialect.has_replace_into && may_replace(plan))
    return std::make_unique<ReplaceWriter>(connection, std::move(plan));
  if (!plan.upsert) plan.key.clear();
  if (plan.upsert || !dialect.drops_duplicate_keys) return std::make_unique<PlainWriter>(connection, std::move(plan));
  const auto is_written = [&](const std::string& name) {
    return std::ranges::contains(plan.fields, name, &Field::name);
  };
  if (std::ranges::all_of(plan.table.key, is_written)) plan.key = plan.table.key;
  const std::filesystem::path file = notes / (digest(plan.table.name.display()) + ".sqlite");
  return std::make_unique<NotingWriter>(connection, std::move(plan), file);
}

}  // namespace penstock::mysql
