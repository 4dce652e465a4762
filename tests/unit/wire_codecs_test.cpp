#include <gtest/gtest.h>

#include "connectors/mysql/escapes.h"
#include "connectors/mysql/row_decoder.h"
#include "connectors/mysql/row_encoder.h"
#include "connectors/mysql/types.h"
#include "connectors/postgres/column_encoder.h"
#include "connectors/postgres/numeric.h"
#include "connectors/postgres/row_decoder.h"
#include "connectors/postgres/types.h"
#include "core/error.h"
#include "core/strings.h"
#include "random_values.h"

namespace penstock {
namespace {

void expect_same_rows(const Schema& schema, const Batch& actual, const Batch& expected) {
  ASSERT_EQ(actual.rows, expected.rows);
  for (size_t i = 0; i < schema.size(); ++i) {
    for (size_t row = 0; row < actual.rows; ++row) {
      ASSERT_EQ(stored_form(actual.columns[i], row), stored_form(expected.columns[i], row))
          << display_value(schema[i].type, expected.columns[i], row);
    }
  }
}

// A damaged message may decode to other values or be refused; a message cut short must be refused.
template <typename Decode>
void expect_damage_is_survived(const Schema& schema, const std::string& message, size_t least, RandomValues& random,
                               Decode decode) {
  Batch batch;
  batch.reset(schema, {});
  EXPECT_THROW(decode(message.substr(0, random.between(static_cast<int64_t>(least), std::ssize(message) - 1)), batch),
               Error);
  std::string damaged = message;
  damaged[random.between(0, std::ssize(message) - 1)] = static_cast<char>(random.between(0, 255));
  batch.reset(schema, {});
  try {
    decode(damaged, batch);
  } catch (const Error&) {
    EXPECT_EQ(batch.rows, 0);
  }
}

TEST(PostgresCodec, NumericIsWhatTheServerSends) {
  // SELECT numeric_send(-12345.670::numeric(8,3))
  char wire[postgres::kMaxDecimalWire];
  EXPECT_EQ(to_hex({wire, postgres::write_numeric(wire, -12'345'670, 3)}), "0003000140000003000109291a2c");
}

TEST(PostgresCodec, RowsDecodeToWhatWasEncoded) {
  using postgres::Wire;
  Schema schema;
  for (const Wire wire :
       {Wire::boolean, Wire::bytea, Wire::int2, Wire::int4, Wire::int8, Wire::text, Wire::float4, Wire::float8,
        Wire::date, Wire::time, Wire::timestamptz, Wire::interval, Wire::numeric, Wire::uuid, Wire::jsonb}) {
    schema.push_back(postgres::field_of({.oid = static_cast<uint32_t>(wire)}));
  }
  for (const int scale : {0, 1, 2, 3, 4, 19, 37, 38}) {
    schema.push_back(
        postgres::field_of({.oid = static_cast<uint32_t>(Wire::numeric), .modifier = (38 << 16 | scale) + 4}));
  }
  RandomValues random(4);
  const Batch rows = random.batch(schema, 2000);
  Batch decoded;
  decoded.reset(schema, {.rows = rows.rows});
  postgres::RowDecoder decoder(schema);
  decoder.append(std::string(19, '\0'), decoded);
  std::vector<postgres::ColumnEncoder> encoders(schema.begin(), schema.end());
  const std::string field_count = {'\0', static_cast<char>(schema.size())};
  Buffer at_once, one_by_one;
  postgres::append_rows(encoders, rows.columns, 0, rows.rows, field_count, at_once);
  for (size_t row = 0; row < rows.rows; ++row) {
    Buffer message;
    postgres::append_rows(encoders, rows.columns, row, row + 1, field_count, message);
    one_by_one.append(message.view());
    decoder.append(message.view(), decoded);
    expect_damage_is_survived(schema, std::string(message.view()), 1, random,
                              [&](const std::string& bytes, Batch& batch) { decoder.append(bytes, batch); });
  }
  expect_same_rows(schema, decoded, rows);
  EXPECT_TRUE(at_once.view() == one_by_one.view());
}

// A statement's parameters and a binary row spell these types alike.
TEST(MysqlCodec, RowsDecodeToWhatWasEncoded) {
  const std::pair<const char*, enum_field_types> columns[] = {{"bigint", MYSQL_TYPE_LONGLONG},
                                                              {"double", MYSQL_TYPE_DOUBLE},
                                                              {"decimal(12,2)", MYSQL_TYPE_NEWDECIMAL},
                                                              {"decimal(38,0)", MYSQL_TYPE_NEWDECIMAL},
                                                              {"decimal(30,30)", MYSQL_TYPE_NEWDECIMAL},
                                                              {"time(6)", MYSQL_TYPE_VAR_STRING},
                                                              {"longtext", MYSQL_TYPE_BLOB},
                                                              {"longblob", MYSQL_TYPE_BLOB}};
  Schema schema;
  std::vector<MYSQL_FIELD> wire;
  for (const auto& [name, type] : columns) {
    schema.push_back(mysql::field_from_catalog("c", name, ""));
    wire.push_back({.type = type});
  }
  RandomValues random(5);
  const Batch rows = random.batch(schema, 2000);
  const mysql::RowEncoder encoder(schema, {.protocol = Protocol::mysql}, 0);
  mysql::RowDecoder decoder(wire, schema, true, 0);
  Batch decoded;
  decoded.reset(schema, {.rows = rows.rows});
  for (size_t row = 0; row < rows.rows; ++row) {
    std::string packet(3, '\0');
    Buffer values;
    encoder.append_parameters(rows, row, 2, values, &packet[1]);
    packet += values.view();
    decoder.append(packet, decoded);
    expect_damage_is_survived(schema, packet, 0, random,
                              [&](const std::string& bytes, Batch& batch) { decoder.append(bytes, batch); });
  }
  expect_same_rows(schema, decoded, rows);
}

TEST(MysqlCodec, StringsAreRespelledForASessionWithoutEscapes) {
  EXPECT_EQ(mysql::without_backslash_escapes("a = 'x\\\\''\\'\\n' -- it's \\n\nAND `\\'` LIKE \"\\%\""),
            "a = 'x\\''''\n' -- it's \\n\nAND `\\'` LIKE \"\\%\"");
}

}  // namespace
}  // namespace penstock
