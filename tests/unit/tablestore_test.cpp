#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "connectors/tablestore/plain_buffer.h"
#include "connectors/tablestore/service.h"
#include "core/strings.h"

namespace penstock::tablestore {
namespace {

constexpr std::string_view kOne("\1\0\0\0\0\0\0\0", 8);

// The expected bytes and signature are what the official Python SDK gives.
TEST(PlainBuffer, SpellsRowsAsTheSdkDoes) {
  Buffer put, removal;
  RowBuilder row(put), gone(removal);
  row.add_key({"id", ValueType::integer, kOne});
  row.add_attribute({"s", ValueType::string, "hi"});
  row.finish();
  gone.add_key({"id", ValueType::integer, kOne});
  gone.finish(true);
  const std::string key = "7500000001030402000000696405090000000001000000000000000a0a";
  EXPECT_EQ(to_hex(put.view()), key + "02030401000000730507000000030200000068690ac1097f");
  EXPECT_EQ(to_hex(removal.view()), key + "080985");
}

TEST(TablestoreService, SignsAsTheSdkDoes) {
  EXPECT_EQ(signature("secret", "/ListTable\nPOST\n\n",
                      {{"x-ots-date", "2025-01-02T03:04:05.000Z"},
                       {"x-ots-apiversion", "2015-12-31"},
                       {"x-ots-accesskeyid", "id"},
                       {"x-ots-instancename", "inst"},
                       {"x-ots-contentmd5", "1B2M2Y8AsgTpgAmY7PhCfg=="},
                       {"user-agent", "unsigned"}},
                      ""),
            "Jm++FkFTtPlspu3Sx4i0GoafO3E=");
}

struct RandomRow {
  explicit RandomRow(unsigned seed) : random(seed) {
    constexpr std::array kTypes = {ValueType::integer, ValueType::real, ValueType::boolean, ValueType::string,
                                   ValueType::blob};
    RowBuilder builder(bytes);
    const size_t keys = 1 + random() % 4, count = keys + random() % 8;
    while (cells.size() < count) {
      const ValueType type = kTypes[random() % kTypes.size()];
      const size_t size = type <= ValueType::real ? 8 : (type == ValueType::boolean ? 1 : random() % 300);
      cells.push_back({text(1 + random() % 20), type, text(size)});
      cells.size() <= keys ? builder.add_key(cells.back()) : builder.add_attribute(cells.back());
    }
    builder.finish();
  }

  std::string_view text(size_t size) {
    std::ranges::generate(texts.emplace_back(size, '\0'), [this] { return static_cast<char>(random()); });
    return texts.back();
  }

  std::mt19937 random;
  std::deque<std::string> texts;
  std::vector<Cell> cells;
  Buffer bytes;
};

TEST(PlainBuffer, RandomRowsComeBackFromAPage) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const RandomRow first(seed), second(seed + 1000);
    const std::string page = std::string(first.bytes.view()) + std::string(second.bytes.view().substr(4));
    RowParser parser(page);
    EXPECT_EQ(parser.next(), first.cells) << seed;
    EXPECT_EQ(parser.next(), second.cells) << seed;
    EXPECT_TRUE(parser.at_end());
  }
}

TEST(PlainBuffer, RefusesARowThatIsCutShortOrHasABitFlipped) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    RandomRow row(seed);
    std::string bytes(row.bytes.view());
    EXPECT_THROW(RowParser(bytes.substr(0, row.random() % bytes.size())).next(), Error) << seed;
    char& byte = bytes[row.random() % bytes.size()];
    byte = static_cast<char>(byte ^ 1 << row.random() % 8);
    EXPECT_THROW(RowParser(bytes).next(), Error) << seed;
  }
}

}  // namespace
}  // namespace penstock::tablestore
