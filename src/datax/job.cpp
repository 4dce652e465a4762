#include "datax/job.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "datax/job_text.h"
#include "datax/plugins.h"
#include "datax/settings.h"
#include "pipeline/characters.h"
#include "pipeline/date_format.h"
#include "pipeline/mistakes.h"

namespace penstock::datax {
namespace {

constexpr const char* kSslVariable = "sslmode";
constexpr int64_t kMostChannels = 256;

// The plugins NAMEreader and NAMEwriter.
struct Family {
  std::string_view name, system;
  decltype(&read_jdbc) read;
  decltype(&write_jdbc) write;
};

constexpr Family kFamilies[] = {
    {"mysql", "mysql", read_jdbc, write_jdbc},
    {"drds", "polardb-x", read_jdbc, write_jdbc},
    {"adbmysql", "adb-mysql", nullptr, write_jdbc},
    {"postgresql", "postgresql", read_jdbc, write_jdbc},
    {"adbpg", "adb-pg", nullptr, write_jdbc},
    {"gaussdb", "gaussdb", read_jdbc, write_jdbc},
    {"oracle", "oracle", read_jdbc, write_jdbc},
    {"sqlserver", "sqlserver", read_jdbc, write_jdbc},
    {"db2", "db2", read_jdbc, write_jdbc},
    {"rdbms", "", read_jdbc, write_jdbc},
    {"starrocks", "starrocks", read_jdbc, write_stream_load},
    {"doris", "doris", read_jdbc, write_stream_load},
    {"selectdb", "selectdb", nullptr, write_stream_load},
    {"milvus", "milvus", nullptr, write_milvus},
    {"ots", "tablestore", read_tablestore, write_tablestore},
    {"txtfile", "", read_text_files, write_text_file},
    {"stream", "", read_generated, write_printed},
};

// Calls the plugin that the content's "reader" or "writer" names.
template <typename Result, typename... More>
Result call_plugin(const Section& content, const std::string& role, Result (*Family::*function)(const Plugin&, More...),
                   More... more) {
  if (content.require_items(role).empty()) return {};
  const Section plugin = content.child(role);
  const Node name = plugin.require("name");
  Names known;
  for (const Family& family : kFamilies) {
    if (family.*function == nullptr) continue;
    if (known.emplace_back(std::string(family.name) + role) != name.text) continue;
    if (plugin.find("parameter") == nullptr && family.name != "stream") {
      std::ignore = plugin.require("parameter");
      return {};
    }
    return (family.*function)({std::string(family.system), plugin.child("parameter")}, more...);
  }
  std::ignore = plugin.find("parameter");
  if (is_given(name)) content.draft.refuse(name.at, "Penstock has no " + shown(name.text), "it runs " + join(known));
  return {};
}

Flow unite(Draft& draft, Flows flows, size_t at) {
  Names from;
  for (Flow& flow : flows) {
    draft.name_columns(flow, at);
    from.push_back(flow.step);
  }
  Flow all = flows.front();
  all.step.clear();
  put(draft.add_step("all", "union", at, all), "from", list_of(from, at));
  return all;
}

void add_steps(const Section& content, const Speed& speed) {
  Draft& draft = content.draft;
  const Outputs outputs = call_plugin(content, "writer", &Family::write);
  Flows flows = call_plugin(content, "reader", &Family::read, outputs.size() > 1);
  if (outputs.size() <= 1 && flows.size() > 1) flows = {unite(draft, flows, content.at())};
  if (flows.empty()) flows.emplace_back();  // to find the problems of the rest
  if (outputs.size() > 1 && outputs.size() != flows.size()) {
    draft.refuse(content.find("writer")->at,
                 fmt::format("the writer has {} tables, and the reader {}", outputs.size(), flows.size()),
                 "give the writer one table, or one for each table or query of the reader");
  }
  for (size_t i = 0; i < flows.size(); ++i) {
    for (const Node& transformer : content.items("transformer")) add_transformer(Section(draft, transformer), flows[i]);
    add_throttle(draft, speed, std::ssize(flows), flows[i]);
    if (i < outputs.size()) outputs[i](flows[i]);
  }
}

// Returns the settings.
Node read_job(const Section& root) {
  Draft& draft = root.draft;
  root.pass_over({"entry"});
  read_common(root.child("common").child("column"));
  const Section core = root.child("core"), transport = core.child("transport"), channel = transport.child("channel");
  core.pass_over({"container", "statistics", "dataXServer"});
  transport.pass_over({"exchanger"});
  channel.pass_over({"class", "capacity", "byteCapacity", "flowControlInterval"});
  const Section of_channel = channel.child("speed");
  of_channel.pass_over({"channel", "batchSize"});
  const Section job = root.child("job"), setting = job.child("setting");
  setting.allow("dryRun", {"false"}, "penstock check tries a job without writing");
  const Speed speed = read_speed(setting.child("speed"), of_channel);
  Node settings = map_at(setting.at());
  if (speed.names_channels) put(settings, "concurrency", std::to_string(std::min(draft.channels, kMostChannels)));
  put(settings, "max_rejects", reject_limit(setting));
  const std::span<const Node> contents = job.require_items("content");
  if (contents.size() > 1) draft.notice("as in DataX, only the first entry of 'content' is run");
  if (!contents.empty()) add_steps(Section(draft, contents.front()), speed);
  refuse_unread_keys(draft);
  return settings;
}

// Finds the variables that have no value. With `braces`, a $name gets them, and so becomes a parameter too.
void find_unset(Node& node, bool braces, std::set<std::string>& braced, std::set<std::string>& bare) {
  if (node.key == "password") return;
  for (Node& item : node.items) find_unset(item, braces, braced, bare);
  std::string& text = node.text;
  for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at + 1)) {
    const bool has_braces = text.compare(at, 2, "${") == 0;
    const size_t start = at + (has_braces ? 2 : 1);
    const std::string name(take_while(std::string_view(text).substr(start), is_ascii_word));
    const char before = at == 0 ? ' ' : text[at - 1], after = text[start + name.size()];
    if (name.empty() || before == '$') continue;
    if (has_braces && after == '}') braced.insert(name);
    // Not v$session, $1 or a $quote$.
    if (has_braces || is_letter(before) || is_digit(name[0]) || after == '$') continue;
    bare.insert(name);
    if (braces) text.replace(start, name.size(), "{" + name + "}");
  }
}

Node parameters_of(Draft& draft) {
  std::set<std::string> braced, bare;
  const bool runs = draft.use == Use::run;
  find_unset(draft.connections, !runs, braced, bare);
  find_unset(draft.steps, !runs, braced, bare);
  if (runs && !bare.empty())
    draft.notice("no value is given for $" + join({bare.begin(), bare.end()}, ", $") + ", which stays as written");
  braced.merge(bare);
  Node parameters = map_at(0);
  for (const std::string& name : runs ? std::set<std::string>() : braced) {
    if (name != "bizdate" && !format_date(name, 0)) parameters.items.push_back({.key = name});
  }
  return parameters;
}

void hide_passwords(Node& document, Translation& result, Use use) {
  for (Node& connection : std::ranges::find(document.items, "connections", &Node::key)->items) {
    const auto password = std::ranges::find(connection.items, "password", &Node::key);
    if (password == connection.items.end() ||
        (password->text.starts_with("${env:") && password->text.find('}') + 1 == password->text.size()))
      continue;
    std::string variable = connection.key + "_PASSWORD";
    std::ranges::transform(variable, variable.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
    password->text = "${env:" + variable + "}";
    if (use == Use::import)
      result.notices.push_back(fmt::format("the password of {} is left out: put it in the environment variable {}",
                                           connection.key, variable));
  }
}

// One with parameters can be checked only when they have values.
void check_imported(Translation& result) {
  Node document = result.document;
  if (!result.problems.empty() || document.find("params") != nullptr) return;
  for (Node& section : document.items) {
    for (Node& connection : section.key == "connections" ? std::span(section.items) : std::span<Node>())
      std::erase_if(connection.items, [](const Node& entry) { return entry.key == "password"; });
  }
  result.problems = load_document(std::move(document), ".", {}).problems;
}

Arguments day_among(const Arguments& variables) {
  Arguments day;
  for (const auto& [name, value] : variables) {
    if (name == "bizdate" && value.size() == 8 && is_digits(value)) day = {{name, value}};
  }
  return day;
}

}  // namespace

Translation translate(std::string_view bytes, const Arguments& variables, Use use) {
  Translation result{.source = normalize_text(bytes)};
  std::set<std::string> used = {"bizdate", kSslVariable};
  const Node root = parse_job(result.source, variables, used, result.problems);
  if (!result.problems.empty()) return result;
  Draft draft(result, use);
  for (const auto& [name, value] : variables) {
    if (name == kSslVariable) draft.ssl_mode = value;
    if (!used.contains(name)) draft.notice("the job does not use the variable " + shown(name));
  }
  Node settings;
  if (root.find("job") != nullptr) {
    settings = read_job(Section(draft, root));
  } else {
    draft.refuse(root.at, "this is no DataX job: it has no 'job'");
  }
  if (!draft.idle_keys.empty())
    draft.notice("these have no effect in Penstock: " + join({draft.idle_keys.begin(), draft.idle_keys.end()}));
  Node& document = result.document = map_at(root.at);
  put(document, "params", parameters_of(draft));
  put(document, "connections", draft.connections);
  put(document, "settings", settings);
  put(document, "steps", draft.steps);
  if (use != Use::run && is_given(draft.connections)) hide_passwords(document, result, use);
  if (use == Use::import) check_imported(result);
  std::ranges::stable_sort(result.problems, {}, &Problem::at);
  return result;
}

Loaded load_job(std::string_view bytes, const Arguments& variables, Purpose purpose) {
  Translation translation = translate(bytes, variables, Use::run);
  Loaded loaded = translation.problems.empty()
                      ? load_document(std::move(translation.document), ".", day_among(variables), purpose)
                      : Loaded{.problems = std::move(translation.problems)};
  loaded.source = std::move(translation.source);
  loaded.notices.append_range(translation.notices);
  loaded.bad_row_hint =
      "unlike DataX, Penstock allows no bad row unless job.setting.errorLimit does, as {\"record\": 100}";
  return loaded;
}

}  // namespace penstock::datax
