#include "core/vectors.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <bit>
#include <cmath>
#include <random>

#include "connectors/milvus/field_data.h"
#include "core/error.h"
#include "core/nested_text.h"
#include "core/value_text.h"
#include "pipeline_support.h"

namespace penstock {
namespace {

constexpr size_t kRows = 200, kDimension = 16;
constexpr auto kElements = {Element::float32, Element::float16, Element::bfloat16,
                            Element::int8,    Element::bit,     Element::sparse};

Type type_of(Element element) { return Type::vector(element == Element::sparse ? 0 : kDimension, element); }

// Any bits that are finite, and every seventh row NULL.
Column random_vectors(Element element, std::mt19937& random) {
  Column column;
  column.reset(Layout::bytes, kRows);
  for (size_t row = 0; row < kRows; ++row) {
    std::string packed(packed_size(element, kDimension), '\0');
    do {
      for (char& byte : packed) byte = static_cast<char>(random());
      for (uint32_t at = 0; element == Element::sparse && at < packed.size(); at += 8) store(&packed[at], at * at);
    } while (!is_finite_vector(element, packed));
    row % 7 == 3 ? column.set_null(row) : column.set_bytes(row, packed);
  }
  return column;
}

std::string encoded(const milvus::FieldSchema& field, const Column& column) {
  protobuf::Request request;
  milvus::write_field_data(field, column, 0, kRows, request);
  return std::string(request.message());
}

milvus::FieldSchema field_of(Element element) {
  return {.name = "v", .type = milvus::FieldType::vector(element, kDimension), .nullable = true};
}

TEST(Vectors, TextGivesBackEveryBit) {
  std::mt19937 random = seeded(1);
  for (const Element element : kElements) {
    const Column column = random_vectors(element, random);
    for (size_t row = 0; row < kRows; ++row) {
      if (column.is_null(row)) continue;
      const std::string text = value_string(type_of(element), column, row);
      Column parsed;
      parsed.reset(Layout::bytes, 1);
      ASSERT_EQ(parse_vector(type_of(element), text, parsed, 0), nullptr) << text;
      ASSERT_EQ(parsed.bytes(0), column.bytes(row)) << text;
    }
  }
}

TEST(Vectors, ElementIsTheNearestFloat) {
  std::mt19937 random = seeded(5);
  for (int round = 0; round < 100'000; ++round) {
    // Half of them lie at or next to the middle between two floats.
    const float below = std::ldexp(std::uniform_real_distribution<float>(-1, 1)(random), 4 - round % 19);
    const double number = round % 2 == 0 ? below : (double{below} + std::nextafter(below, 99.0F)) / 2;
    const std::string digits = fmt::format("{:.{}f}{}", number, random() % 30, round % 9 == 0 ? "E-1" : "");
    Column column;
    column.reset(Layout::bytes, 1);
    ASSERT_EQ(parse_vector(Type::vector(), "[" + digits + ",1.000000000000000000]", column, 0), nullptr) << digits;
    ASSERT_EQ(load<uint32_t>(column.bytes(0).data()), std::bit_cast<uint32_t>(std::strtof(digits.c_str(), nullptr)))
        << digits;
  }
}

TEST(Vectors, FieldDataGivesBackEveryBit) {
  std::mt19937 random = seeded(2);
  for (const Element element : kElements) {
    const Column column = random_vectors(element, random);
    Column read;
    ASSERT_EQ(read_field_data(field_of(element), protobuf::Message(encoded(field_of(element), column)), read), kRows);
    for (size_t row = 0; row < kRows; ++row) {
      ASSERT_EQ(read.is_null(row), column.is_null(row));
      ASSERT_EQ(read.bytes(row), column.bytes(row));
    }
  }
}

TEST(Vectors, FieldDataThatIsCutShortIsRefused) {
  std::mt19937 random = seeded(3);
  for (const Element element : kElements) {
    const std::string whole = encoded(field_of(element), random_vectors(element, random));
    Column read;
    const std::string_view cut = std::string_view(whole).substr(0, whole.size() / 2);
    EXPECT_THROW(read_field_data(field_of(element), protobuf::Message(cut), read), Error);
  }
}

TEST(Vectors, TextThatIsRefusedLeavesTheColumnAsItWas) {
  constexpr std::string_view kAlphabet = "[[]]{},,,0123.e-\":/\\x ";
  std::mt19937 random = seeded(4);
  for (int round = 0; round < 20'000; ++round) {
    std::string text = "[1";
    while (random() % 8 != 0) text += kAlphabet[random() % kAlphabet.size()];
    Column column;
    column.reset(Layout::bytes, 1);
    const bool is_refused = parse_vector(type_of(kElements.begin()[round % 6]), text, column, 0) != nullptr;
    ASSERT_EQ(column.heap_size() == 0, is_refused) << text;
  }
}

TEST(NestedText, ReadsTheArraysOfEachSystem) {
  const std::vector<NestedText::Member> expected = {"a b", std::nullopt, "\"\\", "NULL", ""};
  for (const char* text : {R"({ a b ,null,"\"\\","NULL",""})", R"(["a\u0020b", null, "\"\\", "NULL", ""])",
                           R"([a b, NULL, '"\\', 'NULL', ''])", R"([0:4]={"a b",NULL,"\"\\","NULL",""})"}) {
    NestedText nested;
    ASSERT_TRUE(nested.read_array(text)) << text;
    EXPECT_EQ(nested.members(), expected) << text;
  }
  for (const std::string& text : Names{"[1,]", "[1", "{1]", "[1] 2", R"(["a])", "", std::string(100'000, '[')})
    EXPECT_FALSE(NestedText().read_array(text)) << text;
}

}  // namespace
}  // namespace penstock
