// Inputs on which scripts/fuzz once found a fault.
#include <gmock/gmock.h>

#include "../fuzz/target.h"
#include "connectors/duckdb/types.h"
#include "connectors/mysql/connection.h"
#include "connectors/postgres/numeric.h"
#include "core/strings.h"
#include "http/url.h"
#include "pipeline_support.h"
#include "server/drafts.h"
#include "spark/codec.h"

namespace penstock::fuzz {
namespace {

using namespace std::literals;
using testing::HasSubstr;

std::string refusal_of(std::string_view target, std::string_view bytes) {
  return error_of([&] { std::ranges::find(all_targets(), target, &Target::name)->read(Input(bytes)); });
}

TEST(FuzzFindings, DamagedStateIsRefusedByName) {
  for (const auto& [target, bytes] : {std::pair("journal", R"({"committed":"never written"})"),
                                      {"journal", R"({"entries":{},"receipt":"r"})"},
                                      {"journal", R"({"forget":7})"},
                                      {"journal_entry", R"({"rows_read":1e21})"},
                                      {"journal_entry", "[{"},
                                      {"incremental_marks", R"({"version":1})"},
                                      {"stream_checkpoint", R"({"version":1,id})"}})
    EXPECT_THAT(refusal_of(target, bytes), HasSubstr("is damaged; see what the target holds")) << bytes;
}

TEST(FuzzFindings, NumericWithADigitPastItsBaseIsMalformed) {
  Int128 value = 0;
  EXPECT_FALSE(postgres::read_numeric(*from_hex("0001ffff00000026d114"), 38, value));
}

TEST(FuzzFindings, PercentDecodingGoesOnPastANul) { EXPECT_EQ(http::percent_decode("a%00b"), "a\0b"s); }

TEST(FuzzFindings, MysqlErrorMayStartWithItsRow) {
  const Error error = mysql::server_error(1366, "' at row 3");
  EXPECT_EQ(error.parts().row, 2);
  EXPECT_EQ(error.parts().column, "");
}

TEST(FuzzFindings, KeyThatYamlWouldNotReadBackIsRefused) {
  EXPECT_THROW(server::yaml_of(server::document_of(std::string(200, '\x17') + ": a")), Error);
}

TEST(FuzzFindings, FirstKeyKeepsItsByteOrderMark) {
  const server::Json document = {{"\uFEFFname", "a"}};
  EXPECT_EQ(server::document_of(server::yaml_of(document)).dump(), document.dump());
}

TEST(FuzzFindings, AnyByteInASparkMessageIsATruthValue) { EXPECT_EQ(int{spark::Decoder{"\x80"}.next<bool>()}, 1); }

TEST(FuzzFindings, DuckdbTypeThatOnlyLooksLikeADecimalIsText) {
  EXPECT_EQ(duckdb::make_field("c", "DECIMAL(z)").type, Type::text());
}

}  // namespace
}  // namespace penstock::fuzz
