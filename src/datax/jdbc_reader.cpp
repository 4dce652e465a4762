// Plain columns and constants are read as a table, which can be split. Any other expression makes the input a query.
#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "datax/jdbc.h"
#include "pipeline/characters.h"
#include "pipeline/sql_tokens.h"

namespace penstock::datax {
namespace {

using Tokens = std::span<const SqlToken>;
using Is = SqlToken::Is;

// Words that look like columns, and are computed.
constexpr std::string_view kComputedWords =
    "sysdate systimestamp current_date current_time current_timestamp localtime localtimestamp current_user "
    "session_user utc_date utc_time utc_timestamp rownum rowid ora_rowscn ctid xmin tableoid";

std::string_view text_of(Tokens tokens) { return {tokens.front().written.begin(), tokens.back().written.end()}; }

bool is_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::vector<std::string_view> parts = split(text, '.');
  return text.size() <= 18 && parts.size() <= 2 && std::ranges::all_of(parts, is_digits);
}

class SelectList {
 public:
  SelectList(const Section& parameter, const Dialect& dialect) : dialect_(dialect) {
    for (const Node& column : parameter.texts("column")) {
      try {
        add_items(sql_tokens(syntax_of(dialect), column.text));
      } catch (const Error& error) {
        parameter.draft.refuse(column.at, error.parts().message);
      }
    }
    if (items_.empty()) parameter.draft.refuse(parameter.at(), "'column' is missing");
  }

  [[nodiscard]] bool is_all() const { return items_ == Names{"*"}; }
  [[nodiscard]] bool needs_query() const {
    return !is_all() && (picks_.size() < items_.size() || fields_of(picks_).empty());
  }
  [[nodiscard]] const std::vector<Pick>& picks() const { return picks_; }
  [[nodiscard]] std::string sql() const { return join(items_); }

 private:
  // One entry may hold several columns.
  void add_items(Tokens tokens) {
    int depth = 0;
    size_t start = 0;
    for (size_t i = 0; i <= tokens.size(); ++i) {
      if (i < tokens.size())
        depth += static_cast<int>(tokens[i].is_mark('(')) - static_cast<int>(tokens[i].is_mark(')'));
      if (i < tokens.size() && (depth != 0 || !tokens[i].is_mark(','))) continue;
      if (i > start) add_item(tokens.subspan(start, i - start));
      start = i + 1;
    }
  }

  void add_item(Tokens tokens) {
    const bool has_alias = tokens.size() > 2 && tokens[tokens.size() - 2].is_word("as") && tokens.back().is != Is::mark;
    const Tokens value = tokens.first(tokens.size() - (has_alias ? 2 : 0));
    const std::optional<Pick> pick = as_pick(value);
    const bool is_first_use = pick && !pick->field.empty() && seen_.insert(lower(pick->field)).second;
    if (pick) picks_.push_back(*pick);
    // The columns of a query need distinct names. A word at the end may be an alias already.
    const SqlToken& last = value.back();
    const bool takes_alias =
        pick || has_alias || last.is_mark(')') || last.is == Is::text || last.is_word("end") || is_digits(last.written);
    items_.emplace_back(text_of(value));
    if (takes_alias && !is_first_use) items_.back() += " AS " + numbered(items_.size() - 1);
  }

  [[nodiscard]] std::optional<Pick> as_pick(Tokens tokens) const {
    const std::string_view text = text_of(tokens);
    const std::string word = lower(text);
    if (is_number(text)) return Pick{.expression = std::string(text)};
    if (text.starts_with('[') && text.find(']') + 1 == text.size()) return Pick{.field = bare_name(text)};
    if (tokens.size() != 1 || tokens[0].is == Is::mark || is_listed(word, kComputedWords)) return std::nullopt;
    if (word == "null") return Pick{.expression = "CAST(NULL AS VARCHAR)"};
    if (word == "true" || word == "false") {
      const char* digit = word == "true" ? "1" : "0";
      return Pick{.expression = syntax_of(dialect_).protocol == Protocol::mysql ? digit : word};
    }
    if (tokens[0].is == Is::text) {
      const bool is_plain = text[0] == '\'' && !text.contains('\\') && (text != "''" || dialect_.system != "oracle");
      return is_plain ? std::optional(Pick{.expression = std::string(text)}) : std::nullopt;
    }
    return is_digit(text[0]) || text.contains('$') ? std::nullopt : std::optional(Pick{.field = bare_name(text)});
  }

  const Dialect& dialect_;
  Names items_;
  std::vector<Pick> picks_;
  std::set<std::string> seen_;
};

Node condition(const Section& parameter) {
  Node where = parameter["where"];
  std::string_view text = trim(where.text);
  for (const std::string_view end : {";", "；"}) {
    if (text.ends_with(end)) text = trim(text.substr(0, text.size() - end.size()));
  }
  return scalar(std::string(text), where.at);
}

// One statement for all the tables, so that they are read as of one moment.
std::string query_over(const std::vector<TableItem>& items, const SelectList& columns, const Node& where) {
  Names selects;
  for (const TableItem& item : items) {
    for (const TableItem& table : item.each())
      selects.push_back(fmt::format("SELECT {} FROM {}{}", columns.sql(), table.prefix,
                                    is_given(where) ? "\nWHERE " + where.text : ""));
  }
  return join(selects, "\nUNION ALL\n");
}

Flow read_tables(const Section& parameter, const std::string& connection, const Dialect& dialect,
                 const std::vector<TableItem>& items) {
  Draft& draft = parameter.draft;
  const SelectList columns(parameter, dialect);
  const Node where = condition(parameter), split_key = parameter["splitPk"];
  const size_t at = items.front().at;
  Flow flow;
  Node& step = draft.add_step("reader", "input", at, flow);
  put(step, "connection", connection);
  if (columns.needs_query()) {
    put(step, "query", query_over(items, columns, where));
    if (is_given(split_key))
      draft.notice("'column' holds expressions, so the tables are read by one query, which 'splitPk' does not split");
    return flow;
  }
  put(step, "table", join_each(items, ";", [&](const TableItem& item) { return item.expression(dialect); }));
  flow.columns = fields_of(columns.picks());
  put(step, "fields", list_of(flow.columns, parameter.items("column").front().at));
  put(step, "filter", where);
  put(step, "split_key", scalar(bare_name(split_key.text), split_key.at));
  if (!columns.is_all()) arrange(draft, flow, columns.picks(), parameter.items("column").front().at);
  return flow;
}

}  // namespace

Flows read_jdbc(const Plugin& plugin, bool by_table) {
  const Section& parameter = plugin.parameter;
  Draft& draft = parameter.draft;
  parameter.pass_over({"fetchSize", "splitFactor", "queryTimeOut", "print", "driver", "encoding", "samplePercentage"});
  parameter.allow("mandatoryEncoding", {"utf-8", "utf8"}, "text is read in the character set of its column");
  session_statements(parameter, false);
  Flows flows;
  for (const Node& node : parameter.require_items("connection")) {
    const Section entry(draft, node);
    entry.pass_over({"driver"});
    const std::span<const Node> urls = entry.require_items("jdbcUrl");
    if (urls.size() > 1) draft.notice("of several 'jdbcUrl' alternatives, only the first is tried");
    const std::vector<Node> queries = entry.texts("querySql");
    const std::vector<TableItem> tables = table_items(entry);
    if (queries.empty() == tables.empty()) draft.refuse(node.at, "a connection has either 'table' or 'querySql'");
    const std::optional<Connection> connection = jdbc_connection(plugin, urls.empty() ? Node() : urls.front());
    if (!connection || tables.empty()) parameter.pass_over({"column", "where", "splitPk"});
    if (!connection) continue;
    const Dialect& dialect = *find_dialect(connection->system);
    draft.reads_mysql |= dialect.protocol == Protocol::mysql;
    const std::string name = draft.connect(*connection);
    for (const Node& query : queries) {
      Node& step = draft.add_step("reader", "input", query.at, flows.emplace_back());
      put(step, "connection", name);
      put(step, "query", query);
    }
    if (!by_table && !tables.empty()) flows.push_back(read_tables(parameter, name, dialect, tables));
    for (const TableItem& item : by_table ? tables : std::vector<TableItem>()) {
      for (const TableItem& table : item.each()) flows.push_back(read_tables(parameter, name, dialect, {table}));
    }
  }
  return flows;
}

}  // namespace penstock::datax
