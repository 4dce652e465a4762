// What is read from disk: journals, incremental marks, the state of streams, and users' CSV and JSON files.
#include <fmt/format.h>

#include "connectors/files/connector.h"
#include "engine/increment.h"
#include "engine/journal.h"
#include "engine/records.h"
#include "stream/checkpoint.h"
#include "target.h"

namespace penstock::fuzz {
namespace {

using namespace std::literals;

// A target that has no ledger, and took every transaction.
class IdleSink : public Sink {
 public:
  std::string default_space() override { return {}; }
  Names list_spaces() override { return {}; }
  std::vector<Entry> list_tables(const std::string& /*space*/) override { return {}; }
  std::vector<Table> describe(std::span<const TableName> /*names*/) override { return {}; }
  [[nodiscard]] Traits traits() const override { return {}; }
  void create(const Table& /*model*/, const CreateOptions& /*options*/,
              const std::optional<TableName>& /*staged_as*/) override {}
  void publish(const Table& /*model*/, const TableName& /*staged_as*/) override {}
  void drop(const TableName& /*table*/) override {}
  void begin() override {}
  void commit() override {}
  std::unique_ptr<Writer> open_writer(const WritePlan& /*plan*/) override { return nullptr; }
  std::optional<bool> was_committed(const std::string& /*receipt*/) override { return true; }
};

void read_journal(Input input) {
  IdleSink sink;
  const auto file = scratch_file("journal", input.rest());
  perhaps([&] { open_target_journal(sink, {}, file); });
  const LedgerEntries entries = open_file_journal(sink, file)->entries();
  require(surely([&] { return open_file_journal(sink, file); })->entries() == entries,
          "a journal reads the same again");
}

void read_journal_entry(Input input) {
  if (input.rest().starts_with('[')) {
    const std::string text = encode_splits(decode_splits(input.text()));
    require(encode_splits(surely([&] { return decode_splits(text); })) == text, "splits read back");
  } else {
    const std::string text = Commit::decode(input.text()).encode();
    require(surely([&] { return Commit::decode(text); }).encode() == text, "a commit reads back");
  }
}

void read_marks(Input input) {
  const Incremental options;
  Increment(options, scratch_file("marks", input.rest()), "r", true).load();
}

void read_checkpoint(Input input) {
  static stream::State state(scratch_path("state"), size_t{16} << 20);
  state.roll_back();
  state.put("checkpoint", input.rest());
  stream::Checkpoint::load(state).save(state);
  surely([&] { stream::Checkpoint::load(state); });
}

void read_file(Input input) {
  constexpr const char* kEncodings[] = {"", "gbk", "utf-16le", "windows-1252"};
  const char* name = input.choice(2) == 0 ? "rows.csv" : "rows.jsonl";
  const char* encoding = kEncodings[input.choice(std::size(kEncodings))];
  static Watchdog watchdog(10s);
  const SessionContext context{.watchdog = watchdog, .notice = [](const std::string&) {}, .memory = size_t{256} << 20};
  const auto source = files::open_source({.path = scratch_file(name, input.rest()), .encoding = encoding}, context);
  const TableName rows{.name = "rows"};
  const Table table = source->describe({&rows, 1}).at(0);
  const Scan scan{.table = table, .fields = table.fields};
  const auto reader = std::move(source->open_readers({}, 1, Consistency::snapshot).at(0));
  reader->start(scan, {});
  Batch batch;
  for (bool more = true; more;) {
    batch.reset(scan.fields, {.rows = 64, .bytes = 4096});
    more = reader->read(batch);
    require_sound(scan.fields, batch);
  }
}

}  // namespace

Targets stored_targets() {
  return {
      {"journal",
       read_journal,
       {R"({"version":1,"entries":{"a.done":"{}"},"receipt":"r"})"
        "\n"
        R"({"committed":"a.done"})"
        "\n"
        R"({"entries":{"b":"c"},"receipt":"s"})"
        "\n"
        R"({"forget":"b"})",
        R"({"a.done":"{}"})"},
       true},
      {"journal_entry",
       read_journal_entry,
       {Commit{.run = "r", .rows_read = 2, .witness = {{"c", "é"}}}.encode(),
        encode_splits({{.by = Split::By::key, .key = {"id"}, .lower = {"1"}}})}},
      {"incremental_marks",
       read_marks,
       {R"({"version":1,"marks":{"t":5},"floors":{"t":4},"unit":"date","fields":["a"],"rows":[1,2]})"}},
      {"stream_checkpoint",
       read_checkpoint,
       {R"({"version":1,"id":"i","definition":"d","row_names":"","first_change_id":1,"slice_bytes":2,)"
        R"("is_mirrored":false,"holds":{"l":"p"},"to_clear":["t"],"tables":{"t":{"phase":"live","log":"l",)"
        R"("fields":["a"],"forms":"","has_old_rows":true,"sheds_mirror":false,"filter":"","modes":{"o":"upsert"}}}})"}},
      {"text_file",
       read_file,
       {"0\n0\nReport\nid;name;day\n1;\"a;\"\"b\"\"\nc\";31.01.2024\n2;;1.2.2024\n",
        "0\n1\nsep=|\r\na|b\r\n\xCA\xFD|1\r\n",
        "0\n0\n\xFF\xFE"
        "a\0,\0b\0\n\0x\0,\0y\0"s,
        "1\n0\n{\"a\":1.50,\"b\":{\"c\":[1]}}\n{\"a\":null,\"d\":\"2024-01-02\"}",
        "1\n0\n[{\"a\":true}, {\"a\":false}]"},
       true},
  };
}

}  // namespace penstock::fuzz
