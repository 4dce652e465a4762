// Values as text: numbers, times, vectors, arrays, JSON, and the cells of files.
#include <fast_float/fast_float.h>
#include <algorithm>

#include "../unit/random_values.h"
#include "connectors/files/cell_parser.h"
#include "connectors/files/json_record.h"
#include "connectors/files/type_guess.h"
#include "connectors/mysql/json_numbers.h"
#include "core/cast.h"
#include "core/date_pattern.h"
#include "core/escape.h"
#include "core/float_scan.h"
#include "core/json_check.h"
#include "core/members.h"
#include "core/nested_text.h"
#include "core/row_bytes.h"
#include "core/strings.h"
#include "core/time_zone.h"
#include "core/value_check.h"
#include "core/vectors.h"
#include "pipeline/type_name.h"
#include "target.h"
#include "transforms/steps.h"

namespace penstock::fuzz {
namespace {

Field take_field(Input& input) {
  const std::string name = input.line();
  const auto type = name == "duration" ? Type::of(Kind::duration) : parse_type_name(name);
  if (!type) throw Error(ErrorKind::invalid, "no such type");
  return {.name = "c", .type = *type};
}

Column column_for(const Type& type) {
  Column column;
  column.reset(layout_of(type.kind), 1);
  return column;
}

Column parsed(const Type& type, std::string_view text, Parser parse = nullptr) {
  Column column = column_for(type);
  if (const char* problem = (parse != nullptr ? parse : parser_for(type.kind))(type, text, column, 0))
    throw Error(ErrorKind::data, problem);
  return column;
}

void require_round_trips(const Field& field, const Column& column) {
  Buffer text;
  formatter_for(field.type.kind)(field.type, column, 0, text);
  Batch batch;
  batch.columns = {surely([&] { return parsed(field.type, text.view()); })};
  require(stored_form(batch.columns[0], 0) == stored_form(column, 0), "a value reads back from its text");

  constexpr size_t kOnly[] = {0};
  Buffer packed;
  pack_row(batch, kOnly, 0, packed);
  batch.reset({field}, {.rows = 1});
  require(
      unpack_row(packed.view(), kOnly, 0, batch).empty() && stored_form(batch.columns[0], 0) == stored_form(column, 0),
      "a value reads back from a packed row");
}

void read_value(Input input) {
  const Field field = take_field(input), target = take_field(input);
  const Column column = parsed(field.type, input.rest());
  require_round_trips(field, column);
  require(is_utf8(display_value(field.type, column, 0)), "a value is shown as text");
  Column cast = column_for(target.type);
  std::vector<Fault> faults;
  cast_column(field.type, column, 1, target, cast, faults);
  check_column(field.type, cast, 1, target, faults);
  if (faults.empty()) value_string(target.type, cast, 0);
}

void read_vector(Input input) {
  const auto element = static_cast<Element>(input.choice(6));
  const Field field{.type = Type::vector(input.choice(9), element)};
  perhaps([&] { value_string(field.type, parsed(field.type, input.rest(), unpack_vector), 0); });
  const Column column = parsed(field.type, input.rest());
  if (is_finite_vector(element, column.bytes(0))) require_round_trips({.type = Type::vector(0, element)}, column);
}

void scan_float(Input input) {
  const std::string padded = input.text() + std::string(kBytesScanned, ',');
  const char* end = padded.data() + input.rest().size();
  float quick = 0, exact = 0;
  if (!scan_small_float(padded.data(), end, quick)) throw Error(ErrorKind::data, "left to the full parser");
  require(fast_float::from_chars(padded.data(), end, exact).ptr == end && quick == exact, "both parsers agree");
}

void read_time_zone(Input input) {
  TimeZone zone(input.line());
  const std::string pattern = input.line();
  const auto instant = parsed(Type::of(Kind::instant), input.rest()).get<int64_t>(0);
  const int64_t wall_time = zone.wall_time(instant);
  require(zone.instant(wall_time).value_or(instant) == instant, "a wall time leads back to its instant");
  Buffer out;
  if (!is_infinite(wall_time)) append_by_pattern(pattern, split_timestamp(wall_time), out);
}

void read_nested(Input input) {
  const Field member = take_field(input);
  const Column column = parsed(Type::text(), input.rest());
  std::vector<Fault> faults;
  for (const Nesting nesting : {Nesting::array, Nesting::list, Nesting::range, Nesting::ranges, Nesting::record}) {
    const Field inner{.nesting = Nesting::array, .members = {member}};
    check_members({}, column, 1, {.nesting = nesting, .members = {member, inner}}, faults);
  }
  NestedText before, after;
  const bool is_flat = before.read_array(input.rest()) && !before.has_inner_arrays();
  Column respelled = column_for(Type::text());
  respell_arrays(Type::text(), column, 1, {.nesting = Nesting::array, .members = {member}}, respelled, faults);
  require(!is_flat || (after.read_array(respelled.bytes(0)) && after.members() == before.members()),
          "an array keeps its members in PostgreSQL's spelling");
  respelled = column_for(Type::text());
  respell_arrays(Type::text(), column, 1, {.nesting = Nesting::json_array, .members = {member}}, respelled, faults);
}

void read_json(Input input) {
  const std::string_view text = input.rest();
  std::ignore = has_nul_escape(text) + has_repeated_key(text) + has_wide_number(text);
  perhaps([&] {
    std::string respelled;
    mysql::append_respelled_json(text, respelled);
    require(!is_json(text) || is_json(respelled), "respelled JSON is JSON");
  });
  static files::JsonRecordParser first, second;
  const auto members = first.members(text);
  Buffer object;
  for (const auto& [key, form, value] : members) {
    object.push(object.empty() ? '{' : ',');
    append_json_string(key, object);
    object.push(':');
    form == files::JsonMember::Form::string ? append_json_string(value, object) : object.append(value);
  }
  object.append(members.empty() ? "{}" : "}");
  const auto again = surely([&] { return second.members(object.view()); });
  require(std::ranges::equal(members, again, {}, &files::JsonMember::text, &files::JsonMember::text),
          "the members of an object read back");
}

void guess_type(Input input) {
  const FileOptions options{.date_order = static_cast<DateOrder>(input.choice(3)),
                            .decimal_comma = input.choice(2) == 1};
  if (!is_utf8(input.rest())) throw Error(ErrorKind::data, "the file's reader refuses this before the guess sees it");
  auto cells = split(input.rest(), '\n');
  std::erase(cells, "");
  files::TypeGuess guess("c", options);
  for (const std::string_view cell : cells) guess.add(cell);
  const Schema fields = {guess.field()};
  files::CellParser parser(fields[0], options.decimal_comma);
  Batch batch;
  batch.reset(fields, {.rows = cells.size()});
  for (const std::string_view cell : cells) parser.parse(cell, batch.columns[0], batch.rows++, batch.faults);
  // A date that is not in the order given is rightly a bad row.
  const bool has_given_order = options.date_order != DateOrder::unknown && has_date(fields[0].type.kind);
  require(batch.faults.empty() || has_given_order, "every cell is a value of the guessed type");
}

void read_cell(Input input) {
  Field field = take_field(input);
  files::set_date_order(field, static_cast<DateOrder>(input.choice(3)));
  files::CellParser parser(field, input.choice(2) == 1);
  Batch batch;
  batch.reset({field}, {.rows = 1});
  parser.parse(input.rest(), batch.columns[0], batch.rows++, batch.faults);
  require_sound({field}, batch);
}

// Passes the text of a field named c through a step. Nothing if that makes it a bad row.
std::optional<std::string> recoded(const auto& options, std::string_view text) {
  Watchdog watchdog(std::chrono::seconds(1));
  const SessionContext context{.watchdog = watchdog};
  transforms::Workspace workspace(context);
  const Table shape{.fields = {{.name = "c", .type = Type::text()}}};
  Batch batch;
  batch.reset(shape.fields, {.rows = 1});
  batch.columns[0].set_bytes(batch.rows++, text);
  transforms::make_row_step(options, shape, workspace)->open()->apply(batch);
  return batch.faults.empty() ? std::optional(std::string(batch.columns[0].bytes(0))) : std::nullopt;
}

void read_ciphertext(Input input) {
  const std::string key(16, 'k');
  const DecryptStep decrypt{.fields = {"c"}, .key = key, .binary = true};
  require(!recoded(decrypt, input.rest()), "what was never encrypted is a bad row");
  const auto sealed = recoded(EncryptStep{.fields = {"c"}, .key = key}, input.rest());
  require(sealed && recoded(decrypt, *sealed) == input.rest(), "a value decrypts to itself");
}

}  // namespace

Targets value_targets() {
  return {
      {"ciphertext", read_ciphertext, {"QUJD", std::string(40, 'A') + "AA=="}},
      {"number",
       read_value,
       {"bigint\ndecimal(38,10)\n-9223372036854775808", "decimal(38,4)\nfloat4\n+1234.5e2", "double\nnumeric\n1e-320",
        "float4\nint\n-Infinity", "numeric\ndouble\n 0.000120e+5 ", "decimal(9,2)\nvarchar(3)\nNaN",
        "bool\nutinyint\nyes", "text\ndecimal(65,30)\n1.5", "uuid\nbinary(16)\n00112233-4455-6677-8899-aabbccddeeff",
        "bytea\nuuid\n0123456789abcdef", "text\nenum('a','b')\nb", "text\nset('a','b')\na,b", "json\njson\n[1]"}},
      {"time",
       read_value,
       {"date\ntimestamptz\n2024-02-29", "timestamp\ndate\n2024/1/2 3:04:05.123456", "date\ntimestamp\n0001-01-01 BC",
        "timestamptz\ntimestamp(0)\n294276-12-31T23:59:59+05:30", "timestamp\ntext\n-infinity",
        "time\ninterval\n24:00:00", "duration\ntime\n-838:59:59.5", "text\ndate\n20240131",
        "interval\nduration\n1 year 2 mons -3 days +04:05:06.7"}},
      {"time_zone",
       read_time_zone,
       {"Europe/Berlin\n%Y-%m-%d %H:%M:%S.%f\n2024-10-27 00:30:00", "GMT+8\n%-d %y %g\n1900-01-01",
        "-03:30\n%%\n9999-12-31"}},
      {"vector",
       read_vector,
       {"0\n2\n[0.12345678,-1e-3]", "1\n2\n{1.5, 65504}", "2\n1\n\\x803f", "3\n2\n[-128,127]", "4\n8\n01100101",
        "4\n8\n[1,0,0,1,1,1,0,0]", "5\n0\n{\"7\":0.5,\"2\":1}", "5\n0\n{1:0.5,3:2}/8", "5\n0\n[3:0.5,4:1]"}},
      {"float_scan", scan_float, {"0.12345678", "-9.999999999999999999", "0.00010001"}},
      {"nested_text",
       read_nested,
       {"decimal(3,1)\n{1.5,NULL,\"2\"}", "varchar(2)\n[\"a\\u00e9\\ud83d\\ude00\", 'b''c', null]",
        "double\n[0:1][1:1]={{1},{2}}", "date\n[2024-01-01,)", "time\n{[1:00,2:00),(3:00,4:00]}",
        "float4\n(1,\"{2,3}\",\"a\"\"b\")", "timestamp\nempty"}},
      {"json",
       read_json,
       {R"({"a":1e300,"a":[144.58753926389699,{"b":"\u0000\\"}],"c":null})",
        R"({"é\n":18446744073709551616,"t":true,"s":"\ud83d\ude00"})"}},
      {"type_guess",
       guess_type,
       {"0\n0\n1\n-2.50\n9223372036854775808", "0\n1\n1,5\n2", "0\n0\n31/01/2024\n1.2.2024 3:04",
        "2\n0\n2024-01-02T03:04:05Z\n2024-01-02 03:04:05+08:00", "0\n0\ntrue\nFALSE"}},
      {"file_cell",
       read_cell,
       {"date\n1\n0\n31.1.2024", "decimal(5,2)\n0\n1\n1,25", "bytea\n0\n0\n\\x00ff", "json\n0\n0\n{}",
        "timestamp\n2\n0\n1/31/2024 1:02:03"}},
  };
}

}  // namespace penstock::fuzz
