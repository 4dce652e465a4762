#include <fnmatch.h>

#include "core/strings.h"
#include "pipeline/table_expression.h"
#include "pipeline/table_pattern.h"
#include "pipeline_support.h"

namespace penstock {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class FixedCatalog : public Catalog {
 public:
  std::string default_space() override { return current; }
  Names list_spaces() override { return {"shop", "s_0", "s_1"}; }
  std::vector<Entry> list_tables(const std::string& space) override {
    ++listings;
    return tables[space];
  }
  std::vector<Table> describe(std::span<const TableName> /*names*/) override { return {}; }

  std::string current = "shop";
  int listings = 0;
  std::map<std::string, std::vector<Entry>> tables = {
      {"shop", {{"t_08"}, {"t_09"}, {"t_10"}, {"t_view", true}, {"Users"}, {"Ab"}, {"aB"}, {"a.b;*"}, {"_penstock_x"}}},
      {"s_0", {{"o_0"}, {"o_1"}}},
      {"s_1", {{"o_2"}, {"o_3"}}},
      {"system", {{"jobs"}}}};
};

std::string match(std::string_view expression, FixedCatalog catalog = {}) {
  return join_each(match_tables(expression, catalog), " ", [](const TableName& name) { return name.display(); });
}

TEST(TableExpression, Matches) {
  for (const auto& [expression, expected] :
       std::vector<std::pair<std::string, std::string>>{{"t_[08-10]", "shop.t_08 shop.t_09 shop.t_10"},
                                                        {" t_10 ; t_*;\nshop.t_09;", "shop.t_10 shop.t_08 shop.t_09"},
                                                        {"t_[08,10]", "shop.t_08 shop.t_10"},
                                                        {"t_view", "shop.t_view"},
                                                        {"users;SHOP.aB", "shop.Users shop.aB"},
                                                        {"*s*", "shop.Users"},
                                                        {"U*;A*", "shop.Users shop.Ab"},
                                                        {"\"a.b;*\";`a.`*", "shop.a.b;*"},
                                                        {"s_*.o_[1-2]", "s_0.o_1 s_1.o_2"},
                                                        {"s_[0-1].*", "s_0.o_0 s_0.o_1 s_1.o_2 s_1.o_3"},
                                                        {"system.jobs", "system.jobs"}}) {
    EXPECT_EQ(match(expression), expected) << expression;
  }
}

TEST(TableExpression, NamesWhatIsMissing) {
  const auto error = [](const char* expression) { return error_of([&] { match(expression); }); };
  EXPECT_THAT(error("t_[08-11]"), AllOf(HasSubstr("shop.t_11"), HasSubstr("did you mean 't_10'")));
  EXPECT_THAT(error("t_08;x*"), HasSubstr("no table matches 'shop.x*'"));
  EXPECT_THAT(error("s_[0-1].o_[0-1]"), HasSubstr("s_1.o_0"));
  EXPECT_THAT(error("shpo.t_08"), HasSubstr("did you mean 'shop'"));
  EXPECT_THAT(error("ab"), HasSubstr("Ab, aB"));
  EXPECT_THAT(error("t_08,t_09"), HasSubstr("separate tables with ;"));
  FixedCatalog homeless;
  homeless.current = "";
  EXPECT_THAT(error_of([&] { match("t_08", homeless); }), HasSubstr("names no database"));
}

TEST(TableExpression, ListsEachSpaceOnce) {
  FixedCatalog catalog;
  EXPECT_EQ(match_tables("t_[08-10];shop.t_*;s_*.o_[0-3]", catalog).size(), 7);
  EXPECT_EQ(catalog.listings, 3);
}

TEST(TableExpression, Syntax) {
  for (const auto& [expression, expected] :
       std::vector<std::pair<std::string, std::string>>{{" ; ", "empty"},
                                                        {"a.", "empty"},
                                                        {"a.b.c", "more parts"},
                                                        {"t[1-2", "pair up"},
                                                        {"t]", "pair up"},
                                                        {"t[a-z]", "not a range"},
                                                        {"t[3-1]", "backwards"},
                                                        {"t[001-10]", "padded"},
                                                        {"\"t", "not closed"},
                                                        {"t[1-999999999999]", "more than 100000"},
                                                        {"d[1-1000].t[1-1000]", "more than 100000"}}) {
    EXPECT_THAT(error_of([&] { parse_table_expression(expression); }), HasSubstr(expected)) << expression;
  }
  EXPECT_EQ(parse_table_expression("d[0-3].t[00-15]_[1-2]").size(), 128);
  EXPECT_THAT(error_of([] { parse_table_name("t_*"); }), HasSubstr("not the name of one table"));
}

TEST(TableExpression, AnyNameCanBeSpelledOrFilledIn) {
  const Names pieces = {";", ".", "*", "[", "]", "\"", "`", " ", "\n", "a", "1-2", "表"};
  std::mt19937 random = seeded(3);
  for (int round = 0; round < 2000; ++round) {
    const std::string name = random_text(random, pieces, 5) + pieces[random() % pieces.size()];
    ASSERT_EQ(parse_table_name(spell_name(name)).name, name);
    const TableName filled = parse_table_name(bind_table_expression("${v}${v}.`x${v}`_${v}", with_value(name)));
    ASSERT_EQ(filled.space, name + name);
    ASSERT_EQ(filled.name, ("x" + name).append("_").append(name));
  }
  EXPECT_EQ(bind_table_expression("${v}", with_value("a;b*")), "a;b*");
}

TEST(TableExpression, StarsAgreeWithTheShells) {
  std::mt19937 random = seeded(5);
  for (int round = 0; round < 5000; ++round) {
    const std::string pattern = "a" + random_text(random, {"a", "b", "*"}, 5),
                      name = random_text(random, {"a", "b"}, 7);
    ASSERT_EQ(parse_table_expression(pattern)[0].table.matches(name), fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
        << pattern << " " << name;
  }
}

}  // namespace
}  // namespace penstock
