#include <fmt/format.h>

#include "connectors/gauss/catalog.h"
#include "connectors/gauss/connector.h"
#include "connectors/postgres/types.h"
#include "core/strings.h"
#include "core/value_text.h"
#include "sql/select.h"

namespace penstock::gauss {
namespace {

// A user's filter or query runs only in such a transaction, which no function inside it can make writable.
constexpr const char* kReadOnly = "START TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY";

const char* parse_bytea(const Type& /*type*/, std::string_view text, Column& column, size_t row) {
  const auto bytes = text.starts_with("\\x") ? from_hex(text.substr(2)) : std::nullopt;
  if (!bytes) return "is not hexadecimal";
  column.set_bytes(row, *bytes);
  return nullptr;
}

const char* parse_padded(const Type& type, std::string_view text, Column& column, size_t row) {
  return parser_for(Kind::text)(type, text.substr(0, text.find_last_not_of(' ') + 1), column, row);
}

class TextReader : public Reader {
 public:
  TextReader(const Endpoint& endpoint, const SessionContext& context)
      : connection_(endpoint, context, Connection::Role::reader) {
    connection_.run_script(kReadOnly);
  }

  void start(const Scan& scan, const Split& split) override {
    fields_ = &scan.fields;
    parsers_.clear();
    Names columns;
    for (const Field& field : scan.fields) {
      const bool is_money = postgres::wire_of(field) == postgres::Wire::money;
      columns.push_back(connection_.syntax().name(field.name) + (is_money ? "::numeric" : ""));
      parsers_.push_back(field.type.padded ? parse_padded : parser_for(field.type.kind));
      if (field.type.kind == Kind::binary) parsers_.back() = parse_bytea;
    }
    connection_.start_reading(select_sql(connection_.syntax(), scan, columns, split));
  }

  bool read(Batch& batch) override {
    for (size_t bytes = 0; !batch.full(bytes); ++batch.rows) {
      auto row = connection_.next_row();
      if (!row) return false;
      bytes += row->rest.size();
      for (size_t i = 0; i < parsers_.size(); ++i) {
        const Field& field = (*fields_)[i];
        const auto value = take_value(*row);
        const char* problem = value ? parsers_[i](field.type, *value, batch.columns[i], batch.rows) : nullptr;
        if (!value || problem != nullptr) batch.columns[i].set_null(batch.rows);
        if (problem != nullptr) batch.faults.push_back({batch.rows, field.name, fmt::format("the value {}", problem)});
      }
    }
    return true;
  }

 private:
  Connection connection_;
  const Schema* fields_ = nullptr;
  std::vector<Parser> parsers_;
};

// One connection reads everything, as of one moment: sessions of a cluster cannot share a snapshot.
class GaussSource : public WithCatalog<Source> {
 public:
  GaussSource(const Endpoint& endpoint, const SessionContext& context)
      : WithCatalog(endpoint, context, Connection::Role::reader) {}

  Schema describe_query(const std::string& query) override {
    return gauss::describe_query(connection_, bare_query(query));
  }

  void check(const Scan& scan) override { connection_.describe(trial_sql(connection_.syntax(), scan)); }

  std::optional<std::string> now(Kind kind) override {
    return connection_.value(kind == Kind::instant ? "SELECT now()" : "SELECT localtimestamp");
  }

  std::vector<Split> plan(const Scan& /*scan*/, const SplitRequest& request) override {
    if (!request.key.empty()) context_.notice("split_key has no effect, as one connection reads this product");
    return {Split{}};
  }

  std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> /*scans*/, size_t /*count*/,
                                                    Consistency /*consistency*/) override {
    std::vector<std::unique_ptr<Reader>> readers;
    readers.push_back(std::make_unique<TextReader>(endpoint_, context_));
    return readers;
  }
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<GaussSource>(endpoint, context);
}

}  // namespace penstock::gauss
