// txtfilereader, txtfilewriter, streamreader and streamwriter.
#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <random>

#include "core/strings.h"
#include "datax/plugins.h"
#include "pipeline/mistakes.h"

namespace penstock::datax {
namespace {

namespace fs = std::filesystem;

Node foreign_encoding(const Section& parameter) {
  const Node encoding = parameter["encoding"];
  const std::string name = lower(trim(encoding.text));
  return name == "utf-8" || name == "utf8" ? Node() : scalar(name, encoding.at);
}

Node delimiter(const Section& parameter, const std::string& otherwise) {
  const Node given = parameter["fieldDelimiter"];
  return is_given(given) ? given : scalar(otherwise, parameter.at());
}

void put_csv_config(const Section& config, Node& options) {
  config.pass_over({"safetySwitch", "caseSensitive", "captureRawRecord"});
  config.allow("trimWhitespace", {"false"}, "a value keeps its spaces; a compute step can trim them");
  config.allow("useComments", {"false"});
  config.allow("skipEmptyRecords", {"true", "false"});
  const Node quote = config["textQualifier"];
  const bool is_code = quote.text.size() > 1 && count_digits(quote.text) == quote.text.size();
  const std::string mark = is_code ? std::string(1, static_cast<char>(to_integer(quote.text))) : quote.text;
  put(options, "quote", scalar(config.flag("useTextQualifier", true) ? mark : "none", quote.at));
  if (config.allow("escapeMode", {"1", "2"}) == "2") put(options, "escape", "\\");
}

Pick file_column(const Section& column) {
  const std::string type = column.allow("type", {"string", "long", "double", "boolean", "date"});
  const Node format = column["format"];
  const int64_t index = column.number("index").value_or(-1);
  if ((index < 0) == (column.find("value") == nullptr))
    column.draft.refuse(column.at(), "a column has either an 'index', from 0, or a 'value'");
  if (index < 0) return {.expression = constant(column, type, format)};
  const std::string field = numbered(index);
  if (type == "date" && is_given(format))
    return {.expression = fmt::format("strptime({}, {})", field, sql_text(date_pattern(column.draft, format)))};
  static const std::map<std::string, std::string> kTypes = {
      {"long", "bigint"}, {"double", "decimal"}, {"boolean", "boolean"}, {"date", "timestamp"}};
  return {.field = field, .type = kTypes.contains(type) ? kTypes.at(type) : ""};
}

std::string random_value(const Section& column, const std::string& type, const Node& range) {
  const std::vector<std::string_view> ends = split(range.text, ',');
  if (ends.size() != 2) {
    column.draft.refuse(range.at, "'random' takes two values and a comma");
    return "NULL";
  }
  if (type == "date") {
    const Node format = column["dateFormat"];
    const std::string pattern = is_given(format) ? date_pattern(column.draft, format) : "%Y-%m-%d %H:%M:%S";
    const auto end = [&](size_t i) {
      return fmt::format("strptime({}, {})", sql_text(trim(ends[i])), sql_text(pattern));
    };
    return fmt::format("{0} + to_seconds(floor(random() * (date_diff('second', {0}, {1}) + 1)))", end(0), end(1));
  }
  const auto end = [&](size_t i) {
    return whole_number(column.draft, scalar(std::string(ends[i]), range.at), "each end of 'random'").value_or(0);
  };
  const int64_t low = end(0), high = end(1);
  if (type == "bool") return low == high ? "true" : fmt::format("random() * {} >= {}", low + high, low);
  if (low < 0 || low > high) column.draft.refuse(range.at, "'random' takes the lower end first, and nothing negative");
  if (type == "double") return fmt::format("{} + random() * {}", low, high - low + 1);
  std::string number = fmt::format("{} + CAST(floor(random() * {}) AS BIGINT)", low, high - low + 1);
  if (type == "long") return number;
  return fmt::format(
      "coalesce(array_to_string([substr('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz', "
      "1 + CAST(floor(random() * 62) AS INT), 1) FOR i IN range({})], ''), '')",
      number);
}

// The files whose names start as `file`'s does.
Names namesakes(const fs::path& file) {
  Names found;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(file.parent_path(), absent)) {
    if (entry.path().filename().string().starts_with(file.filename().string()))
      found.push_back(entry.path().filename());
  }
  return found;
}

// DataX gives each run files of new names, and `writeMode` says what becomes of the earlier ones.
Node file_to_write(const Section& parameter) {
  Draft& draft = parameter.draft;
  const Node name = parameter.require("fileName"), mode_node = parameter.require("writeMode");
  const std::string mode = parameter.allow("writeMode", {"truncate", "append", "nonConflict"});
  const fs::path stem = fs::path(parameter.require("path").text) / name.text;
  const std::string suffix(trim(parameter["suffix"].text));
  const bool runs = draft.use == Use::run;
  if (mode == "append") {
    if (!runs) draft.notice("writeMode append: the file is named after the time of the run, to the second");
    return scalar(fmt::format("{}__$[yyyyMMddHHmiss]{}{}", stem.string(),
                              runs ? fmt::format("_{:08x}", std::random_device()()) : "", suffix),
                  name.at);
  }
  Names others = runs && is_given(name) ? namesakes(stem) : Names();
  if (mode == "truncate") std::erase(others, stem.filename().string() + suffix);
  if (!others.empty()) {
    draft.refuse(
        mode_node.at,
        fmt::format("{} is in the folder, and its name starts with {}", shown(others.front()), shown(name.text)),
        mode == "truncate" ? "remove it: Penstock replaces the one file that it writes, and deletes no other" : "");
  }
  if (mode == "nonconflict" && !runs)
    draft.refuse(mode_node.at, "a pipeline cannot honour 'nonConflict', as it replaces its file",
                 "use truncate or append");
  return scalar(stem.string() + suffix, name.at);
}

}  // namespace

Flows read_text_files(const Plugin& plugin, bool /*by_table*/) {
  const Section& parameter = plugin.parameter;
  Draft& draft = parameter.draft;
  parameter.allow("compress", {"gzip"}, "unpack the files, or compress them with gzip");
  parameter.allow("fileFormat", {"csv", "text"});
  Node options = map_at(parameter.at());
  put(options, "format", "csv");
  put(options, "delimiter", delimiter(parameter, ","));
  put(options, "encoding", foreign_encoding(parameter));
  put(options, "header", "false");
  if (parameter.flag("skipHeader")) put(options, "skip_rows", "1");
  put(options, "guess_types", "false");
  const Node null_text = parameter["nullFormat"];
  put(options, "null_text", null_text);
  if (null_text.kind == Node::Kind::null || is_given(null_text)) put(options, "empty_is_null", "false");
  const Section config = parameter.child("csvReaderConfig");
  put_csv_config(config, options);
  if (config.find("trimWhitespace") == nullptr)
    draft.notice("spaces around a value of a text file are kept, where DataX trims them");

  std::vector<Pick> picks;
  const std::span<const Node> columns = parameter.items("column");
  for (const Node& column : columns) {
    if (columns.size() > 1 || column.text != "*") picks.push_back(file_column(Section(draft, column)));
  }
  Flows flows;
  for (Node path : parameter.require_items("path")) {
    std::error_code absent;
    if (path.text.ends_with('/') || (draft.use != Use::upload && fs::is_directory(path.text, absent)))
      path.text = fs::path(path.text) / "*";
    Flow& flow = flows.emplace_back(Flow{.is_numbered = true});
    Node& step = draft.add_step("reader", "input", path.at, flow);
    put(step, "path", path);
    step.items.append_range(options.items);
    if (!picks.empty()) arrange(draft, flow, picks, columns.front().at);
  }
  return flows;
}

Flows read_generated(const Plugin& plugin, bool /*by_table*/) {
  const Section& parameter = plugin.parameter;
  Draft& draft = parameter.draft;
  Flow flow;
  Names values;
  for (const Node& node : parameter.require_items("column")) {
    const Section column(draft, node);
    const std::string type = column.allow("type", {"string", "long", "bool", "double", "date", "bytes"});
    const Node range = column["random"], format = column["dateFormat"];
    if (!is_given(range) && column.find("value") == nullptr)
      draft.refuse(node.at, "a column needs a 'value' or 'random'");
    flow.columns.push_back(numbered(values.size()));
    const bool is_random = !is_given(column["value"]) && is_given(range);
    values.push_back((is_random ? random_value(column, type, range) : constant(column, type, format)) + " AS " +
                     flow.columns.back());
  }
  const Node count = parameter.require("sliceRecordCount");
  const int64_t rows = is_given(count) ? whole_number(draft, count, "'sliceRecordCount'").value_or(1) : 1;
  if (rows < 1) draft.refuse(count.at, "'sliceRecordCount' is at least 1");
  put(draft.add_step("reader", "input", parameter.at(), flow), "query",
      fmt::format("SELECT\n  {}\nFROM range({})", join(values, ",\n  "), Int128{rows} * draft.channels));
  return {flow};
}

Outputs write_text_file(const Plugin& plugin) {
  const Section& parameter = plugin.parameter;
  Draft& draft = parameter.draft;
  Node place = map_at(parameter.at()), header = list_of({}, parameter.at());
  put(place, "path", file_to_write(parameter));
  put(place, "format", "csv");
  put(place, "compression", parameter.allow("compress", {"gzip"}).empty() ? "none" : "gzip");
  put(place, "delimiter", delimiter(parameter, ","));
  if (parameter.allow("fileFormat", {"text", "csv"}) != "csv") put(place, "quote", "none");
  put(place, "encoding", foreign_encoding(parameter));
  const Node null_text = parameter["nullFormat"], old_format = parameter["format"], format = parameter["dateFormat"];
  put(place, "null_text", null_text.kind == Node::Kind::null ? scalar("null", place.at) : null_text);
  put(place, "date_format", date_pattern(draft, is_given(format) ? format : old_format));
  header.items = parameter.texts("header");
  if (!is_given(header)) put(place, "header", "false");
  return {[&draft, place, header](Flow flow) { add_output(draft, flow, place, header); }};
}

Outputs write_printed(const Plugin& plugin) {
  const Section& parameter = plugin.parameter;
  Draft& draft = parameter.draft;
  parameter.pass_over({"encoding"});
  const Node folder = parameter["path"], name = parameter["fileName"];
  const bool prints = parameter.flag("print", true), has_file = is_given(folder) && is_given(name);
  Node place = map_at(parameter.at());
  put(place, "path", has_file ? (fs::path(folder.text) / name.text).string() : (prints ? "/dev/stdout" : "/dev/null"));
  put(place, "format", "csv");
  put(place, "delimiter", delimiter(parameter, "\t"));
  put(place, "null_text", "null");
  put(place, "header", "false");
  return {[&draft, place](Flow flow) { add_output(draft, flow, place, {}); }};
}

}  // namespace penstock::datax
