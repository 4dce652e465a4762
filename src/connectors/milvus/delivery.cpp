// Milvus checks no key, takes nothing back, and replaces whole rows within one partition. So:
//
// - An insert looks its keys up, notes them, and only then sends them. Keys that an earlier try noted may or may not
//   have arrived, and go as an Upsert, which leaves one row either way.
// - An upsert carries over the values that it does not map, and then deletes its keys from the other partitions.
#include "connectors/milvus/delivery.h"

#include <fmt/format.h>
#include <algorithm>
#include <unordered_map>

#include "connectors/milvus/catalog.h"
#include "connectors/milvus/field_data.h"
#include "connectors/milvus/query.h"
#include "core/strings.h"

namespace penstock::milvus {
namespace {

constexpr size_t kMostRequestBytes = size_t{60} << 20;  // a server takes 64 MiB, unless it is set otherwise
constexpr size_t kAbsent = SIZE_MAX;

// For each of `rows` keys, its row among those `found`.
std::vector<size_t> match_keys(const Column& keys, size_t begin, size_t end, const Batch& found) {
  std::unordered_map<std::string_view, size_t> places;
  for (size_t row = 0; row < found.rows; ++row) places.emplace(key_bytes(found.columns.front(), row), row);
  std::vector<size_t> matches(end - begin, kAbsent);
  for (size_t row = begin; row < end && !places.empty(); ++row) {
    if (const auto place = places.find(key_bytes(keys, row)); place != places.end())
      matches[row - begin] = place->second;
  }
  return matches;
}

// Calls `visit` with what `query` finds among some of the keys, and with the first and last of those, until all are
// done.
template <typename Visit>
void look_up(Connection& connection, const Collection& collection, Query query, const Batch& rows, Visit visit) {
  for (size_t begin = 0; begin < rows.rows; begin += kKeysAtOnce) {
    const size_t end = std::min(rows.rows, begin + kKeysAtOnce);
    query.expression = key_in(collection, rows.columns.front(), begin, end);
    visit(run_query(connection, collection, query).rows, begin, end);
  }
}

Error not_loaded(const std::string& need, const std::string& otherwise) {
  return Error(ErrorKind::failed, "the collection has rows and is not loaded, so " + need)
      .hint("give it an index and load it, or " + otherwise);
}

}  // namespace

void check_dynamic_size(const Column& objects, size_t row) {
  const size_t size = objects.bytes(row).size();
  if (size <= kLongestJson) return;
  throw Error(ErrorKind::data,
              fmt::format("the dynamic fields take {} bytes as JSON, and Milvus allows {}", size, kLongestJson))
      .column(kDynamicField);
}

Delivery::Delivery(Connection& connection, Collection collection, std::string partition, const WritePlan& plan,
                   KeyNotes* notes, Tally& tally)
    : collection_(std::move(collection)),
      partition_(std::move(partition)),
      dynamic_(collection_, plan.fields),
      notes_(notes),
      tally_(tally),
      upsert_(plan.upsert),
      most_bytes_(plan.batch.bytes == 0 ? kMostRequestBytes : std::min(plan.batch.bytes, kMostRequestBytes)) {
  for (const FieldSchema& field : collection_.fields) {
    if (!field.is_dynamic() && !std::ranges::contains(plan.fields, field.name, &Field::name)) continue;
    require_supported(field);
    fields_.insert(field.is_key ? fields_.begin() : fields_.end(), &field);
  }
  upsert_ ? prepare_upsert(plan, connection) : prepare_insert(connection);
  if (is_loaded_) tally_.timestamp = current_timestamp(connection);
}

void Delivery::prepare_insert(Connection& connection) {
  if (collection_.key().auto_id) return take_back_made_up_keys(connection);
  is_loaded_ = is_loaded(connection, collection_.name);
  has_only_our_rows_ = is_empty(connection, collection_, is_loaded_);
  if (has_only_our_rows_) notes_->start_on_empty_collection();
  if (is_loaded_) return;
  if (!notes_->started_on_empty_collection())
    throw not_loaded("insert cannot look for the keys that it has", "use mode upsert");
  has_only_our_rows_ = true;
}

// The rows of an earlier try cannot be matched with the source's, so they go, and the insert starts over.
void Delivery::take_back_made_up_keys(Connection& connection) {
  if (notes_->rows_without_reply() != 0 && is_empty(connection, collection_, is_loaded(connection, collection_.name)))
    notes_->start_on_empty_collection();
  if (const int64_t rows = notes_->rows_without_reply(); rows != 0) {
    throw Error(ErrorKind::failed,
                fmt::format("an earlier try got no reply for {} rows, and as Milvus makes up this collection's keys "
                            "(autoID), nothing tells whether they arrived",
                            rows))
        .hint(
            "remove that try's rows, then run again with --restart; a collection whose keys you give resumes by "
            "itself");
  }
  Column column;
  for (auto keys = notes_->first_keys(kKeysAtOnce); !keys.empty(); keys = notes_->first_keys(kKeysAtOnce)) {
    column.reset(collection_.key().type.type == DataType::Int64 ? Layout::word : Layout::bytes, keys.size());
    for (size_t row = 0; row < keys.size(); ++row)
      column.layout() == Layout::word ? column.set(row, keys[row]) : column.set_bytes(row, std::to_string(keys[row]));
    delete_keys(connection, collection_, partition_, column, 0, keys.size());
    notes_->forget_up_to(keys.back());
  }
}

void Delivery::prepare_upsert(const WritePlan& plan, Connection& connection) {
  kept_ = {&collection_.key()};
  for (const FieldSchema& field : collection_.fields) {
    if (std::ranges::contains(plan.fields, field.name, &Field::name)) continue;
    require_supported(field);
    kept_.push_back(&field);
  }
  if (!collection_.has_partition_key()) other_partitions_ = list_partitions(connection, collection_.name);
  std::erase(other_partitions_, partition_.empty() ? "_default" : partition_);
  if (kept_.size() == 1 && other_partitions_.empty()) return;
  is_loaded_ = is_loaded(connection, collection_.name);
  has_only_our_rows_ = is_empty(connection, collection_, is_loaded_);
  if (is_loaded_ || has_only_our_rows_ || kept_.size() == 1) return;
  const std::string names =
      join_each(std::span(kept_).subspan(1), ", ", [](const FieldSchema* field) { return field->name; });
  throw not_loaded("upsert cannot keep the values of " + names + ", which no input field is mapped to",
                   "map every field");
}

void Delivery::send(Connection& connection, Batch& rows, Request& scratch) const {
  const bool upsert = upsert_ || (!collection_.key().auto_id && claim_keys(connection, rows));
  const bool keeps_values = kept_.size() > 1 && !has_only_our_rows_;
  const std::vector<const FieldSchema*> fields = keeps_values ? add_kept_values(connection, rows) : fields_;
  mutate(connection, {rows, fields, upsert}, 0, rows.rows, scratch);
  if (!other_partitions_.empty() && !has_only_our_rows_) remove_from_other_partitions(connection, rows);
}

// True if an earlier try has sent some of them.
bool Delivery::claim_keys(Connection& connection, const Batch& rows) const {
  using enum KeyNotes::Claim::Outcome;
  const Column& keys = rows.columns.front();
  std::vector<bool> is_stored(rows.rows);
  if (!has_only_our_rows_) {
    look_up(connection, collection_, {.fields = {&collection_.key()}, .at_least = tally_.timestamp}, rows,
            [&](const Batch& found, size_t begin, size_t end) {
              for (const size_t match : match_keys(keys, begin, end, found)) is_stored[begin++] = match != kAbsent;
            });
  }
  // No query of Milvus 2.3 shows the row of the highest key, though count(*) counts it.
  for (size_t row = 0; row < rows.rows && !has_only_our_rows_ && keys.layout() == Layout::word; ++row) {
    if (keys.get<int64_t>(row) == INT64_MAX)
      is_stored[row] = count_rows(connection, collection_, {.expression = key_in(collection_, keys, row, row + 1)}) > 0;
  }
  const auto [outcome, row] = notes_->claim(keys, is_stored);
  if (outcome == fresh || outcome == sent_before) return outcome == sent_before;
  throw Error(ErrorKind::data,
              fmt::format("duplicate key {}: {}", key_literal(keys, row),
                          outcome == repeated ? "the input has it twice" : "the collection has it already"))
      .column(collection_.key().name)
      .row(row)
      .hint("mode upsert updates the rows that exist");
}

std::vector<const FieldSchema*> Delivery::add_kept_values(Connection& connection, Batch& rows) const {
  const size_t last_mapped = rows.columns.size() - 1;
  std::vector<Column> values(kept_.size());
  for (size_t i = 1; i < kept_.size(); ++i) values[i].reset(layout_of(kept_[i]->to_field({}).type.kind), rows.rows);
  const auto keep = [&](size_t i, size_t row, const Column& stored, size_t match) {
    if (!kept_[i]->is_dynamic())
      return match == kAbsent ? values[i].set_null(row) : values[i].copy_rows(row, stored, match, match + 1);
    values[i].heap().append(rows.columns[last_mapped].bytes(row));
    if (match != kAbsent) dynamic_.add_others(stored.bytes(match), values[i].heap());
    values[i].end_bytes(row);
    check_dynamic_size(values[i], row);
  };
  look_up(connection, collection_, {.fields = kept_, .at_least = tally_.timestamp}, rows,
          [&](const Batch& found, size_t begin, size_t end) {
            for (const size_t match : match_keys(rows.columns.front(), begin, end, found)) {
              for (size_t i = 1; i < kept_.size(); ++i) keep(i, begin, found.columns[i], match);
              ++begin;
            }
          });
  std::vector<const FieldSchema*> fields = fields_;
  for (size_t i = 1; i < kept_.size(); ++i) {
    if (!kept_[i]->is_dynamic()) fields.push_back(kept_[i]);
    (kept_[i]->is_dynamic() ? rows.columns[last_mapped] : rows.columns.emplace_back()) = std::move(values[i]);
  }
  return fields;
}

void Delivery::remove_from_other_partitions(Connection& connection, const Batch& rows) const {
  const auto remove = [&](const Batch& keys, size_t /*begin*/ = 0, size_t /*end*/ = 0) {
    for (const std::string& partition : other_partitions_) {
      for (size_t at = 0; at < keys.rows; at += kKeysAtOnce)
        delete_keys(connection, collection_, partition, keys.columns.front(), at,
                    std::min(keys.rows, at + kKeysAtOnce));
    }
  };
  if (!is_loaded_) return remove(rows);
  look_up(connection, collection_,
          {.fields = {&collection_.key()}, .partitions = other_partitions_, .at_least = tally_.timestamp}, rows,
          remove);
}

void Delivery::mutate(Connection& connection, const Mutation& mutation, size_t begin, size_t end,
                      Request& request) const {
  using Fields = proto::InsertRequest;
  static_assert(Fields::fields_data == proto::UpsertRequest::fields_data &&
                Fields::num_rows == proto::UpsertRequest::num_rows);
  const size_t count = end - begin;
  const auto in_halves = [&] {
    mutate(connection, mutation, begin, begin + count / 2, request);
    mutate(connection, mutation, begin + count / 2, end, request);
  };
  request.clear();
  request.bytes(Fields::db_name, collection_.name.space).bytes(Fields::collection_name, collection_.name.name);
  request.bytes(Fields::partition_name, partition_).number(Fields::num_rows, count);
  for (size_t i = 0; i < mutation.fields.size(); ++i)
    request.nested(Fields::fields_data,
                   [&] { write_field_data(*mutation.fields[i], mutation.rows.columns[i], begin, end, request); });
  if (count > 1 && request.message().size() > most_bytes_) return in_halves();

  const bool makes_up_keys = collection_.key().auto_id;
  if (makes_up_keys) notes_->note_request(count);
  Message result;
  try {
    result = connection.call(mutation.upsert ? Service::Upsert : Service::Insert, collection_.name.space, request);
  } catch (const Error& error) {
    const bool is_too_large = error.parts().code == kTooLarge;
    if (makes_up_keys && (is_refusal(error) || error.kind() == ErrorKind::unreachable)) notes_->note_reply(count, {});
    if (!is_too_large || count == 1) throw;
    return in_halves();
  }
  if (makes_up_keys) {
    const Message made_up = result.message(proto::MutationResult::IDs);
    std::vector<int64_t> keys = made_up.message(proto::IDs::int_id).numbers(proto::LongArray::data);
    for (const std::string_view key : made_up.message(proto::IDs::str_id).all_bytes(proto::StringArray::data))
      keys.push_back(to_integer(key));
    notes_->note_reply(count, keys);
  }
  const uint64_t stored =
      result.number(mutation.upsert ? proto::MutationResult::upsert_cnt : proto::MutationResult::insert_cnt);
  tally_.rows_stored += static_cast<int64_t>(stored);
  if (stored != count) throw Error(ErrorKind::failed, fmt::format("the server stored {} of {} rows", stored, count));
}

}  // namespace penstock::milvus
