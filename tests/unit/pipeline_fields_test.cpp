#include "core/strings.h"
#include "pipeline/type_name.h"
#include "pipeline/values.h"
#include "pipeline_support.h"

namespace penstock {
namespace {

using testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

// "name:type:comment", with * for a key; or the first problem.
std::string read(const std::string& text) {
  Scope scope = {.parameters = Parameters(0), .key = "fields"};
  const Node node = {.kind = Node::Kind::scalar, .text = text};
  std::vector<FieldSpec> fields;
  if (!scope.attempt(node, [&] { fields = values::field_list().read(node, scope); })) return scope.problems[0].message;
  return join_each(fields, " ", [](const FieldSpec& field) {
    return (field.is_key ? "*" : "") + field.name + ":" + (field.type ? to_string(*field.type) : "?") +
           (field.comment.empty() ? "" : ":" + field.comment);
  });
}

std::string flattened(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

void expect_also_on_one_line(const std::string& text, const std::string& expected) {
  EXPECT_EQ(read(text), expected);
  EXPECT_EQ(read(flattened(text)), expected);
}

TEST(FieldList, Json) {
  expect_also_on_one_line(R"json(// Example:
[{
  "index": 7, "name": "label", "type": "varchar(40)", "mapType": "String", "comment": "shown"
}, {
  "index": 3, "name": "sku", "type": "int(11)", "mapType": "Long", "comment": null,
},])json",
                          "sku:int32 label:varchar(40):shown");
  EXPECT_EQ(read(R"([{"name": "a", "type": "Boolean"}, {"name": "g", "type": "point", "mapType": "Bytes"}])"),
            "a:boolean g:bytes");
}

TEST(FieldList, Text) {
  expect_also_on_one_line("// Example:\n2,sku,int(11),Long,stock unit\n1,price,decimal(10,2),Double,net, in v1.2",
                          "price:decimal(10,2):net, in v1.2 sku:int32:stock unit");
  expect_also_on_one_line("sku,Long\nweight,double precision\nsold,Boolean", "sku:int64 weight:double sold:boolean");
  for (const char* text :
       {"sku,Long;price,decimal(10, 2);", "sku,Long.price,decimal(10,2)", "sku\tLong\r\n\r\nprice\tdecimal(10,2)",
        "sku , Long;\n\"price\",'decimal(10,2)';", "// stock: two fields\nsku,Long,\nprice,decimal(10,2),"}) {
    EXPECT_EQ(read(text), "sku:int64 price:decimal(10,2)") << text;
  }
  EXPECT_EQ(read("1,a,int,Long,x; y;2,b,text,String,z"), "a:int32:x; y b:text:z");
  EXPECT_EQ(read("1,a,int,Long,v1.2.2,b,text"), "a:int32:v1.2 b:text");
  EXPECT_EQ(read(R"("2","b","int";"1","a","text")"), "a:text b:int32");
  EXPECT_EQ(read("a.b.c"), "a:? b:? c:?");
  EXPECT_EQ(read("a.b,enum('x;y','z.')\nshape,polygon,an outline"), "a.b:enum(x;y,z.) shape:?:an outline");
}

TEST(FieldList, Ddl) {
  expect_also_on_one_line("CREATE TABLE parts (\n  part_id serial,\n  label VARCHAR (40),\n  made TIMESTAMP,\n);",
                          "part_id:int64 label:varchar(40) made:timestamp(6)");
  expect_also_on_one_line("create table parts (\nsku INT PRIMARY KEY,\nstock INT\n);", "*sku:int32 stock:int32");
  EXPECT_EQ(read("CREATE\u00A0TABLE t (\u3000sku\u00A0INT)"), "sku:int32");
  EXPECT_EQ(read(R"(-- dumped
CREATE TABLE IF NOT EXISTS `shop`.`parts` (
  `s``ku` bigint(20) unsigned NOT NULL AUTO_INCREMENT COMMENT 'it''s, (really) \'it\'',
  `date` date DEFAULT (curdate()), /* a, b */
  label char(8) CHARACTER SET gbk DEFAULT 'primary',
  PRIMARY KEY (`s``ku`, label(4)) USING BTREE,
  KEY date (date), UNIQUE KEY u (label), CONSTRAINT c CHECK (label IN ('a', 'b'))
) ENGINE=InnoDB COMMENT='x' PARTITION BY HASH (label))"),
            "*s`ku:uint64:it's, (really) 'it' date:date *label:char(8)");
  EXPECT_EQ(read(R"(CREATE TABLE t (key character varying(9), "At" timestamp(3) with time zone, tags int[], r tsrange,
                      CONSTRAINT pk PRIMARY KEY (key)); COMMENT ON COLUMN t."At" IS 'when';)"),
            "*key:varchar(9) At:timestamptz(3):when tags:text r:?");
}

TEST(FieldList, Mistakes) {
  for (const auto& [text, expected] :
       Cases{{"", "empty"},
             {"a,int\na,text", "twice"},
             {"id,name,age", "stands where the type"},
             {"name,type\na,int", "stands where the type"},
             {"1,a,int\nb,int", "does not start with an index"},
             {"a,decimal(10\nb,int", "parentheses"},
             {"a，int", "full-width"},
             {R"([{"name": "a"}, {"nmae": "b"}])", "'nmae' in a field (line 1, column 18 of"},
             {R"([{"name": "a"}, {"name": "b", "index": 1}])", "every field"},
             {R"([{"name": "a")", "invalid JSON"},
             {"1;a;int\n2;b;int", "where a field's name belongs"},
             {"CREATE TABLE t (a int", "no complete list"},
             {"CREATE TABLE t (a int, PRIMARY KEY (b))", "no column 'b'"},
             {"CREATE TABLE t (a int); CREATE TABLE u (b int)", "more than one"}}) {
    EXPECT_THAT(read(text), HasSubstr(expected)) << text;
  }
}

TEST(FieldList, AnyTextGivesFieldsOrAProblem) {
  const Names pieces = {",", ";",   ".", "(", ")",  "'", "\"", "`",  " ",           "\n",    "\t",        "1",
                        "a", "int", "[", "]", "//", ":", "--", "/*", "primary key", " key ", " comment ", "\\"};
  std::mt19937 random = seeded(17);
  for (int round = 0; round < 3000; ++round) {
    const std::string text = (round % 2 == 0 ? "create table t (" : "") + random_text(random, pieces, 12);
    ASSERT_NE(read(text), "") << text;
  }
}

TEST(TypeName, Names) {
  for (const auto& [name, expected] : Cases{{"TINYINT(1)", "int8"},
                                            {"int(10) unsigned zerofill", "uint32"},
                                            {"int8", "int64"},
                                            {"NUMERIC", "numeric"},
                                            {"decimal(65, 30)", "decimal(65,30)"},
                                            {"Date", "timestamp(6)"},
                                            {"DATE", "date"},
                                            {"datetime(3)", "timestamp(3)"},
                                            {"binary(16)", "binary(16)"},
                                            {"set('a','b,c')", "set(a,b,c)"},
                                            {"jsonb", "json"}}) {
    EXPECT_EQ(to_string(parse_type_name(name).value()), expected) << name;
  }
  for (const char* name : {"", "varchar(", "varchar(x)", "decimal(2,5)", "timestamp(9)", "int int", "geometry"}) {
    EXPECT_FALSE(parse_type_name(name)) << name;
  }
}

}  // namespace
}  // namespace penstock
