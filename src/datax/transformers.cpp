// The built-in transformers, as compute and filter steps. Positions count from 0 in DataX, and from 1 in SQL.
#include <fmt/format.h>
#include <map>

#include "core/strings.h"
#include "datax/plugins.h"
#include "pipeline/mistakes.h"

namespace penstock::datax {
namespace {

struct Call {
  Draft& draft;
  std::span<const Node> paras;
  std::string field;  // as SQL

  [[nodiscard]] std::string text() const { return "CAST(" + field + " AS VARCHAR)"; }

  [[nodiscard]] int64_t count(size_t index) const {
    const int64_t number = whole_number(draft, paras[index], "this parameter").value_or(0);
    if (number < 0) draft.refuse(paras[index].at, "this parameter cannot be negative");
    return number;
  }

  [[nodiscard]] std::string one_of(size_t index, const Names& words) const {
    for (const std::string& word : words) {
      if (equals_ignoring_case(word, paras[index].text)) return word;
    }
    draft.refuse(paras[index].at, "this parameter cannot be " + shown(paras[index].text),
                 "choose from: " + join(words));
    return words.front();
  }

  // A value that ends before the start is a bad row.
  [[nodiscard]] std::string from_start(const std::string& result) const {
    if (count(0) == 0) return result;
    return fmt::format("CASE WHEN length({0}) < {1} THEN error('the value ends before position {1}') ELSE {2} END",
                       text(), count(0), result);
  }
};

std::string substring(const Call& call) {
  return call.from_start(fmt::format("substr({}, {}, {})", call.text(), call.count(0) + 1, call.count(1)));
}

std::string pad(const Call& call) {
  return fmt::format("{}pad(coalesce({}, ''), {}, {})", call.one_of(0, {"l", "r"}), call.text(), call.count(1),
                     sql_text(call.paras[2].text));
}

std::string replace(const Call& call) {
  return call.from_start(fmt::format("left({0}, {1}) || {2} || substr({0}, {3})", call.text(), call.count(0),
                                     sql_text(call.paras[2].text), call.count(0) + call.count(1) + 1));
}

std::string hash(const Call& call) {
  const std::string digits = fmt::format("{}(coalesce({}, ''))", call.one_of(0, {"md5", "sha1"}), call.text());
  return call.one_of(1, {"toLowerCase", "toUpperCase"}) == "toUpperCase" ? "upper(" + digits + ")" : digits;
}

// DataX drops the rows that match, so this is the condition of those that stay.
std::string opposite(const Call& call) {
  const std::string test = call.one_of(0, {"=", "==", "!=", ">", "<", ">=", "<=", "like", "not like"});
  const std::string value = sql_text(call.paras[1].text);
  const bool means_null = equals_ignoring_case(call.paras[1].text, "null");
  const std::string or_null = call.field + " IS NULL OR ";
  std::string matches = fmt::format("regexp_full_match({}, {})", call.text(), value);
  if (test == "like") return or_null + "NOT " + matches;
  if (test == "not like") return matches;
  if (test == "!=") return means_null ? or_null + call.text() + " = " + value : call.field + " = " + value;
  if (test.starts_with('=')) return (means_null ? call.text() : or_null + call.field) + " <> " + value;
  return fmt::format("{}{} {}{} {}", or_null, call.field, test[0] == '<' ? '>' : '<', test.size() == 1 ? "=" : "",
                     value);
}

struct Transformer {
  size_t paras;
  std::string (*sql)(const Call&);
};

}  // namespace

void add_transformer(const Section& transformer, Flow& flow) {
  static const std::map<std::string, Transformer> kKnown = {{"dx_substr", {2, substring}},
                                                            {"dx_pad", {3, pad}},
                                                            {"dx_replace", {3, replace}},
                                                            {"dx_digest", {2, hash}},
                                                            {"dx_filter", {2, opposite}}};
  Draft& draft = transformer.draft;
  const Node name = transformer.require("name");
  const auto known = kKnown.find(name.text);
  if (known == kKnown.end()) {
    std::ignore = transformer.find("parameter");
    return draft.refuse(name.at, "Penstock cannot run the transformer " + shown(name.text),
                        "import the job without it, and add a compute or filter step");
  }
  const Section parameter = transformer.child("parameter");
  const std::span<const Node> paras = parameter.items("paras");
  const int64_t index = parameter.number("columnIndex").value_or(-1);
  if (index < 0 || paras.size() != known->second.paras)
    return draft.refuse(name.at,
                        fmt::format("{} takes a 'columnIndex' from 0, and {} 'paras'", name.text, known->second.paras));
  const std::string field = draft.column_at(flow, index, parameter["columnIndex"].at);
  const std::string sql = known->second.sql({draft, paras, sql_name(field)});
  if (name.text == "dx_filter") return put(draft.add_step(name.text, "filter", name.at, flow), "where", sql);
  Node fields = map_at(name.at);
  put(fields, field, sql);
  put(draft.add_step(name.text, "compute", name.at, flow), "fields", fields);
}

}  // namespace penstock::datax
