#include <fmt/format.h>
#include <algorithm>
#include <fstream>
#include <functional>
#include <unordered_map>

#include "connectors/files/cell_parser.h"
#include "connectors/files/format.h"
#include "connectors/files/json_record.h"
#include "connectors/files/parser_errors.h"
#include "connectors/files/type_guess.h"
#include "core/escape.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

using Form = JsonMember::Form;

constexpr size_t kMaxKeys = 16'384;
constexpr BatchLimits kRecordBatch = {.rows = 2048, .bytes = size_t{1} << 20};

// Gives the text of each record, and nothing at the end of the file.
using Splitter = std::move_only_function<std::optional<std::string_view>()>;

Splitter split_lines(const PlainFile& plain, size_t longest) {
  constexpr size_t kReadAhead = size_t{256} << 10;
  Buffer read_ahead;
  std::ifstream file;
  file.rdbuf()->pubsetbuf(read_ahead.room(kReadAhead), kReadAhead);
  file.open(plain.alias());
  return [longest, read_ahead = std::move(read_ahead), file = std::move(file), line = Buffer()] mutable {
    while (file.getline(line.room(longest + 1), static_cast<std::streamsize>(longest + 1))) {
      const std::string_view text = trim({line.data(), static_cast<size_t>(file.gcount()) - (file.eof() ? 0 : 1)});
      if (!text.empty()) return std::optional(text);
    }
    if (file.bad() || !file.is_open()) throw Error(ErrorKind::failed, "cannot read the file");
    if (!file.eof()) throw row_too_long(longest);
    return std::optional<std::string_view>();
  };
}

// For objects that span lines, or are the items of an array.
Splitter split_with_duckdb(const FileSet::Open& open, const char* layout) {
  open.session->start(fmt::format("SELECT CAST(json AS VARCHAR) FROM read_json_objects('{}', format = '{}', "
                                  "compression = 'uncompressed', maximum_object_size = {})",
                                  open.file->alias(), layout, open.row_bytes),
                      Schema(1));
  return [&session = *open.session, batch = Batch(), row = size_t{0}, more = true] mutable {
    while (row == batch.rows) {
      if (!more) return std::optional<std::string_view>();
      batch.reset(Schema(1), kRecordBatch);
      more = session.read(batch);
      row = 0;
    }
    return std::optional(batch.columns[0].bytes(row++));
  };
}

// The objects of a file: one a line, or the items of one array. In a .json file they may span lines.
class Records {
 public:
  Records(FileSet& files, size_t index) : open_{.file = files.open(index)}, watchdog_(files.context().watchdog) {
    const bool is_array = trim(open_.file->head(4096)).starts_with('[');
    if (is_array || format_extension(files.paths()[index]) == ".json") {
      open_ = files.open_in_duckdb(index);
      next_text_ = split_with_duckdb(open_, is_array ? "array" : "unstructured");
    } else {
      next_text_ = split_lines(*open_.file, std::min(files.max_line_bytes(), open_.file->size() + 1));
    }
  }

  // Nothing at the end of the file.
  std::optional<std::span<const JsonMember>> next() {
    if (count_++ % kRecordBatch.rows == 0) watchdog_.throw_if_interrupted();
    const auto text = next_text_();
    if (!text) return std::nullopt;
    try {
      return parser_.members(*text);
    } catch (const Error& error) {
      throw problem(error.parts().message).hint(error.parts().hint);
    }
  }

  [[nodiscard]] Error problem(std::string_view complaint) const {
    return {ErrorKind::failed, fmt::format("record {} {}", count_, complaint)};
  }

 private:
  FileSet::Open open_;
  Watchdog& watchdog_;
  Splitter next_text_;
  JsonRecordParser parser_;
  size_t count_ = 0;
};

// Numbers keys as they first appear. Most records have the same order, so a key is looked for after the last one.
class KeyNumbers {
 public:
  size_t of(std::string_view key) {
    if (next_ == keys_.size()) next_ = 0;
    if (next_ == keys_.size() || keys_[next_] != key) {
      const auto [found, added] = numbers_.try_emplace(std::string(key), keys_.size());
      if (added) keys_.emplace_back(key);
      next_ = found->second;
    }
    return next_++;
  }

 private:
  Names keys_;
  std::unordered_map<std::string, size_t> numbers_;
  size_t next_ = 0;
};

class JsonStream : public RowStream {
 public:
  JsonStream(FileSet& files, size_t index, const Schema& wanted, KeyNumbers numbers)
      : records_(files, index), wanted_(wanted), numbers_(std::move(numbers)) {
    for (const Field& field : wanted) {
      keys_.push_back(numbers_.of(field.name));
      parsers_.emplace_back(field, false);
    }
  }

  bool read(Batch& batch) override {
    std::vector<const JsonMember*> values(std::ranges::fold_left(keys_, size_t{0}, std::ranges::max) + 1);
    for (size_t bytes = 0; !batch.full(bytes); ++batch.rows) {
      const auto members = records_.next();
      if (!members) return false;
      std::ranges::fill(values, nullptr);
      for (const JsonMember& member : *members) {
        if (const size_t key = numbers_.of(member.key); key < values.size()) values[key] = &member;
        bytes += member.text.size();
      }
      for (size_t i = 0; i < keys_.size(); ++i) set(i, values[keys_[i]], batch);
    }
    return true;
  }

 private:
  void set(size_t field, const JsonMember* value, Batch& batch) {
    Column& column = batch.columns[field];
    if (value == nullptr || value->form == Form::null) {
      column.set_null(batch.rows);
    } else if (value->form == Form::string && wanted_[field].type.kind == Kind::json) {
      append_json_string(value->text, column.heap());
      column.end_bytes(batch.rows);
    } else {
      parsers_[field].parse(value->text, column, batch.rows, batch.faults);
    }
  }

  Records records_;
  Schema wanted_;
  KeyNumbers numbers_;
  std::vector<size_t> keys_;  // of the wanted fields
  std::vector<CellParser> parsers_;
};

// The columns are all the keys of all the records, in the order in which they first appear.
class JsonLines : public Format {
 public:
  explicit JsonLines(FileSet& files) : files_(files), options_(files.options()) {
    options_.decimal_comma = false;
    for (size_t index = 0; index < files.paths().size(); ++index) files.about(index, [&] { examine(index); });
    for (const Survey& key : keys_) {
      Field& field = fields_.emplace_back(key.guess.field());
      const FileField* declared = find_declared(options_, field.name);
      if (key.nested && (declared == nullptr || !declared->type))
        field = {.name = field.name, .type = Type::of(Kind::json)};
    }
    // A key that is declared with its type may be absent from every record.
    for (const FileField& declared : options_.fields) {
      if (declared.type && !find_field(fields_, declared.name))
        fields_.push_back({.name = declared.name, .type = *declared.type});
    }
    if (fields_.empty()) {
      throw Error(ErrorKind::failed, fmt::format("{}: there is no record to take the columns from", options_.path))
          .hint("list the columns, with their types, in fields");
    }
  }

  [[nodiscard]] const Schema& fields() const override { return fields_; }

  [[nodiscard]] std::unique_ptr<RowStream> open(size_t file, const Schema& wanted) const override {
    return std::make_unique<JsonStream>(files_, file, wanted, numbers_);
  }

 private:
  struct Survey {
    TypeGuess guess;
    bool nested = false;
    size_t last_record = 0;
  };

  void examine(size_t index) {
    Records records(files_, index);
    while (const auto members = records.next()) {
      ++records_seen_;
      for (const JsonMember& member : *members) {
        const size_t number = numbers_.of(member.key);
        if (number == keys_.size()) keys_.push_back({.guess = TypeGuess(std::string(member.key), options_)});
        if (keys_.size() > kMaxKeys) throw records.problem(fmt::format("brings the keys to over {}", kMaxKeys));
        Survey& key = keys_[number];
        if (std::exchange(key.last_record, records_seen_) == records_seen_) {
          throw records.problem("has this key twice").column(std::string(member.key));
        }
        key.nested |= member.form == Form::nested;
        if (member.form == Form::null || !key.guess.open()) continue;
        member.form == Form::bare ? key.guess.add(member.text) : key.guess.add_quoted(member.text);
      }
    }
  }

  FileSet& files_;
  FileOptions options_;
  KeyNumbers numbers_;
  std::vector<Survey> keys_;
  size_t records_seen_ = 0;
  Schema fields_;
};

}  // namespace

std::unique_ptr<Format> examine_json_lines(FileSet& files) { return std::make_unique<JsonLines>(files); }

}  // namespace penstock::files
