#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datax/job.h"

namespace penstock::datax {

// Parts of the pipeline document. Each keeps the place in the job that it came from.
Node scalar(std::string text, size_t at);
Node list_of(const Names& texts, size_t at);
Node map_at(size_t at);
void put(Node& map, const std::string& key, Node value);
void put(Node& map, const std::string& key, std::string text);

inline bool is_given(const Node& node) { return !node.text.empty() || !node.items.empty(); }
std::string sql_text(std::string_view text);  // as a literal of DuckDB
std::string sql_name(std::string_view name);
std::string numbered(size_t index);  // what a select step calls the field at this index

struct Connection {
  std::string system, address, database, user;  // as in a URL
  Node password;
  Names options;  // NAME=VALUE
  size_t at = 0;

  [[nodiscard]] std::string url() const;
};

// The rows after a step. DataX pairs columns by position, so the step has exactly these fields, in this order.
struct Flow {
  std::string step;
  Names columns;  // empty if only the source knows them
  bool is_numbered = false;
};

// The pipeline so far, and what the parts of a job have to tell each other.
class Draft {
 public:
  explicit Draft(Translation& result, Use purpose) : use(purpose), result_(result) {}

  void refuse(size_t at, std::string message, std::string hint = {});
  void notice(const std::string& text);

  // The new step comes last, and is valid until the next is added. `flow` then names it.
  Node& add_step(const std::string& name, const std::string& type, size_t at, Flow& flow);
  std::string connect(Connection connection);  // returns its name
  // Gives the fields their numbers as names, unless their names are known.
  void name_columns(Flow& flow, size_t at);
  std::string column_at(Flow& flow, size_t index, size_t at);

  Use use;
  int64_t channels = 1;
  std::string ssl_mode;   // for connections that name none
  std::string time_zone;  // empty: the machine's
  bool reads_mysql = false;
  Node connections = map_at(0), steps = list_of({}, 0);

  std::vector<const Node*> opened;  // maps of the job, all of whose keys must be read
  std::set<const Node*> read;
  std::set<std::string> idle_keys;

 private:
  Translation& result_;
};

// A map of the job. A key that nobody asks for is refused in the end.
class Section {
 public:
  Section(Draft& owner, const Node& node);

  [[nodiscard]] size_t at() const { return node_.at; }
  Node operator[](std::string_view key) const;  // a scalar; null if it is absent
  [[nodiscard]] Node require(std::string_view key) const;
  [[nodiscard]] Section child(std::string_view key) const;
  [[nodiscard]] std::span<const Node> items(std::string_view key) const;  // a lone value counts as a list of one
  [[nodiscard]] std::span<const Node> require_items(std::string_view key) const;
  [[nodiscard]] std::vector<Node> texts(std::string_view key) const;  // without blank ones
  [[nodiscard]] bool flag(std::string_view key, bool otherwise = false) const;
  [[nodiscard]] std::optional<int64_t> number(std::string_view key) const;
  [[nodiscard]] const Node* find(std::string_view key) const;

  // Keys that tune DataX's own machinery, or that it does not read either. A notice names them.
  void pass_over(std::initializer_list<std::string_view> keys) const;
  // Refuses the key unless it is absent or has one of these values, in any letter case. Returns it in lower case.
  std::string allow(std::string_view key, const Names& values,
                    const std::string& hint = {}) const;  // NOLINT(*-nodiscard)

  Draft& draft;

 private:
  const Node& node_;
};

std::optional<int64_t> whole_number(Draft& draft, const Node& node, std::string_view what);
void refuse_unread_keys(Draft& draft);

}  // namespace penstock::datax
