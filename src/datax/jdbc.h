#pragma once

#include "datax/plugins.h"
#include "sql/dialect.h"

// What the readers and writers of SQL databases share.
namespace penstock::datax {

// Nothing after a problem.
std::optional<Connection> jdbc_connection(const Plugin& plugin, const Node& url);

// A name of a `table` list, which may stand for a range of tables.
struct TableItem {
  std::string prefix, suffix;  // as SQL
  std::string first, last;     // empty without a range
  size_t at = 0;

  [[nodiscard]] std::vector<TableItem> each() const;
  [[nodiscard]] std::string expression(const Dialect& dialect) const;  // as a pipeline writes it
};
std::vector<TableItem> table_items(const Section& entry);

// The name that the server takes a word or a quoted name for.
std::string bare_name(std::string_view written);

// Refuses those statements of `session` that would change what is read or written, and returns those that
// bear on the job's own SQL.
std::vector<Node> session_statements(const Section& parameter, bool is_writer);

}  // namespace penstock::datax
