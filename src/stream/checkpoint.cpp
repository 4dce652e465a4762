#include "stream/checkpoint.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/stored_json.h"

namespace penstock {

NLOHMANN_JSON_SERIALIZE_ENUM(WriteMode, {{WriteMode::insert, "insert"},
                                         {WriteMode::upsert, "upsert"},
                                         {WriteMode::replace, "replace"}})

namespace stream {

NLOHMANN_JSON_SERIALIZE_ENUM(Phase, {{Phase::fresh, "fresh"},
                                     {Phase::copying, "copying"},
                                     {Phase::copied, "copied"},
                                     {Phase::catching_up, "catching_up"},
                                     {Phase::emitting, "emitting"},
                                     {Phase::live, "live"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableRecord, phase, log, fields, forms, has_old_rows, sheds_mirror, filter, modes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Intent::Chunk, changes, closes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Intent, log, chunks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, id, definition, row_names, first_change_id, slice_bytes, is_mirrored,
                                   tables, holds, to_clear)

namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr const char* kTitle = "the stream's state";
constexpr const char* kCheckpoint = "checkpoint";
constexpr const char* kIntent = "intent";

std::string position_key(const std::string& log) { return "checkpoint/position/" + log; }
std::string context_key(const std::string& log) { return "checkpoint/context/" + log; }

}  // namespace

Checkpoint Checkpoint::load(State& state) {
  const auto text = state.get(kCheckpoint);
  if (!text) return {};
  return read_stored(kTitle, [&] {
    const Json json = parse_stored(*text);
    if (const int version = json.at("version"); version > kFormatVersion) {
      throw Error(ErrorKind::failed,
                  fmt::format("{} is in format version {}, which needs a newer Penstock", kTitle, version));
    }
    return json.get<Checkpoint>();
  });
}

void Checkpoint::save(State& state) const {
  Json json = *this;
  json["version"] = kFormatVersion;
  state.put(kCheckpoint, json.dump());
}

std::optional<LogMark> load_mark(State& state, const std::string& log) {
  const std::optional<std::string> position(state.get(position_key(log)));
  if (!position) return std::nullopt;
  return LogMark{.position = *position, .context = std::string(state.get(context_key(log)).value_or(""))};
}

void save_mark(State& state, const std::string& log, const LogMark& mark) {
  state.put(position_key(log), mark.position);
  // It is large, and rarely changes.
  if (state.get(context_key(log)) != mark.context) state.put(context_key(log), mark.context);
}

Intent recall_intent(State& state) {
  const auto text = state.recall(kIntent);
  return text ? read_stored(kTitle, [&] { return parse_stored(*text).get<Intent>(); }) : Intent();
}

void note_intent(State& state, const Intent& intent) {
  const State::Entry entry{.key = kIntent, .value = Json(intent).dump()};
  state.note({&entry, 1});
}

}  // namespace stream
}  // namespace penstock
