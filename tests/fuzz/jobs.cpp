// DataX jobs, and what the server reads: JSON, drafts, data sources and schedules.
#include <fmt/format.h>

#include "core/strings.h"
#include "datax/job.h"
#include "server/cron.h"
#include "server/drafts.h"
#include "server/sources.h"
#include "target.h"

namespace penstock::fuzz {
namespace {

using server::Json;

void read_job(Input input) {
  const Arguments variables = datax::parse_definitions(input.line());
  datax::is_job(input.rest());
  // The other uses would look for the job's files on this machine.
  const datax::Translation job = datax::translate(input.rest(), variables, datax::Use::upload);
  for (const Problem& problem : job.problems) position_in(job.source, problem.at);
  if (!job.problems.empty()) throw Error(ErrorKind::invalid, job.problems[0].message);
  server::yaml_of(server::json_of(job.document));
  load_document(job.document, "/folder", {});
}

std::string job_of(std::string_view reader, std::string_view writer, std::string_view transformers = "") {
  return fmt::format(
      "-Da=1 -Db='x y'\n{{\"job\": {{setting: {{speed: {{channel: 2, record: 9}}, errorLimit: {{record: 0}}}}, // c\n"
      "content: [{{reader: {{name: {}}}}}, /* d */ writer: {{name: {}}}}}, transformer: [{}]}},]}}}}",
      reader, writer, transformers);
}

Names jobs() {
  constexpr std::string_view kPrint = "'streamwriter', parameter: {print: false";
  constexpr std::string_view kConstants =
      R"('streamreader', parameter: {sliceRecordCount: ${a}, column: [{type: 'long', random: '3, 4'},
         {type: 'date', value: '1949/10/01', dateFormat: 'yyyy/MM/dd'}, {value: "$b\ud83d\ude00"}])";
  constexpr std::string_view kStore = "endpoint: 'https://i.example', accessId: 'k', accessKey: 's', instanceName: 'i'";
  return {
      job_of(R"('mysqlreader', parameter: {username: 'u', password: 'p', column: ['`id`', "'k'", 'a + 1'],
                splitPk: 'id', where: 'd = ${a}', connection: [{jdbcUrl: ['jdbc:mysql://h/d'], table: ['t_[01-03]']}])",
             R"('postgresqlwriter', parameter: {username: 'u', password: 'p', column: ['a', 'b', 'c'],
                preSql: ['DELETE FROM @table'], connection: [{jdbcUrl: 'jdbc:postgresql://h/d', table: ['s.t']}])"),
      job_of(R"('oraclereader', parameter: {username: 'u', password: 'p',
                connection: [{jdbcUrl: ['jdbc:oracle:thin:@h:1521:s'], querySql: ['SELECT 1', 'SELECT 2']}])",
             "'txtfilewriter', parameter: {path: 'out', fileName: 'f', writeMode: 'truncate', dateFormat: 'yyyy-MM'"),
      job_of(kConstants, kPrint,
             "{name: 'dx_substr', parameter: {columnIndex: 2, paras: ['1', '2']}},"
             "{name: 'dx_replace', parameter: {columnIndex: 2, paras: ['1', '2', 'x']}},"
             "{name: 'dx_pad', parameter: {columnIndex: 0, paras: ['l', '9', '0']}},"
             "{name: 'dx_digest', parameter: {columnIndex: 1, paras: ['md5', 'toUpperCase']}},"
             "{name: 'dx_filter', parameter: {columnIndex: 0, paras: ['>=', '5']}}"),
      job_of(R"('txtfilereader', parameter: {path: ['in/*.csv'], fieldDelimiter: '|', skipHeader: 'true',
                column: [{index: 0, type: 'date', format: 'yyyy.MM.dd HH:mm:ss.SSS'}, {type: 'string', value: 'k'}])",
             R"('starrockswriter', parameter: {username: 'u', password: 'p', loadUrl: ['h:8030'], column: ['a', 'b'],
                connection: [{jdbcUrl: 'jdbc:mysql://h:9030/', selectedDatabase: 'd', table: ['t']}])"),
      job_of(kConstants, R"('milvuswriter', parameter: {endpoint: 'http://h:1', collection: 'c', column: [
                {name: 'id', type: 'Int64', primaryKey: true}, {name: 'v', type: 'FloatVector', dimension: 2},
                {name: 'a', type: 'Array', elementType: 'VarChar', maxLength: 8}])"),
      job_of(fmt::format("'otsreader', parameter: {{{}, table: 't', column: [{{name: 'n'}}, {{type: 'INT', value: 1}}]",
                         kStore),
             fmt::format("'otswriter', parameter: {{{}, table: 'u', primaryKey: ['id'], writeMode: 'PutRow', "
                         "column: [{{name: 'n', type: 'INT'}}]",
                         kStore)),
  };
}

void read_json(Input input) {
  const Json json = Json::parse(input.rest(), 1000);
  require(surely([&] { return Json::parse(json.dump()); }).dump() == json.dump(), "JSON reads back");
}

// The editor saves a pipeline as JSON, and that is written as YAML.
void read_draft(Input input) {
  if (!is_utf8(input.rest())) throw Error(ErrorKind::invalid, "a request is JSON, and so UTF-8");
  const Json document = server::document_of(input.text());
  if (document.is_null()) throw Error(ErrorKind::invalid, "no YAML map");
  server::with_stand_in_values(input.text(), Json::object());
  const std::string text = server::yaml_of(document);
  Json expected = document;
  if (document.empty()) expected.set("steps", Json::array());
  require(surely([&] { return server::document_of(text); }) == expected, "a draft reads back");
  server::up_to_step(document, "report");
}

void read_data_source(Input input) {
  const std::string system = input.line();
  server::kind_of(system);
  server::read_connection(system, Json::parse(input.rest()), {});
}

void read_schedule(Input input) {
  constexpr int64_t kBeforeSummerTime = 1'711'800'000'000;
  const std::string zone = input.line();
  const server::Cron cron(input.text(), zone);
  const int64_t next = cron.next_after(kBeforeSummerTime);
  require(next > kBeforeSummerTime && cron.next_after(next - 1) == next && cron.next_after(next) > next,
          "each time comes once, and in order");
}

}  // namespace

Targets job_targets() {
  return {
      {"datax", read_job, jobs()},
      {"server_json", read_json, {R"({"a":[1,-2.5e3,true,null],"b":{"\u0000é":"\"\\"},"c":18446744073709551615})"}},
      {"draft",
       read_draft,
       {"params: {a: null}\nsteps:\n  - {name: i, type: input, query: \"a\\n b\", fields: ['007', 1.5]}\n"
        "  - name: report\n    from: [i]\n    create: true\nlayout: {i: [0, -1]}"}},
      {"data_source",
       read_data_source,
       {"mysql\n"
        R"({"host":"h","port":1,"database":"d","user":"u","password":"p","options":{"sslmode":"disable"}})"}},
      {"cron",
       read_schedule,
       {"Europe/Berlin\n30 2 * * mon-fri", "UTC\n*/15 0-6/2,9 L jan,DEC ?", "Asia/Tokyo\n@daily"}},
  };
}

}  // namespace penstock::fuzz
