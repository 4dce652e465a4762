// What fills the editor's pickers.
#include <algorithm>

#include "connectors/registry.h"
#include "core/strings.h"
#include "engine/input.h"
#include "http/client.h"
#include "pipeline/table_expression.h"
#include "pipeline/table_pattern.h"
#include "server/mapping_types.h"
#include "server/sources.h"
#include "server/worker/task.h"

namespace penstock::server {
namespace {

class Browser {
 public:
  explicit Browser(Task& task) : run_(none_, task.options, progress_), attempt_(run_) {
    const Json& source = task.request["source"];
    // An embedded database has no file until something is written to it.
    if (source.has("file") && !std::filesystem::exists(source["file"].text())) {
      catalog_ = open_sink(endpoint_of(source), attempt_.context);
    } else {
      catalog_ = open_source(endpoint_of(source), attempt_.context);
    }
  }

  Catalog& operator*() const { return *catalog_; }
  Catalog* operator->() const { return catalog_.get(); }

  [[nodiscard]] TableName qualify(const std::string& reference) const {
    TableName name = parse_table_name(reference);
    if (name.space.empty()) name.space = catalog_->default_space();
    return name;
  }

 private:
  Pipeline none_;
  Progress progress_;
  Run run_;
  Attempt attempt_;
  std::unique_ptr<Catalog> catalog_;
};

Json table_json(const Table& table, const std::string& default_space) {
  return {{"database", table.name.space},
          {"name", table.name.name},
          {"ref", reference_to(table.name, default_space)},
          {"rows", table.rows}};
}

// Counts the steps that pass, of reaching the source, logging in and listing its tables.
void try_source(Task& task, size_t& passed) {
  const Json& source = task.request["source"];
  if (source["system"] == "key") return;
  if (source["system"] == "embedding") {
    Watchdog watchdog(kConnectTimeout);
    http::Client(watchdog, Endpoint{}, {.proxy_variables = true})
        .send({.url = source["address"]["url"].text(), .deadline = kConnectTimeout});
    passed = 1;
    return;
  }
  passed = 1;
  const Browser browser(task);
  passed = 2;
  const std::string space = browser->default_space();
  space.empty() ? void(browser->list_spaces()) : void(browser->list_tables(space));
  passed = 3;
}

}  // namespace

std::string reference_to(const TableName& table, const std::string& default_space) {
  return (table.space == default_space ? "" : spell_name(table.space) + ".") + spell_name(table.name);
}

Json fields_json(const Table& table) {
  Json fields = Json::array();
  for (const Field& field : table.fields) {
    fields.push({{"name", field.name},
                 {"type", to_string(field.type)},
                 {"native_type", field.native.name},
                 {"map_type", mapping_type(field.type)},
                 {"nullable", field.nullable},
                 {"key", std::ranges::contains(table.key, field.name)},
                 {"has_default", field.has_default},
                 {"generated", field.generated},
                 {"comment", field.comment}});
  }
  return fields;
}

Json test_source(Task& task) {
  size_t passed = 0;
  Json failure;
  try {
    try_source(task, passed);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::unreachable) passed = 0;
    failure = {{"status", "failed"}, {"message", error.parts().message}, {"hint", error.parts().hint}};
  }
  Json steps;
  for (const char* name : {"reach", "login", "list"}) {
    const size_t place = steps.items().size();
    Json step = {{"name", name}, {"status", place < passed ? "passed" : "skipped"}, {"message", ""}, {"hint", ""}};
    steps.push(place == passed ? step.merge(failure) : step);
  }
  return {{"ok", failure.is_null()}, {"steps", steps}};
}

Json list_databases(Task& task) {
  const Browser browser(task);
  return {{"items", browser->list_spaces()}, {"default", browser->default_space()}};
}

Json find_tables(Task& task) {
  const Browser browser(task);
  const std::string home = browser->default_space(), &wanted = task.request["q"].text();
  const std::string space = task.request["database"].otherwise(home).text();
  std::vector<Catalog::Entry> entries = space.empty() ? std::vector<Catalog::Entry>() : browser->list_tables(space);
  std::ranges::sort(entries, {}, &Catalog::Entry::name);
  Json items = Json::array();
  for (const auto& [name, derived] : entries) {
    const bool matches = task.request["exact"].flag() ? name == wanted : lower(name).contains(lower(wanted));
    if (matches && !name.starts_with(kWorkTablePrefix))
      items.push({{"name", name}, {"ref", reference_to({space, name}, home)}, {"derived", derived}});
  }
  return {{"items", items}, {"total", items.items().size()}};
}

Json describe_table(Task& task) {
  const Browser browser(task);
  const TableName name = browser.qualify(task.request["table"].text());
  const std::vector<Table> found = browser->describe({&name, 1});
  if (found.empty()) return {{"table", {}}};
  const Table& table = found.front();
  return {{"table", table_json(table, browser->default_space())
                        .merge({{"comment", table.comment},
                                {"bytes", table.bytes},
                                {"is_view", table.is_view},
                                {"key", table.key},
                                {"fields", fields_json(table)}})}};
}

Json list_partitions(Task& task) {
  const Browser browser(task);
  return {{"items", browser->list_partitions(browser.qualify(task.request["table"].text()))}};
}

Json match_expression(Task& task) {
  const Browser browser(task);
  const auto tables = describe_in_order(*browser, match_tables(task.request["expression"].text(), *browser));
  const std::string home = browser->default_space();
  const auto is_same = [](const Field& a, const Field& b) { return a.name == b.name && a.type == b.type; };
  Json items = Json::array();
  for (const Table& table : tables) {
    const bool same_fields = std::ranges::is_permutation(table.fields, tables.front().fields, is_same);
    items.push(table_json(table, home).set("same_fields", same_fields));
  }
  return {{"items", items}, {"total", tables.size()}};
}

}  // namespace penstock::server
