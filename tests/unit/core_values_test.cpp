#include <gmock/gmock.h>

#include <chrono>

#include "core/cast.h"
#include "core/escape.h"
#include "core/row_bytes.h"
#include "core/value_check.h"
#include "random_values.h"

namespace penstock {
namespace {

Schema every_kind() {
  Schema schema = {{.type = Type::decimal(38, 38)}, {.type = Type::decimal(18, 5)}};
  for (int kind = 0; kind <= static_cast<int>(Kind::instant); ++kind)
    schema.push_back({.type = Type::of(static_cast<Kind>(kind))});
  return schema;
}

TEST(Calendar, AgreesWithTheStandardLibrary) {
  for (int64_t days = -3'000'000; days < 3'000'000; days += 97) {
    const std::chrono::year_month_day expected{std::chrono::sys_days{std::chrono::days{days - kUnixEpochDays}}};
    const CivilDate date = civil_from_days(days);
    ASSERT_EQ(std::chrono::year(static_cast<int>(date.year)) / date.month / date.day, expected);
    ASSERT_TRUE(is_valid(date));
    ASSERT_EQ(days_from_civil(date), days);
  }
}

TEST(ValueText, EveryKindReadsBackTheSame) {
  const Schema schema = every_kind();
  const Batch batch = RandomValues(1).batch(schema, 3000);
  for (size_t i = 0; i < schema.size(); ++i) {
    const Type& type = schema[i].type;
    for (size_t row = 0; row < batch.rows; ++row) {
      if (batch.columns[i].is_null(row)) continue;
      Buffer text;
      formatter_for(type.kind)(type, batch.columns[i], row, text);
      Column read;
      read.reset(layout_of(type.kind), 1);
      ASSERT_STREQ(parser_for(type.kind)(type, text.view(), read, 0), nullptr) << text.view();
      ASSERT_EQ(stored_form(read, 0), stored_form(batch.columns[i], row)) << text.view();
    }
  }
}

TEST(Batch, PackedAndKeptRowsAreTheSameRows) {
  const Schema schema = every_kind();
  const Batch batch = RandomValues(2).batch(schema, 500);
  std::vector<size_t> columns;
  while (columns.size() < schema.size()) columns.push_back(columns.size());
  std::vector<uint32_t> chosen;
  Buffer packed;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    if (row % 7 < 3) continue;
    chosen.push_back(row);
    pack_row(batch, columns, row, packed);
  }
  Batch kept = batch, unpacked;
  kept.keep(chosen);
  unpacked.reset(schema, {.rows = chosen.size()});
  std::string_view rest = packed.view();
  for (size_t row = 0; row < chosen.size(); ++row) {
    rest = unpack_row(rest, columns, row, unpacked);
    for (const size_t i : columns) {
      ASSERT_EQ(stored_form(kept.columns[i], row), stored_form(batch.columns[i], chosen[row]));
      ASSERT_EQ(stored_form(unpacked.columns[i], row), stored_form(batch.columns[i], chosen[row]));
    }
  }
  EXPECT_EQ(rest, "");
}

TEST(Escape, AgreesWithDoingItByteByByte) {
  RandomValues random(3);
  for (int i = 0; i < 2000; ++i) {
    const std::string text = random.text();
    std::string expected;
    for (const char c : text) {
      const size_t special = std::string_view("\\\t\n\r").find(c);
      expected += special == std::string_view::npos ? std::string{c} : std::string{'\\', "\\tnr"[special]};
    }
    Buffer escaped;
    append_tab_escaped(text, escaped);
    ASSERT_EQ(escaped.view(), expected);
  }
}

// The value in the target type, or why it is rejected.
std::string convert(const Type& from, std::string_view text, const Type& to) {
  Column in, out;
  in.reset(layout_of(from.kind), 1);
  out.reset(layout_of(to.kind), 1);
  EXPECT_STREQ(parser_for(from.kind)(from, text, in, 0), nullptr) << text;
  std::vector<Fault> faults;
  cast_column(from, in, 1, {.type = to}, out, faults);
  check_column(from, out, 1, {.type = to}, faults);
  return faults.empty() ? value_string(to, out, 0) : faults.front().reason;
}

TEST(Cast, IsExactOrAFault) {
  using testing::HasSubstr;
  const Type real = Type::of(Kind::float32), precise = Type::of(Kind::float64), number = Type::of(Kind::number);
  const Type timestamp = Type::of(Kind::timestamp), big = Type::integer(64), text = Type::text();
  EXPECT_EQ(convert(real, "0.1", precise), "0.1");
  EXPECT_EQ(convert(precise, "0.1", Type::decimal(5, 3)), "0.100");
  EXPECT_EQ(convert(precise, "1234567.875", real), "1234567.9");
  EXPECT_THAT(convert(precise, "0.30000000000000004", real), HasSubstr("rounded"));
  EXPECT_THAT(convert(big, "9007199254740993", precise), HasSubstr("rounded"));
  EXPECT_EQ(convert(number, "12.500", Type::decimal(3, 1)), "12.5");
  EXPECT_THAT(convert(number, "123.4", Type::decimal(3, 1)), HasSubstr("out of range"));
  EXPECT_THAT(convert(number, "NaN", big), HasSubstr("out of range"));
  EXPECT_THAT(convert(Type::decimal(4, 2), "1.01", big), HasSubstr("rounded"));
  EXPECT_THAT(convert(big, "-1", Type::integer(64, true)), HasSubstr("out of range"));
  EXPECT_THAT(convert(big, "128", Type::integer(8)), HasSubstr("out of range"));
  EXPECT_THAT(convert(big, "7", Type::of(Kind::boolean)), HasSubstr("neither"));
  EXPECT_EQ(convert(big, "20240229", Type::of(Kind::date)), "2024-02-29");
  EXPECT_THAT(convert(text, "2023-02-29", Type::of(Kind::date)), HasSubstr("calendar"));
  EXPECT_THAT(convert(timestamp, "2024-01-01 00:00:01", Type::of(Kind::date)), HasSubstr("time of day"));
  EXPECT_THAT(convert(timestamp, "1999-12-31 23:59:59.5", Type::temporal(Kind::timestamp, 0)), HasSubstr("rounded"));
  EXPECT_EQ(convert(text, "2024-01-01T08:00:00+08:00", Type::of(Kind::instant)), "2024-01-01 00:00:00+00");
  EXPECT_THAT(convert(text, "2024-01-01T08:00:00+08:00", timestamp), HasSubstr("zone"));
  EXPECT_EQ(convert(Type::of(Kind::interval), "-1 days +00:00:00.25", Type::of(Kind::duration)), "-23:59:59.75");
  EXPECT_EQ(convert(text, "😀😀", Type::text(2)), "😀😀");
  EXPECT_THAT(convert(text, "ab ", Type::text(2)), HasSubstr("too long"));
}

}  // namespace
}  // namespace penstock
