#include "datax/draft.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"

namespace penstock::datax {
namespace {

const Node kAbsent;

bool is_remark(const std::string& key) {
  return key.starts_with("comment") || key.starts_with("remark") || key == "description" ||
         key.find_first_of("_#/") == 0;
}

std::string unused_name(const std::string& wanted, const std::function<bool(const std::string&)>& is_taken) {
  std::string name = wanted;
  for (int number = 2; is_taken(name); ++number) name = fmt::format("{}_{}", wanted, number);
  return name;
}

}  // namespace

Node scalar(std::string text, size_t at) { return {.kind = Node::Kind::scalar, .text = std::move(text), .at = at}; }

Node list_of(const Names& texts, size_t at) {
  Node list{.kind = Node::Kind::list, .at = at};
  for (const std::string& text : texts) list.items.push_back(scalar(text, at));
  return list;
}

Node map_at(size_t at) { return {.kind = Node::Kind::map, .at = at}; }

void put(Node& map, const std::string& key, Node value) {
  if (!is_given(value)) return;
  value.key = key;
  value.key_at = value.at;
  map.items.push_back(std::move(value));
}

void put(Node& map, const std::string& key, std::string text) { put(map, key, scalar(std::move(text), map.at)); }

std::string sql_text(std::string_view text) { return enclose(text, '\''); }
std::string sql_name(std::string_view name) {
  return name.starts_with("column_") && is_digits(name.substr(7)) ? std::string(name) : enclose(name, '"');
}
std::string numbered(size_t index) { return fmt::format("column_{}", index + 1); }

std::string Connection::url() const {
  if (address.empty()) return system + ":" + database;
  std::string account;
  for (const char c : user)
    account += std::string_view("%/?@#:& ").contains(c) ? "%" + to_hex({&c, 1}) : std::string(1, c);
  return fmt::format("{}://{}{}{}/{}{}{}", system, account, account.empty() ? "" : "@", address, database,
                     options.empty() ? "" : "?", join(options, "&"));
}

void Draft::refuse(size_t at, std::string message, std::string hint) {
  const auto is_same = [&](const Problem& known) { return known.at == at && known.message == message; };
  if (result_.problems.size() < kMaxProblems && std::ranges::none_of(result_.problems, is_same))
    result_.problems.push_back({.at = at, .message = std::move(message), .hint = std::move(hint)});
}

void Draft::notice(const std::string& text) {
  if (!std::ranges::contains(result_.notices, text)) result_.notices.push_back(text);
}

Node& Draft::add_step(const std::string& name, const std::string& type, size_t at, Flow& flow) {
  const auto is_like = [&](const Node& step) { return step.items[0].text.starts_with(name); };
  const auto earlier = std::ranges::count_if(steps.items, is_like);
  Node step = map_at(at);
  put(step, "name", earlier == 0 ? name : fmt::format("{}_{}", name, earlier + 1));
  put(step, "type", type);
  put(step, "from", std::exchange(flow.step, step.items[0].text));
  return steps.items.emplace_back(std::move(step));
}

std::string Draft::connect(Connection connection) {
  const auto chooses_tls = [](const std::string& option) {
    const std::string name = lower(option.substr(0, option.find('=')));
    return name == "sslmode" || name == "ssl" || name == "usessl" || name == "requiressl";
  };
  if (!ssl_mode.empty() && std::ranges::none_of(connection.options, chooses_tls))
    connection.options.push_back("sslmode=" + ssl_mode);
  const std::string url = connection.url();
  for (const Node& known : connections.items) {
    const Node* password = known.find("password");
    if (known.items[0].text == url && (password == nullptr ? "" : password->text) == connection.password.text)
      return known.key;
  }
  const bool is_name = !connection.database.empty() && is_letter(connection.database[0]) &&
                       std::ranges::all_of(connection.database, is_ascii_word);
  std::string fallback = connection.system;
  std::ranges::replace(fallback, '-', '_');
  const std::string name = unused_name(is_name ? lower(connection.database) : fallback,
                                       [this](const std::string& each) { return connections.find(each) != nullptr; });
  Node entry = map_at(connection.at);
  put(entry, "url", url);
  put(entry, "password", std::move(connection.password));
  put(connections, name, std::move(entry));
  return name;
}

void Draft::name_columns(Flow& flow, size_t at) {
  if (flow.columns.empty() && !std::exchange(flow.is_numbered, true))
    put(add_step("numbered", "select", at, flow), "numbered", "true");
}

std::string Draft::column_at(Flow& flow, size_t index, size_t at) {
  name_columns(flow, at);
  if (index < flow.columns.size()) return flow.columns[index];
  if (!flow.columns.empty())
    refuse(at, fmt::format("there is no column {}: the reader gives {}, counted from 0", index, flow.columns.size()));
  return numbered(index);
}

Section::Section(Draft& owner, const Node& node) : draft(owner), node_(node) {
  if (node.kind == Node::Kind::map) {
    draft.opened.push_back(&node);
  } else if (is_given(node)) {
    draft.refuse(node.at, (node.key.empty() ? "this" : shown(node.key)) + " should be an object, in { }");
  }
}

const Node* Section::find(std::string_view key) const {
  const Node* found = node_.kind == Node::Kind::map ? node_.find(key) : nullptr;
  if (found == nullptr) return nullptr;
  draft.read.insert(found);
  return found->kind == Node::Kind::null ? nullptr : found;
}

Node Section::operator[](std::string_view key) const {
  const std::span<const Node> values = items(key);
  if (values.size() == 1 && values[0].kind == Node::Kind::scalar) return values[0];
  if (!values.empty()) draft.refuse(values[0].at, shown(key) + " takes one value");
  return {.at = at()};
}

Node Section::require(std::string_view key) const {
  return require_items(key).empty() ? Node{.at = at()} : (*this)[key];
}

Section Section::child(std::string_view key) const {
  const Node* found = find(key);
  return {draft, found == nullptr ? kAbsent : *found};
}

std::span<const Node> Section::items(std::string_view key) const {
  const Node* found = find(key);
  if (found == nullptr) return {};
  return found->kind == Node::Kind::list ? std::span(found->items) : std::span(found, 1);
}

std::span<const Node> Section::require_items(std::string_view key) const {
  const std::span<const Node> found = items(key);
  if (std::ranges::any_of(found, is_given)) return found;
  draft.refuse(at(), shown(key) + " is missing");
  return {};
}

std::vector<Node> Section::texts(std::string_view key) const {
  std::vector<Node> found;
  for (const Node& item : items(key)) {
    if (!item.items.empty()) draft.refuse(item.at, shown(key) + " takes a list of texts");
    if (!trim(item.text).empty()) found.push_back(scalar(std::string(trim(item.text)), item.at));
  }
  return found;
}

bool Section::flag(std::string_view key, bool otherwise) const {
  const std::string value = allow(key, {"true", "false"});
  return value.empty() ? otherwise : value == "true";
}

std::optional<int64_t> Section::number(std::string_view key) const {
  const Node value = (*this)[key];
  return is_given(value) ? whole_number(draft, value, shown(key)) : std::nullopt;
}

void Section::pass_over(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) {
    if (const Node* found = find(key); found != nullptr && is_given(*found)) draft.idle_keys.emplace(key);
  }
}

std::string Section::allow(std::string_view key, const Names& values, const std::string& hint) const {
  const Node value = (*this)[key];
  std::string word = lower(trim(value.text));
  if (word.empty() || std::ranges::any_of(values, [&](const std::string& each) { return lower(each) == word; }))
    return word;
  draft.refuse(value.at, fmt::format("{} cannot be {}", shown(key), shown(value.text)),
               hint.empty() ? "choose from: " + join(values) : hint);
  return {};
}

std::optional<int64_t> whole_number(Draft& draft, const Node& node, std::string_view what) {
  std::string_view text = trim(node.text);
  if (text.ends_with(".0")) text.remove_suffix(2);
  if (text.size() < 19 && is_digits(text.substr(text.starts_with('-') ? 1 : 0))) return to_integer(text);
  draft.refuse(node.at, fmt::format("{} takes a whole number, not {}", what, shown(node.text)),
               text.contains('$') ? "give the variable its value with -p \"-DNAME=VALUE\"" : "");
  return std::nullopt;
}

void refuse_unread_keys(Draft& draft) {
  for (const Node* map : draft.opened) {
    for (const Node& entry : map->items) {
      if (draft.read.contains(&entry) || !is_given(entry) || is_remark(entry.key)) continue;
      draft.refuse(entry.key_at, "Penstock cannot honour " + shown(entry.key) + " here",
                   entry.key.starts_with('*') ? "give the value itself, or as ${env:NAME}, under a key without the *"
                                              : "check its spelling and its place, or remove it");
    }
  }
}

}  // namespace penstock::datax
