#include "stream/target.h"

#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "core/row_bytes.h"
#include "core/strings.h"
#include "core/value_text.h"

namespace penstock::stream {
namespace {

constexpr ptrdiff_t kManyRows = 500;

// Those rows of those columns.
Batch pick(const Batch& from, const Schema& fields, std::span<const size_t> columns, std::span<const uint32_t> rows) {
  Batch picked;
  picked.reset(fields, {.rows = rows.size()});
  picked.rows = rows.size();
  for (size_t at = 0, run = 1; at < rows.size(); at += run) {
    for (run = 1; at + run < rows.size() && rows[at + run] == rows[at] + run;) ++run;
    for (size_t i = 0; i < columns.size(); ++i)
      picked.columns[i].copy_rows(at, from.columns[columns[i]], rows[at], rows[at] + run);
  }
  return picked;
}

}  // namespace

Target::Target(const Context& context, const Owner& owner, Rows rows, TableName table_name)
    : input(std::move(rows)), name(std::move(table_name)), context_(context), owner_(owner) {}

void Target::push(size_t /*input*/, Batch& batch) {
  const size_t bytes = batch.bytes(0, batch.rows);
  if (incoming_.rows == 0) incoming_.reset(input.shape.fields, {});
  incoming_.append(batch, 0, batch.rows);
  incoming_.changes.append_range(batch.changes);
  owner_.on_gathered(bytes);
}

bool Target::take_work() {
  if (incoming_.rows > 0) gathered_ = std::exchange(incoming_, {});
  return gathered_.rows > 0 || !to_empty_.empty();
}

void Target::truncate(size_t /*input*/, const Label& label) {
  owner_.before_emptying();
  to_empty_.push_back(label);
}

void Target::empty_if_asked() {
  for (const Label& label : std::exchange(to_empty_, {})) {
    std::optional<size_t> place;  // of the label in the key
    for (size_t i = 0; i < key_columns_.size() && label; ++i) {
      if (input.identity.fields[key_columns_[i]].atoms.contains(*input.identity.label)) place = i;
    }
    if (!owner_.sink.traits().transactions) {
      remove_by_reading(place, label);
    } else if (place) {
      owner_.sink.remove(plan().table, {key_binding_.plan.fields[*place]}, {{*label}});
    } else {
      owner_.sink.remove(plan().table, {}, {{}});
    }
  }
}

void Target::remove_by_reading(const std::optional<size_t>& label_column, const Label& label) {
  InputStep options{.endpoint = owner_.options.endpoint, .only = {plan().table.name}};
  for (const std::string& column : plan().key) options.fields.push_back({.name = column});
  Input table(context_.attempt, input.step, options);
  const Feed feed = table.feed_of_all();
  const Pump pump{.counts_rows = false, .consume = [&](size_t /*lane*/, const Part& /*part*/, Batch& keys) {
                    std::vector<uint32_t> wanted;
                    for (uint32_t row = 0; row < keys.rows; ++row) {
                      if (!label_column || keys.columns[*label_column].bytes(row) == label) wanted.push_back(row);
                    }
                    keys.keep(wanted);
                    send_removals(keys);
                  }};
  pump.run(context_.attempt, whole_parts(feed));
}

void Target::read_keys() {
  const RowKey key(input.shape.fields, key_columns_);
  keys_.clear();
  key_ends_.assign(1, 0);
  for (size_t row = 0; row < gathered_.rows; ++row) {
    key.append(gathered_, row, keys_);
    key_ends_.push_back(keys_.size());
    // Whatever the steps made of it, a row that goes and comes straight back is only updated.
    auto& changes = gathered_.changes;
    if (row == 0 || changes[row - 1] != Change::remove || changes[row] != Change::insert ||
        key_of(row - 1) != key_of(row))
      continue;
    changes[row - 1] = Change::before_update;
    changes[row] = Change::after_update;
  }
}

void Target::collapse() {
  read_keys();
  const size_t mask = std::bit_ceil(2 * gathered_.rows + 1) - 1;
  std::vector<uint32_t> seen(mask + 1, UINT32_MAX), rows;
  std::vector<bool> starts_new(gathered_.rows);  // by the last row of a key
  removals_.clear();
  for (auto row = static_cast<uint32_t>(gathered_.rows); row-- > 0;) {
    size_t slot = hash_bytes(key_of(row)) & mask;
    while (seen[slot] != UINT32_MAX && key_of(seen[slot]) != key_of(row)) slot = (slot + 1) & mask;
    const bool is_last = seen[slot] == UINT32_MAX;
    if (is_last) seen[slot] = row;
    starts_new[seen[slot]] = gathered_.changes[row] == Change::insert;
    if (!is_last) continue;
    (is_removal(gathered_.changes[row]) ? removals_ : rows).push_back(row);
  }
  std::ranges::reverse(rows);
  std::ranges::reverse(removals_);
  if (holds_more()) change_keys();
  // A bulk insert costs the server less than an upsert does.
  const auto is_new = [&](uint32_t row) { return starts_new[row]; };
  if (may_insert() && std::ranges::count_if(rows, is_new) >= kManyRows) {
    std::ranges::copy_if(rows, std::back_inserter(new_rows_), is_new);
    std::erase_if(rows, is_new);
  }
  conform_rows(rows);
}

// With a foreign key, the order among new and changed rows may matter.
bool Target::may_insert() const {
  return context_.trusts_inserts && !context_.replaying && !input.identity.may_clash && !is_referenced &&
         owner_.sink.traits().transactions && !context_.attempt.run.settings.max_rejects.allows_any();
}

bool Target::holds_more() const {
  return owner_.sink.traits().transactions && (is_referenced || plan().fields.size() < plan().table.fields.size());
}

bool Target::would_delete_more() const {
  return holds_more() && std::ranges::contains(incoming_.changes, Change::remove);
}

bool Target::moves_rows() {
  if (!holds_more()) return false;
  read_keys();
  return std::ranges::any_of(std::views::iota(size_t{0}, gathered_.rows),
                             [this](size_t row) { return changes_key(row); });
}

void Target::change_keys() {
  std::unordered_map<std::string_view, uint32_t> deletes;  // since which the key has been free
  for (uint32_t row = 0; row < gathered_.rows; ++row) {
    if (gathered_.changes[row] == Change::remove) deletes[key_of(row)] = row;
    if (!is_removal(gathered_.changes[row])) deletes.erase(key_of(row));
    if (!changes_key(row)) continue;
    const auto freed = deletes.find(key_of(row + 1));
    change_key(row, freed == deletes.end() ? std::nullopt : std::optional(freed->second));
  }
}

// Deleting and inserting would lose what the table holds beyond our columns, or what refers to the row.
void Target::change_key(size_t row, std::optional<uint32_t> freed_by) {
  const Batch& keys = conform_keys(std::array{static_cast<uint32_t>(row), static_cast<uint32_t>(row + 1)});
  if (keys.rows != 2) return;
  const Schema& fields = key_binding_.plan.fields;
  std::array<Names, 2> values;
  for (size_t i = 0; i < fields.size(); ++i) {
    for (const size_t which : {0, 1}) values.at(which).push_back(value_string(fields[i].type, keys.columns[i], which));
  }
  // After a copy that saw this change, the row under the new key is the one that has moved.
  if (freed_by && owner_.sink.contains(plan().table.name, fields, values[0]) != false)
    send_removals(conform_keys({&*freed_by, 1}));
  owner_.sink.change_key(plan().table, fields, values[0], values[1]);
}

void Target::write_in_order() {
  read_keys();
  std::vector<uint32_t> rows;
  std::unordered_set<std::string_view> seen;
  removals_.clear();
  const auto write_run = [&] {
    conform_rows(rows);
    write_removals();
    write_rows(true);
    rows.clear();
    seen = {};
  };
  for (uint32_t row = 0; row < gathered_.rows; ++row) {
    const bool moves = changes_key(row);
    if (gathered_.changes[row] == Change::before_update && !moves) continue;
    const bool removes = is_removal(gathered_.changes[row]);
    if (moves || seen.contains(key_of(row)) || (removes && !rows.empty())) write_run();
    if (moves && holds_more()) change_key(row);
    seen.insert(key_of(row));
    (removes ? removals_ : rows).push_back(row);
  }
  write_run();
}

// A row that is rejected must not leave its older version behind.
void Target::conform_rows(std::span<const uint32_t> rows) {
  Batch batch = pick(gathered_, input.shape.fields, first_columns(input.shape.fields.size()), rows);
  std::vector origins(std::from_range, rows);
  const auto reject = [&] {
    const Table shape{.fields = input.shape.fields, .key = names_of(key_shape_.fields)};
    const std::vector<uint32_t> good = good_rows(batch, [&](const Fault& fault) {
      context_.attempt.run.rejects.add({.step = input.step, .table = name.display(), .shape = shape}, batch, fault);
      removals_.push_back(origins[fault.row]);
    });
    for (size_t row = 0; row < good.size(); ++row) origins[row] = origins[good[row]];
    batch.keep(good);
  };
  has_rows_ = apply_to_good_rows(batch, [&] { conformer_->apply(batch); }, reject);
}

// A key that the table cannot hold is in none of its rows.
Batch& Target::conform_keys(std::span<const uint32_t> rows) {
  Batch keys = pick(gathered_, key_shape_.fields, key_columns_, rows);
  key_conformer_->written().rows = 0;
  apply_to_good_rows(
      keys, [&] { key_conformer_->apply(keys); }, [&] { keys.keep(good_rows(keys, [](const Fault&) {})); });
  return key_conformer_->written();
}

void Target::write_removals() {
  if (!removals_.empty()) send_removals(conform_keys(std::exchange(removals_, {})));
}

void Target::send_removals(const Batch& keys) {
  if (keys.rows == 0) return;
  if (!remover_) {
    WritePlan plan = key_binding_.plan;
    plan.batch = owner_.sink.traits().batch;
    // Its removals come after its rows, and must spare one whose key differs only in case.
    for (const Field& field : plan.fields) {
      if (is_referenced && field.type.kind == Kind::text) plan.exact_keys.push_back(field.name);
    }
    remover_ = owner_.sink.open_remover(plan);
  }
  remover_->write(keys, 0, keys.rows);
  remover_->flush();
  context_.attempt.run.progress.rows_written += static_cast<int64_t>(keys.rows);
}

void Target::clear(bool is_one_of_many) {
  constexpr size_t kIdleBytes = size_t{64} << 10;
  const bool was_large = gathered_.footprint() > kIdleBytes;
  gathered_ = Batch();
  to_empty_.clear();
  if (!was_large || !is_one_of_many) return;
  // Or each table would keep the most memory that it ever had.
  keys_ = std::string();
  keys_.shrink_to_fit();
  key_ends_ = std::vector<size_t>();
  writer_.reset();
  inserter_.reset();
  remover_.reset();
  conformer_.emplace(input.shape, binding_, owner_.options);
  key_conformer_.emplace(key_shape_, key_binding_, owner_.options);
}

void Target::write_rows(bool may_set_aside) {
  send_rows(may_set_aside);
  if (!new_rows_.empty()) send_new_rows();
}

void Target::send_new_rows() {
  conform_rows(std::exchange(new_rows_, {}));
  has_rows_ = false;
  if (!inserter_) inserter_.emplace(context_.attempt.run, owner_.sink, insert_binding_, owner_.options.batch, place());
  try {
    inserter_->write(conformer_->written());
    inserter_->flush();
  } catch (const Error& error) {
    if (is_refusal(error)) throw WrongGuess(Outcome::keys_exist);
    throw;
  }
}

void Target::send_rows(bool may_set_aside) {
  if (!std::exchange(has_rows_, false)) return;
  if (!writer_) writer_.emplace(context_.attempt.run, owner_.sink, binding_, owner_.options.batch, place());
  const Batch& rows = conformer_->written();
  std::vector<uint32_t> refused;
  writer_->on_set_aside = [&](size_t row) { refused.push_back(static_cast<uint32_t>(row)); };
  writer_->may_set_aside = may_set_aside;
  writer_->write(rows);
  writer_->flush();
  if (refused.empty()) return;
  std::vector<size_t> key;
  for (const std::string& column : plan().key) key.push_back(require_field(plan().fields, column, "the target"));
  send_removals(pick(rows, key_binding_.plan.fields, key, refused));
}

}  // namespace penstock::stream
