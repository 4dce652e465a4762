#include "connectors/postgres/writers.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/postgres/catalog.h"
#include "connectors/postgres/column_encoder.h"
#include "connectors/postgres/numeric.h"
#include "connectors/postgres/types.h"
#include "core/strings.h"
#include "sql/select.h"

namespace penstock::postgres {
namespace {

using namespace std::string_view_literals;

bool has_wire(const Schema& fields, Wire wire) { return std::ranges::contains(fields, wire, wire_of); }

void check_stored(uint64_t stored, uint64_t sent) {
  if (stored == sent) return;
  throw Error(ErrorKind::failed, fmt::format("the server stored {} of {} rows", stored, sent))
      .hint("look for a trigger that drops or diverts rows");
}

// Inserts or upserts the result of a query, in which no key repeats.
std::string insert_sql(const Syntax& syntax, const WritePlan& plan, const std::string& rows) {
  std::string insert = fmt::format("INSERT INTO {} AS t ({}) OVERRIDING SYSTEM VALUE {}", syntax.name(plan.table.name),
                                   syntax.names(names_of(plan.fields)), rows);
  if (!plan.upsert) return insert;
  Names updated;
  for (const Field& field : plan.fields) {
    if (!std::ranges::contains(plan.key, field.name)) updated.push_back(syntax.name(field.name));
  }
  const auto of = [&](const std::string& table) {
    return join_each(updated, ", ", [&](const std::string& name) { return table + "." + name; });
  };
  // A row that is already the same, byte for byte, is left alone: no dead row version, and no index entries.
  const std::string action =
      updated.empty() ? "NOTHING"
                      : fmt::format("UPDATE SET ({0}) = ROW({1}) WHERE ROW({2})::record *<> ROW({1})::record",
                                    join(updated), of("excluded"), of("t"));
  return fmt::format("{} ON CONFLICT ({}) DO {}", insert, syntax.names(plan.key), action);
}

class CopyWriter : public Writer {
 public:
  CopyWriter(Connection& connection, WritePlan plan)
      : connection_(connection), plan_(std::move(plan)), binary_(!has_wire(plan_.fields, Wire::other)) {
    for (const Field& field : plan_.fields) text_encoders_.push_back(text_encoder_for(field));
    store_big(field_count_.data(), static_cast<uint16_t>(plan_.fields.size()));
  }

  void write(const Batch& batch, size_t begin, size_t end) override {
    constexpr size_t kMessageBytes = size_t{128} << 10;  // stays in the cache, here and in the server
    if (rows_ == 0) start();
    rows_ += end - begin;
    const size_t step = 1 + (end - begin) / (1 + batch.bytes(begin, end) * 4 / kMessageBytes);
    for (size_t stop = 0; begin < end; begin = stop) {
      stop = std::min(end, begin + step);
      if (binary_) append_rows(encoders_, batch.columns, begin, stop, field_count_, out_);
      for (size_t row = begin; row < stop && !binary_; ++row) append_text(batch, row);
      if (out_.size() >= kMessageBytes) send();
    }
  }

  void flush() override {
    if (rows_ == 0) return;
    if (binary_) out_.append("\xFF\xFF");
    send();
    check_stored(connection_.end_copy(), rows_);
    rows_ = 0;
  }

 private:
  void start() {
    const Syntax& syntax = connection_.syntax();
    if (!binary_ && has_wire(plan_.fields, Wire::money)) connection_.query("SET LOCAL lc_monetary = 'C'");
    connection_.execute(fmt::format("COPY {} ({}) FROM STDIN{}", syntax.name(plan_.table.name),
                                    syntax.names(names_of(plan_.fields)), binary_ ? " (FORMAT binary)" : ""));
    if (binary_) out_.append("PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0"sv);
  }

  void append_text(const Batch& batch, size_t row) {
    for (size_t i = 0; i < encoders_.size(); ++i) {
      batch.columns[i].is_null(row) ? out_.append("\\N")
                                    : text_encoders_[i](plan_.fields[i], batch.columns[i], row, out_);
      out_.push(i + 1 < encoders_.size() ? '\t' : '\n');
    }
  }

  void send() {
    connection_.send_copy_data(out_.view());
    out_.clear();
  }

  Connection& connection_;
  WritePlan plan_;
  bool binary_;
  std::vector<ColumnEncoder> encoders_{plan_.fields.begin(), plan_.fields.end()};
  std::vector<TextEncoder> text_encoders_;
  std::string field_count_ = std::string(2, '\0');
  Buffer out_;
  size_t rows_ = 0;
};

// Needs no temporary table, so no privilege beyond the target's, and the server handles each row only once.
class ArrayWriter : public Writer {
 public:
  enum class Action : uint8_t { store, remove };
  ArrayWriter(Connection& connection, WritePlan plan, Action action)
      : connection_(connection),
        plan_(std::move(plan)),
        arrays_(plan_.fields.size()),
        sql_(action == Action::store ? storing() : removing()) {}

  void write(const Batch& batch, size_t begin, size_t end) override {
    for (size_t i = 0; i < arrays_.size(); ++i) {
      if (rows_ == 0) arrays_[i].resize(kArrayHeader);
      append_rows({&encoders_[i], 1}, {&batch.columns[i], 1}, begin, end, {}, arrays_[i]);
    }
    rows_ += end - begin;
    bytes_ += batch.bytes(begin, end);
    if (bytes_ >= size_t{1} << 20) flush();
  }

  void flush() override {
    if (rows_ == 0) return;
    std::vector<std::string_view> parameters;
    for (size_t i = 0; i < arrays_.size(); ++i) {
      // One dimension, NULLs possible, the element type, the length, and the first index.
      char* header = arrays_[i].data();
      for (const size_t word :
           {size_t{1}, size_t{1}, static_cast<size_t>(element_of(plan_.fields[i])), rows_, size_t{1}}) {
        header = store_big(header, static_cast<uint32_t>(word));
      }
      parameters.push_back(arrays_[i].view());
    }
    connection_.execute(sql_, parameters);
    rows_ = bytes_ = 0;
  }

 private:
  static constexpr size_t kArrayHeader = 20;

  static Wire element_of(const Field& field) {
    return wire_of(field) == Wire::other || wire_of(field) == Wire::label ? Wire::text : wire_of(field);
  }

  // The arrays, unnested side by side. Casts name no length, since a cast would cut what an assignment refuses.
  std::string unnested_columns() {
    const Syntax& syntax = connection_.syntax();
    Names columns;
    for (const Field& field : plan_.fields) {
      columns.push_back(fmt::format("({}, {}::oid, {})", columns.size(), static_cast<uint32_t>(element_of(field)),
                                    syntax.text(field.name)));
    }
    const TextRows types =
        connection_.query(fmt::format("SELECT format_type(e, -1), format_type(atttypid, -1) FROM (VALUES {}) v(n, e, "
                                      "name) JOIN pg_attribute ON attrelid = {} AND attname = name ORDER BY n",
                                      join(columns), regclass(syntax, plan_.table.name)));
    for (size_t i = 0; i < columns.size(); ++i) {
      const Field& field = plan_.fields[i];
      const std::string cast = element_of(field) == wire_of(field) ? "" : "::" + *types.at(i)[1];
      columns[i] = fmt::format("unnest(${}::{}[]){} AS {}", i + 1, *types.at(i)[0], cast, syntax.name(field.name));
    }
    return join(columns);
  }

  std::string removing() {
    const Syntax& syntax = connection_.syntax();
    const std::string table = rows_of(syntax, plan_.table);
    // One pass over the index, where a join might scan the table.
    if (plan_.fields.size() == 1 && plan_.exact_keys.empty() && !has_wire(plan_.fields, Wire::other))
      return fmt::format("DELETE FROM {} WHERE {} = ANY(ARRAY(SELECT {}))", table, syntax.names(plan_.key),
                         unnested_columns());
    const std::string same = join_each(plan_.key, " AND ", [&](const std::string& name) {
      std::string equal = fmt::format("t.{0} = r.{0}", syntax.name(name));
      if (!std::ranges::contains(plan_.exact_keys, name)) return equal;
      return fmt::format(R"({1} AND t.{0}::text COLLATE "C" = r.{0}::text)", syntax.name(name), equal);
    });
    return fmt::format("DELETE FROM {} AS t USING (SELECT {}) AS r WHERE {}", table, unnested_columns(), same);
  }

  std::string storing() {
    const Syntax& syntax = connection_.syntax();
    std::string rows = "SELECT " + unnested_columns();
    if (plan_.upsert && plan_.keys_repeat) {
      rows = fmt::format(
          "SELECT DISTINCT ON ({0}) {1} FROM ({2}, generate_subscripts($1, 1) AS _penstock_place) AS r ORDER BY {0}, "
          "_penstock_place DESC",
          syntax.names(plan_.key), syntax.names(names_of(plan_.fields)), rows);
    }
    return insert_sql(syntax, plan_, rows);
  }

  Connection& connection_;
  WritePlan plan_;
  std::vector<ColumnEncoder> encoders_{plan_.fields.begin(), plan_.fields.end()};
  std::vector<Buffer> arrays_;
  std::string sql_;
  size_t rows_ = 0, bytes_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan) {
  // COPY works on neither a view nor a table under row-level security.
  const bool needs_insert = plan.upsert || plan.table.is_view || plan.table.hides_rows;
  if (needs_insert) return std::make_unique<ArrayWriter>(connection, plan, ArrayWriter::Action::store);
  return std::make_unique<CopyWriter>(connection, plan);
}

void merge_rows(Connection& connection, const WritePlan& plan, const TableName& work, int64_t rows) {
  const Syntax& syntax = connection.syntax();
  const std::string select = fmt::format("SELECT {} FROM {}", syntax.names(names_of(plan.fields)), syntax.name(work));
  const Result result = connection.execute(insert_sql(syntax, plan, select));
  if (!plan.upsert) check_stored(to_integer(PQcmdTuples(result.get())), rows);
}

std::unique_ptr<Writer> make_remover(Connection& connection, const WritePlan& plan) {
  return std::make_unique<ArrayWriter>(connection, plan, ArrayWriter::Action::remove);
}

}  // namespace penstock::postgres
