#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "connectors/duckdb/session.h"

// A query as DuckDB's parser and binder see it. Both describe it in JSON.
namespace penstock::transforms {

using Tree = nlohmann::json;

// These throw ErrorKind::invalid, in DuckDB's words, for anything but one valid SELECT.
Tree parse_query(duckdb::Session& session, const std::string& sql);
Tree bind_query(duckdb::Session& session, const std::string& sql);  // a plan, with types and implicit casts
std::string print_query(duckdb::Session& session, const Tree& query);

// The syntax of `pattern`, with `first` and `second` in place of the columns called "first" and "second".
Tree make_expression(duckdb::Session& session, const std::string& pattern, const Tree& first = {},
                     const Tree& second = {});
// The new expression goes by the old one's alias.
void replace_expression(Tree& old, Tree replacement);

// Visits every object, the inner before the outer.
void for_each_node(Tree& tree, const std::function<void(Tree&)>& visit);
// Empty if the node has no such text.
std::string text_at(const Tree& node, const char* key);

}  // namespace penstock::transforms
