#include "stream/sources.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "pipeline/table_pattern.h"
#include "sql/dialect.h"

namespace penstock::stream {
namespace {

constexpr const char* kRestartHint = "run the stream with --restart to copy the rows again";

// A binlog covers every database of its server, and expires whoever still needs it.
bool has_binlog(const Endpoint& endpoint) { return find_dialect(endpoint.system)->protocol == Protocol::mysql; }

std::string address_of(const Endpoint& endpoint) {
  return fmt::format("{}:{}/{}", endpoint.host, endpoint.port, has_binlog(endpoint) ? "" : endpoint.database);
}

std::string forms_of(const Schema& fields) {
  return join_each(fields, ",", [](const Field& field) {
    return fmt::format("{}.{}", static_cast<int>(field.type.kind),
                       field.type.kind == Kind::decimal ? field.type.scale : 0);
  });
}

bool has_output_that(const Pipeline& pipeline, const std::string& input, bool (*test)(const OutputStep&)) {
  return std::ranges::any_of(steps_from(pipeline, input), [&](const penstock::Step* step) {
    const auto* output = std::get_if<OutputStep>(&step->options);
    return output != nullptr && test(*output);
  });
}

// gh-ost and pt-online-schema-change fill a copy of a table beside it, which a wildcard may match for a while.
void drop_work_copies(std::vector<Origin::Piece>& pieces) {
  std::set<TableName> copies;
  for (const Origin::Piece& piece : pieces) {
    const TableName& table = piece.scan.table.name;
    for (const char* suffix : {"_gho", "_ghc", "_del", "_new", "_old"})
      copies.insert({table.space, "_" + table.name + suffix});
  }
  std::erase_if(pieces, [&](const Origin::Piece& piece) { return copies.contains(piece.scan.table.name); });
}

// Names them all at once, as `*` may match many.
void require_primary_keys(const Input& input) {
  std::vector<TableName> keyless;
  for (const Origin::Piece& piece : input.pieces) {
    const Table& table = piece.scan.table;
    if (table.key.empty() || table.is_view || table.key_may_repeat) keyless.push_back(table.name);
  }
  if (keyless.empty()) return;
  const std::string exceptions = join_each(keyless, "", [](const TableName& table) {
    return ";!" + spell_name(table.space) + "." + spell_name(table.name);
  });
  throw Error(ErrorKind::invalid, "a stream can follow only a table whose rows have a primary key")
      .table(join_each(keyless, ", ", [](const TableName& table) { return table.display(); }))
      .hint(keyless.size() == input.pieces.size()
                ? "add one, or copy the rows in a batch run"
                : "add one, or leave such tables to a batch run by ending the table expression with " + exceptions);
}

void require_key(const Scan& scan) {
  for (const std::string& column : scan.table.key) {
    if (find_field(scan.fields, column)) continue;
    throw Error(ErrorKind::invalid, "a stream needs the whole primary key among the input's fields")
        .column(column)
        .hint("add it to `fields`");
  }
}

}  // namespace

bool is_followed(const Pipeline& pipeline, const penstock::Step& step) {
  return step.from.empty() && std::ranges::any_of(pipeline.steps, [&](const penstock::Step& reader) {
           const auto* join = std::get_if<JoinStep>(&reader.options);
           return join != nullptr && join->lookup ? reader.from.front() == step.name
                                                  : std::ranges::contains(reader.from, step.name);
         });
}

std::vector<const penstock::Step*> steps_from(const Pipeline& pipeline, const std::string& step) {
  std::set<std::string> reached = {step};
  std::vector<const penstock::Step*> steps;
  for (const penstock::Step& next : pipeline.steps) {
    if (std::ranges::any_of(next.from, [&](const std::string& from) { return reached.contains(step_named_by(from)); }))
      reached.insert(next.name);
    if (reached.contains(next.name)) steps.push_back(&next);
  }
  return steps;
}

std::string log_name(const std::string& stream_id, const std::string& server_name) {
  return digest(stream_id + server_name);
}

Sources::Sources(const Context& context, Checkpoint& checkpoint, bool is_window_open)
    : context_(context), checkpoint_(checkpoint), is_window_open_(is_window_open) {
  const Pipeline& pipeline = context.attempt.run.pipeline;
  for (const penstock::Step& step : pipeline.steps) {
    if (is_followed(pipeline, step)) in_context(step.name, "", [&] { follow(step); });
  }
  forget_absent_tables();
}

void Sources::follow(const penstock::Step& step) {
  const Pipeline& pipeline = context_.attempt.run.pipeline;
  const auto& options = std::get<InputStep>(step.options);
  Input& input = inputs_.emplace_back(context_.attempt, step.name, options);
  if (has_binlog(*options.endpoint) && options.table.contains('*')) drop_work_copies(input.pieces);
  require_primary_keys(input);
  const auto is_new = [&](const Origin::Piece& piece) {
    return !checkpoint_.tables.contains(Tap::name_of(step.name, piece));
  };
  if (is_window_open_ && !std::ranges::all_of(input.pieces, is_new))
    puts_off |= std::erase_if(input.pieces, is_new) > 0;
  Server*& server = servers_by_address_[address_of(*options.endpoint)];
  if (server == nullptr)
    server = &servers.emplace_back(step.name, input.source().open_log(log_name(checkpoint_.id, step.name)));
  server->keeps_log = !has_binlog(*options.endpoint);
  if (options.start != kStartWithSnapshot && options.start != kStartNow) {
    if (!server->start.empty() && server->start != options.start)
      throw Error(ErrorKind::invalid, "the inputs that read one server must start at the same position");
    server->start = options.start;
  }

  const bool is_unioned =
      has_output_that(pipeline, step.name, [](const OutputStep& output) { return output.table || !output.endpoint; });
  const bool may_widen = options.fields.empty() && has_output_that(pipeline, step.name, [](const OutputStep& output) {
                           return output.add_columns;
                         });
  widens |= may_widen;
  std::vector<Names> added(input.pieces.size());
  pin_fields(input, is_unioned, may_widen, added);
  if (is_unioned) std::ignore = input.feed_of_all();  // puts the fields of all its tables in one order
  for (size_t piece = 0; piece < input.pieces.size(); ++piece)
    in_context(step.name, input.pieces[piece].scan.table.name.display(),
               [&] { add_tap(*server, input, piece, added[piece]); });
}

// A stream goes on with the fields that it began with, whatever has been added to the tables since.
void Sources::pin_fields(Input& input, bool is_unioned, bool may_widen, std::vector<Names>& added) {
  const auto record_of = [&](size_t piece) {
    const auto found = checkpoint_.tables.find(Tap::name_of(input.step, input.pieces[piece]));
    return found == checkpoint_.tables.end() ? nullptr : &found->second;
  };
  const auto is_everywhere = [&](const Field& field) {
    return !is_unioned || std::ranges::all_of(input.pieces, [&](const Origin::Piece& other) {
      return find_field(other.scan.table.fields, field.name).has_value();
    });
  };
  const TableRecord* sibling = nullptr;
  for (size_t piece = 0; piece < input.pieces.size() && is_unioned && sibling == nullptr; ++piece)
    sibling = record_of(piece);

  for (size_t piece = 0; piece < input.pieces.size(); ++piece) {
    const TableRecord* record = record_of(piece) != nullptr ? record_of(piece) : sibling;
    if (record == nullptr) continue;
    Scan& scan = input.pieces[piece].scan;
    Schema pinned;
    for (const std::string& name : record->fields) {
      const auto index = find_field(scan.fields, name);
      if (!index) {
        throw Error(ErrorKind::failed, "this column was followed, and the table no longer has it")
            .table(scan.table.name.display())
            .column(name)
            .hint(kRestartHint);
      }
      pinned.push_back(scan.fields[*index]);
    }
    for (const Field& field : scan.fields) {
      if (!may_widen || find_field(pinned, field.name) || !is_everywhere(field)) continue;
      if (checkpoint_.is_mirrored) {
        context_.attempt.run.notice(fmt::format(
            "the new column {} is left out, as the stream keeps rows without it; {}", field.name, kRestartHint));
        continue;
      }
      if (record->phase != Phase::live || is_window_open_) {
        puts_off = true;
        continue;
      }
      pinned.push_back(field);
      added[piece].push_back(field.name);
    }
    scan.fields = std::move(pinned);
  }
}

void Sources::add_tap(Server& server, Input& input, size_t piece, const Names& added) {
  const Scan& scan = input.pieces[piece].scan;
  require_key(scan);
  if (server.log->defers_key(scan.table)) {
    throw Error(ErrorKind::invalid, "its primary key is deferrable, so a change may not name a single row")
        .hint("make the key NOT DEFERRABLE");
  }
  const auto [entry, is_new] = checkpoint_.tables.try_emplace(Tap::name_of(input.step, input.pieces[piece]));
  TableRecord& record = entry->second;
  if (!is_new && checkpoint_.is_mirrored && record.forms != forms_of(scan.fields))
    throw Error(ErrorKind::failed, "a column has another type than in the rows that the stream keeps")
        .hint(kRestartHint);
  if (!is_new && record.log != server.name) {
    throw Error(ErrorKind::failed, "the inputs that shared a server's address no longer do, or the other way round")
        .hint("give them all the same address, or " + std::string(kRestartHint));
  }
  record.log = server.name;
  const bool has_old_rows = record.has_old_rows && server.log->has_old_rows(scan.table);
  has_changed |= is_new || !added.empty() || (has_old_rows != record.has_old_rows && !is_window_open_);
  record.has_old_rows = has_old_rows;
  record.fields = names_of(scan.fields);
  record.forms = forms_of(scan.fields);

  Tap& tap = taps.emplace_back(context_, input, piece, record, is_new);
  tap.added_fields = added;
  const size_t place =
      std::ranges::find(server.tables, scan.table.name, [](const Followed& table) { return table.table.name; }) -
      server.tables.begin();
  if (place == server.tables.size()) {
    server.tables.push_back({.table = scan.table});
    server.taps.emplace_back();
  }
  server.taps[place].push_back(&tap);
  for (const Field& field : scan.fields) {
    if (!std::ranges::contains(server.tables[place].fields, field.name, &Field::name))
      server.tables[place].fields.push_back(field);
  }
}

void Sources::forget_absent_tables() {
  std::set<const TableRecord*> present;
  for (const Tap& tap : taps) present.insert(&tap.record);
  std::erase_if(checkpoint_.tables, [&](const auto& entry) {
    if (present.contains(&entry.second)) return false;
    const std::string table = entry.first.substr(entry.first.find('/') + 1);
    if (checkpoint_.is_mirrored)
      throw Error(ErrorKind::failed, "the inputs no longer match this table, whose rows are part of the result")
          .table(table)
          .hint(kRestartHint);
    context_.attempt.run.notice(table + " is no longer followed; its rows stay in the target");
    return has_changed = true;
  });
}

std::vector<Error> Sources::check() {
  std::vector<Error> problems;
  for (Server& server : servers) {
    for (Error& problem : in_context(server.name, "", [&] { return server.log->check(server.tables); }))
      problems.push_back(problem.step(server.name));
  }
  return problems;
}

std::vector<Tap*> Sources::taps_of(const std::string& step) {
  std::vector<Tap*> found;
  for (Tap& tap : taps) {
    if (tap.input.step == step) found.push_back(&tap);
  }
  return found;
}

Input& Sources::open_for_lookups(const penstock::Step& step) {
  InputStep& options = options_.emplace_back(std::get<InputStep>(step.options));
  options.consistency = Consistency::per_split;
  options.split_key.clear();
  return in_context(step.name, "",
                    [&]() -> Input& { return inputs_.emplace_back(context_.attempt, step.name, options); });
}

}  // namespace penstock::stream
