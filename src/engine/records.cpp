#include "engine/records.h"

#include <nlohmann/json.hpp>

#include "engine/stored_json.h"

namespace penstock {

using nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(Split::By, {{Split::By::whole, "whole"},
                                         {Split::By::key, "key"},
                                         {Split::By::null_key, "null_key"},
                                         {Split::By::pages, "pages"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Split, by, key, lower, upper)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Commit, run, keys, rows_read, rows_written, created_table, witness)

namespace {

// ASCII only, so that it fits a ledger in any character set.
std::string ascii(const json& value) { return value.dump(-1, ' ', true); }

template <typename Entry>
Entry decode_entry(const std::string& text) {
  return read_stored("the journal of the unfinished run", [&] { return parse_stored(text).get<Entry>(); });
}

}  // namespace

std::string Commit::encode() const { return ascii(*this); }

Commit Commit::decode(const std::string& text) { return decode_entry<Commit>(text); }

std::string encode_splits(const std::vector<Split>& splits) { return ascii(splits); }

std::vector<Split> decode_splits(const std::string& text) { return decode_entry<std::vector<Split>>(text); }

}  // namespace penstock
