// What users write in a pipeline or on the command line.
#include <algorithm>

#include "connectors/mysql/escapes.h"
#include "connectors/odbc/script.h"
#include "connectors/streamload/addresses.h"
#include "core/calendar.h"
#include "core/host.h"
#include "core/strings.h"
#include "http/url.h"
#include "pipeline/create_script.h"
#include "pipeline/date_format.h"
#include "pipeline/field_list.h"
#include "pipeline/load.h"
#include "pipeline/mistakes.h"
#include "pipeline/sql_parameters.h"
#include "pipeline/sql_tokens.h"
#include "pipeline/table_pattern.h"
#include "pipeline/type_name.h"
#include "pipeline/units.h"
#include "pipeline/url.h"
#include "server/reading_sql.h"
#include "target.h"

namespace penstock::fuzz {
namespace {

constexpr int64_t kScheduled = make_timestamp({.year = 2024, .month = 3, .day = 31}, 3600 * kMicrosPerSecond);

// With ${v} defined.
Resolver resolver_with(const std::string& value) {
  Parameters parameters(kScheduled);
  parameters.define("v", value);
  return [parameters](std::string_view rest) mutable { return parameters.resolve(rest); };
}

const Dialect& take_dialect(Input& input) { return require_dialect(input.line()); }

void read_url(Input input) {
  const std::string url =
      bind_url(input.rest().substr(input.rest().find('\n') + 1), resolver_with(Input(input).line()));
  shown(url);
  perhaps([&] { options_in_url(url); });
  const Endpoint endpoint = parse_url(url, "/folder");
  require(endpoint.port >= 0 && endpoint.port <= 65'535, "the port is one");
  if (find_dialect(endpoint.system)->protocol != Protocol::streamload) return;
  streamload::sql_frontends(endpoint);
  streamload::http_backends(endpoint);
}

void read_http_url(Input input) {
  require(http::percent_decode(http::percent_encode(input.rest())) == input.rest(), "encoded text decodes");
  http::percent_decode(input.rest());
  is_loopback(input.text());
  const auto url = http::parse_url(input.text());
  if (!url) throw Error(ErrorKind::invalid, "no URL");
  require(http::parse_url(url->text()).value_or(http::Url()).address() == url->address(), "a URL keeps its address");
}

void read_table_expression(Input input) {
  const std::string name = input.line();
  if (!name.empty()) {
    perhaps([&] { require(parse_table_name(spell_name(name)).name == name, "a spelled name reads back"); });
  }
  for (const TablePattern& pattern : parse_table_expression(bind_table_expression(input.rest(), resolver_with(name)))) {
    require(!pattern.table.is_exact() || pattern.table.matches(name) == (pattern.table.pieces[0] == name),
            "a name without a star matches only itself");
    std::ignore = pattern.table.matches(name);
  }
}

void read_parameters(Input input) {
  Parameters parameters(kScheduled);
  parameters.define("bizdate", input.line());
  format_date(input.rest(), kScheduled);
  substitute(input.rest(), [&](std::string_view rest) { return parameters.resolve(rest); });
}

void read_amount(Input input) {
  for (const Units* units : {&kBytes, &kMilliseconds}) {
    if (const auto amount = units->parse(input.rest()))
      require(units->parse(units->show(*amount)) == amount, "an amount reads back");
  }
}

void bind_parameters(Input input) {
  const Syntax syntax = syntax_of(take_dialect(input));
  const std::string value = input.line();
  // As a word, a value may be a keyword.
  const auto shape = [&](const std::string& given) {
    const std::string bound = bind_sql(input.rest(), syntax, resolver_with(given));
    return std::ranges::count(sql_tokens(bound, syntax), ";");
  };
  const auto plain = shape("x y");
  require(shape(value + " ") == plain, "no value adds or hides a statement");
}

void read_sql(Input input) {
  const Dialect& dialect = take_dialect(input);
  const Syntax syntax = syntax_of(dialect);
  mysql::without_backslash_escapes(input.rest());
  perhaps([&] { is_type_name(syntax, input.rest()); });
  perhaps([&] { server::require_reading_sql(input.text(), true, dialect); });
  perhaps([&] { server::could_still_write(input.text(), dialect); });
  perhaps([&] { odbc::split_script(syntax, input.rest()); });
  const TableName tables[] = {{"s", "t"}, {"", "u"}};
  perhaps([&] { read_create_script(dialect, input.rest(), tables, "s"); });
  const std::vector<SqlToken> tokens = sql_tokens(syntax, input.rest());
  if (tokens.empty()) return;
  for (const SqlToken& token : tokens) std::ignore = token.name();
  const std::string bare = without_comments(tokens);
  require(std::ranges::equal(tokens, surely([&] { return sql_tokens(syntax, bare); }), {}, &SqlToken::written,
                             &SqlToken::written),
          "SQL without its comments has the same tokens");
}

void read_type_name(Input input) {
  const auto type = parse_type_name(input.rest());
  if (!type) throw Error(ErrorKind::invalid, "no type");
  require(type->kind != Kind::decimal || (type->scale <= type->precision && type->precision <= kMaxDecimalDigits),
          "a decimal fits its storage");
  to_string(*type);
}

void read_field_list(Input input) {
  const std::string pasted = with_plain_spaces(normalize_text(input.rest()));
  const std::string_view text = without_heading(pasted);
  to_field_specs(form_of(text) == FieldListForm::ddl ? parse_ddl_fields(text) : parse_text_fields(text));
}

void read_pipeline(Input input) {
  const Loaded loaded = load_text(input.rest(), "/folder", {{"v", "1"}});
  for (const Problem& problem : loaded.problems) position_in(loaded.source, problem.at);
}

Names pipelines() {
  Names seeds = seed_files(".yaml");
  seeds.emplace_back(R"yaml(version: 1
params: {day: "${yyyy-MM-dd-1}", v: null}
settings: {memory: 64MB, timeout: 1.5 min, concurrency: 2}
connections: {a: "mysql://u:p@h/d", b: {url: "starrocks://h/d?http_port=1", password: "${v}"}}
steps:
  - &first {name: i, type: input, connection: a, table: "t_[01-03]", filter: "d = ${day}", incremental: {field: id}}
  - {<<: *first, name: j, fields: '[{"index": 1, "name": "id", "type": "int", "key": true}]'}
  - {name: u, type: union, from: [i, j]}
  - {name: m, type: mask, from: u, fields: [id]}
  - name: o
    type: output
    from: m
    connection: b
    table: t
    batch: {rows: 10, bytes: 1MB}
    create: {sql: "CREATE TABLE t (id INT)"}
)yaml");
  return seeds;
}

}  // namespace

Targets pipeline_targets() {
  return {
      {"url",
       read_url,
       {"p@ss\nmysql://u:${v}@[::1]:3306/d%20b?sslmode=verify-ca&sslrootcert=ca.pem", "\nduckdb:../a.duckdb",
        "\njdbc:postgresql://h/d?currentSchema=s&user=u", "\njdbc:oracle:thin:u/p@//h:1521/service",
        "\njdbc:oracle:thin:@h:1521:sid", "\njdbc:sqlserver://h:1433;databaseName=d;password={a;b}",
        "\njdbc:db2://h:50000/d:currentSchema=S;", "\nstarrocks://u@h:9030/d?frontends=a:1,b&backends=c&http_port=2",
        "milvus://h\n${v}/d?token=t"}},
      {"http_url", read_http_url, {"https://u:p@[::1]:8443/a%20b?c=d#e", "http://localhost"}},
      {"table_expression",
       read_table_expression,
       {"orders_07\norders_[01-12];archive_*.ord*s_*;!orders_03", "a.b\n`x y`.\"${v}\",t_${yyyymmdd}",
        "db_[0-1].t\n${v}"}},
      {"parameters",
       read_parameters,
       {"20240229\n${bizdate} ${yyyy-MM-dd-7} $${x} ${yyyymm+1}", "2024-01-31\n$[yyyymmddhh24miss-1/24]",
        "20240101\nyyyy-MM-dd HH:mm:ss+3"}},
      {"amount", read_amount, {"32MB", "1.5 min", "0.25GiB", "90"}},
      {"sql_parameters",
       bind_parameters,
       {"mysql\n';\\\nSELECT ${v}, '${v}\\'', `${v}` /* c */ FROM t WHERE a IN (${v}) # ${v}\nLIMIT 1",
        "postgresql\n$a$;\nDO $a$ x ${v}; $a$; SELECT E'${v}' '${v}', U&\"${v}\", $$${v}$$ -- c",
        "sqlserver\n];\nSELECT [${v}] /* c */", "oracle\n]';\nSELECT q'[a]', ${v}", "milvus\n\";\na == \"${v}\""}},
      {"sql_words",
       read_sql,
       {"mysql\nCREATE TABLE IF NOT EXISTS s.`t` (a INT COMMENT 'x\\'y') /* c */; # d\nCREATE TABLE u (b TEXT)",
        "postgresql\nCREATE TABLE \"t\" (a int DEFAULT E'\\'' || $x$;$x$); COMMENT ON COLUMN t.a IS 'c' -- d",
        "sqlserver\nWITH c AS (SELECT [a]]b], f(1) FROM t) SELECT NEXT VALUE FOR s", "duckdb\nDECIMAL(10, 2)[]",
        "oracle\nSELECT q'{a}' FROM dual"}},
      {"type_name",
       read_type_name,
       {"decimal(65, 30) unsigned zerofill", "enum('a''b', 'c\\\\')", "timestamp(3) with time zone", "halfvec(768)"}},
      {"field_list",
       read_field_list,
       {"// Example:\n1,id,bigint,Long,the key\n2,price,decimal(10,2),Double,\"a, b\"", "id\tint\nnote\tenum('a')\n",
        "a,int;b,text.c,date",
        "CREATE TABLE `t` (\n `id` int unsigned NOT NULL COMMENT 'k', -- c\n e enum('a') /* d */, PRIMARY KEY (id));"}},
      {"pipeline", read_pipeline, pipelines()},
  };
}

}  // namespace penstock::fuzz
