#include "engine/input.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "connectors/duckdb/connector.h"
#include "connectors/files/connector.h"
#include "connectors/registry.h"
#include "core/strings.h"
#include "pipeline/table_expression.h"
#include "sql/dialect.h"
#include "sql/select.h"

namespace penstock {
namespace {

constexpr int64_t kLargestSplitBytes = int64_t{512} << 20;  // the most that a resumed run repeats, for each lane

std::unique_ptr<Source> open_input(const InputStep& options, const SessionContext& context) {
  if (options.endpoint) return open_source(*options.endpoint, context);
  if (!options.query.empty()) return duckdb::open_empty_source(context);
  FileOptions file = options.file;
  file.path = options.path;
  for (const FieldSpec& spec : options.fields) file.fields.push_back({spec.name, spec.type});
  return files::open_source(file, context);
}

// Whether every step that reads the input takes its fields by position.
bool ignores_names(const Pipeline& pipeline, const std::string& input) {
  return std::ranges::all_of(pipeline.steps, [&](const Step& step) {
    const auto* output = std::get_if<OutputStep>(&step.options);
    const auto* select = std::get_if<SelectStep>(&step.options);
    return !std::ranges::contains(step.from, input) || (output != nullptr && output->mapping.by == Mapping::By::row) ||
           (select != nullptr && select->numbered);
  });
}

Error differs(const Scan& scan, const Scan& first, const std::string& column, const std::string& how) {
  return Error(ErrorKind::failed,
               fmt::format("its structure differs from that of {}: {}", first.table.name.display(), how))
      .table(scan.table.name.display())
      .column(column)
      .hint("narrow the table expression, or choose the common columns with `fields`");
}

// Puts the fields of `scan` in the order of `first`.
void align(Scan& scan, const Scan& first) {
  Schema aligned;
  for (const Field& wanted : first.fields) {
    const auto found = find_field(scan.fields, wanted.name);
    if (!found) throw differs(scan, first, wanted.name, "the column is missing here");
    const Field& field = aligned.emplace_back(scan.fields[*found]);
    if (field.type != wanted.type) {
      throw differs(scan, first, field.name,
                    fmt::format("the column is {} here and {} there", to_string(field.type), to_string(wanted.type)));
    }
  }
  for (const Field& field : scan.fields) {
    if (!find_field(aligned, field.name)) throw differs(scan, first, field.name, "the column is missing there");
  }
  scan.fields = std::move(aligned);
}

void merge_shape(Table& shape, const Table& other) {
  for (size_t i = 0; i < shape.fields.size(); ++i) {
    Field& field = shape.fields[i];
    const NativeType& native = other.fields[i].native;
    field.nullable |= other.fields[i].nullable;
    if (field.native.name != native.name || field.native.collation != native.collation) field.native = {};
  }
  if (shape.key != other.key) shape.key.clear();
  shape.rows += other.rows;
  shape.bytes += other.bytes;
  shape.is_view |= other.is_view;
}

}  // namespace

bool has_one_use(const Pipeline& pipeline, const std::string& input) {
  const auto reads_it = [&](const Step& step) { return std::ranges::contains(step.from, input); };
  return !std::get<InputStep>(pipeline.step(input).options).incremental &&
         std::ranges::count_if(pipeline.steps, reads_it) == 1;
}

std::vector<Table> describe_in_order(Catalog& catalog, const std::vector<TableName>& names) {
  std::map<TableName, Table> found;
  for (Table& table : catalog.describe(names)) found.emplace(TableName(table.name), std::move(table));
  std::vector<Table> tables;
  for (const TableName& name : names) {
    const auto entry = found.find(name);
    if (entry == found.end() || entry->second.fields.empty()) {
      throw Error(ErrorKind::failed, "the table has gone, or has no column that the account may see")
          .table(name.display());
    }
    tables.push_back(std::move(entry->second));
  }
  return tables;
}

Input::Input(Attempt& attempt, const std::string& name, const InputStep& options)
    : attempt_(attempt),
      options_(options),
      source_(open_input(options, attempt.context)),
      consistency_(options.consistency.value_or(attempt.run.settings.consistency)) {
  step = name;
  is_input = true;
  batch_rows = options.batch_rows;
  attempt.evict_earlier_attempts(*source_);
  if (!source_->has_snapshots() && !options.split_key.empty() && !options.consistency)
    consistency_ = Consistency::per_split;

  const std::string home = options.source_table_field.empty() ? "" : source_->default_space();
  for (Table& table : find_tables()) {
    in_context(step, table.name.display(), [&] {
      if (table.hides_rows)
        attempt.run.notice(table.name.display() +
                           " has row-level security, so only the rows that the account may see are read");
      for (const std::string& column : options.split_key) require_field(table.fields, column, "the source");
      Piece& piece = pieces.emplace_back(Scan{.query = options.query,
                                              .fields = choose_fields(table),
                                              .filter = options.filter,
                                              .has_chosen_fields = !options.fields.empty()});
      if (!options.source_table_field.empty())
        piece.label = table.name.space == home ? table.name.name : table.name.display();
      piece.scan.table = table;
    });
  }
  if (!options.filter.empty())
    in_context(step, pieces.front().scan.table.name.display(), [&] { source_->check(pieces.front().scan); });
}

std::vector<Table> Input::find_tables() {
  if (!options_.query.empty()) {
    Table result{.fields = source_->describe_query(options_.query), .is_view = true};
    if (result.fields.empty()) throw Error(ErrorKind::invalid, "the query returns no columns");
    std::set<std::string> seen;
    for (Field& field : result.fields) {
      if (seen.insert(field.name).second) continue;
      if (!options_.filter.empty() || !options_.fields.empty() || !ignores_names(attempt_.run.pipeline, step)) {
        throw Error(ErrorKind::invalid, "the query has two columns of this name")
            .column(field.name)
            .hint("give one an alias");
      }
      field.name += fmt::format("#{}", seen.size() + 1);
      seen.insert(field.name);
    }
    return {result};
  }
  if (!options_.only.empty()) return describe_in_order(*source_, options_.only);
  return describe_in_order(*source_, match_tables(options_.endpoint ? options_.table : "*", *source_));
}

Schema Input::choose_fields(const Table& table) const {
  Schema fields = options_.fields.empty() ? table.fields : Schema{};
  for (const FieldSpec& spec : options_.fields) {
    const bool is_other = table.takes_other_fields && !find_field(table.fields, spec.name);
    Field& field =
        fields.emplace_back(is_other ? Field{.name = spec.name, .type = spec.type.value_or(Type::of(Kind::json))}
                                     : table.fields[require_field(table.fields, spec.name, "the source")]);
    if (!spec.comment.empty()) field.comment = spec.comment;
  }
  for (Field& field : fields) {
    if (!options_.endpoint && field.native.family.empty()) field.native.family = kTextFileFamily;
  }
  if (!options_.source_table_field.empty() && find_field(fields, options_.source_table_field)) {
    throw Error(ErrorKind::invalid, "source_table_field names a field that the table already has")
        .column(options_.source_table_field);
  }
  return fields;
}

Table Input::shape_of(const Piece& piece) const {
  const Table& table = piece.scan.table;
  Table shape{.name = table.name,
              .fields = piece.scan.fields,
              .comment = table.comment,
              .rows = table.rows,
              .bytes = table.bytes,
              .is_view = table.is_view,
              .transactional = table.transactional};
  const auto is_chosen = [&](const std::string& name) {
    return std::ranges::contains(shape.fields, name, &Field::name);
  };
  if (!table.key_may_repeat && std::ranges::all_of(table.key, is_chosen)) shape.key = table.key;
  for (const std::string& column : table.indexed) {
    const bool leads_key = !table.key.empty() && table.key.front() == column;
    if (!leads_key && is_chosen(column) && !std::ranges::contains(shape.indexed, column))
      shape.indexed.push_back(column);
  }
  if (piece.label) {
    shape.fields.push_back({.name = options_.source_table_field,
                            .type = Type::text(130),
                            .nullable = false,
                            .comment = "The table that the row came from"});
    if (!shape.key.empty()) shape.key.insert(shape.key.begin(), options_.source_table_field);
  }
  return shape;
}

Feed Input::feed(std::vector<size_t> chosen) {
  const Piece& first = pieces[chosen.front()];
  Table shape = shape_of(first);
  for (const size_t index : std::span(chosen).subspan(1)) {
    align(pieces[index].scan, first.scan);
    merge_shape(shape, shape_of(pieces[index]));
  }
  const bool key_is_per_table = chosen.size() > 1 && !first.label;
  return {.shape = shape,
          .branches = {{.origin = this, .pieces = std::move(chosen), .start = shape}},
          .key_is_per_table = key_is_per_table};
}

Feed Input::feed_of_all() { return feed(std::views::iota(size_t{0}, pieces.size()) | std::ranges::to<std::vector>()); }

void Input::narrow_to(const transforms::FieldNames& needed) {
  for (const Piece& piece : pieces) {
    std::set<std::string> missing = needed.read;
    for (const Field& field : piece.scan.fields) missing.erase(lower(field.name));
    if (!std::ranges::includes(needed.made, missing)) return;
  }
  const Scan& first = pieces.front().scan;
  std::set<std::string> kept = needed.read;
  kept.insert_range(first.table.key | std::views::transform(lower));
  const auto is_unneeded = [&](const Field& field) { return !kept.contains(lower(field.name)); };
  for (Piece& piece : pieces) {
    if (!std::ranges::all_of(piece.scan.fields, is_unneeded)) std::erase_if(piece.scan.fields, is_unneeded);
  }
}

void Input::narrow_to(Increment& increment) {
  increment_ = &increment;
  const Syntax syntax =
      options_.endpoint ? syntax_of(*find_dialect(options_.endpoint->system)) : Syntax{.protocol = Protocol::duckdb};
  for (Piece& piece : pieces) align(piece.scan, pieces.front().scan);
  increment.start(shape_of(pieces.front()).fields, *source_);
  for (Piece& piece : pieces) {
    const std::string condition = increment.condition(piece.scan.table.name, syntax);
    if (!condition.empty())
      piece.scan.filter = options_.filter.empty() ? condition : parenthesise(options_.filter) + " AND " + condition;
  }
}

void Input::sift(size_t piece, Batch& batch) {
  if (increment_ != nullptr) increment_->sift(pieces[piece].scan.table.name, batch);
}

void Input::check() {
  for (const Piece& piece : pieces)
    in_context(step, piece.scan.table.name.display(), [&] { source_->check(piece.scan); });
}

// A row can move from one range of another column to the next, and be read twice or never.
bool Input::can_resume() const {
  return options_.query.empty() && !options_.incremental && std::ranges::all_of(pieces, [this](const Piece& piece) {
           const Names& key = piece.scan.table.key;
           return options_.split_key.size() <= key.size() &&
                  std::equal(options_.split_key.begin(), options_.split_key.end(), key.begin(), equals_ignoring_case);
         });
}

std::vector<Split> Input::plan(size_t piece, size_t lanes, bool stable) {
  const Scan& scan = pieces[piece].scan;
  const Table& table = scan.table;
  const bool asked = !options_.split_key.empty();
  if (!asked && table.bytes < kSmallBytes) return {Split{}};
  const auto whole = [&](const std::string& why) {
    attempt_.run.notice(fmt::format("step {} reads on one connection, as {}", step, why));
    return std::vector{Split{}};
  };
  if (!scan.query.empty()) return whole("a query cannot be split");
  if (!reads_in_parallel())
    return whole(
        "its server has no snapshot to share; a split_key or consistency: per_split trades the single moment for "
        "speed");
  if (!table.transactional && consistency_ == Consistency::snapshot) {
    return whole(table.name.display() + " has no snapshots; consistency: per_split trades the single moment for speed");
  }
  // Several splits a lane even out their differences.
  const auto by_size = static_cast<size_t>(table.bytes / kLargestSplitBytes);
  const size_t count =
      std::max(asked ? 4 * lanes : std::min<size_t>(4 * lanes, table.bytes / (kSmallBytes / 2)), by_size);
  return in_context(step, table.name.display(), [&] {
    return source_->plan(scan, {.count = count, .readers = lanes, .key = options_.split_key, .stable = stable});
  });
}

std::vector<const Scan*> Input::scans() const {
  return {std::from_range, pieces | std::views::transform([](const Piece& piece) { return &piece.scan; })};
}

const std::string& Input::moment() {
  if (!moment_) moment_ = source_->hold_moment(scans());
  return *moment_;
}

std::span<const std::unique_ptr<Reader>> Input::readers(size_t wanted, const std::string& /*owner*/) {
  if (!readers_.empty()) return readers_;
  if (attempt_.run.options.cluster != nullptr) moment();  // its machines may read this input for another output
  int64_t bytes = 0;
  for (const Piece& piece : pieces) bytes += piece.scan.table.bytes;
  constexpr size_t kFewTables = 8;
  const bool trivial = bytes < kSmallBytes && pieces.size() < kFewTables && options_.split_key.empty();
  readers_ = source_->open_readers(scans(), reads_in_parallel() && !trivial ? wanted : 1, consistency_);
  if (!source_->has_snapshots() && consistency_ == Consistency::per_split) {
    attempt_.run.notice(fmt::format("step {} reads each split as of its own moment (consistency: per_split)", step));
  }
  return readers_;
}

}  // namespace penstock
