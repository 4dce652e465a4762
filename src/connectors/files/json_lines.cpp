#include <fmt/format.h>
#include <algorithm>
#include <unordered_map>

#include "connectors/files/cell_parser.h"
#include "connectors/files/format.h"
#include "connectors/files/json_record.h"
#include "connectors/files/type_guess.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

using Form = JsonMember::Form;

constexpr size_t kMaxKeys = 16'384;
constexpr BatchLimits kRecordBatch = {.rows = 2048, .bytes = size_t{1} << 20};

// The objects of a file: one a line, or the items of one array. In a .json file they may span lines.
class Records {
 public:
  Records(FileSet& files, size_t index) : open_(files.open(index)) {
    const bool free_form = format_extension(files.paths()[index]) == ".json";
    const char* layout = free_form ? "unstructured" : "newline_delimited";
    if (trim(open_.file->head(4096)).starts_with('[')) layout = "array";
    open_.session->start(fmt::format("SELECT CAST(json AS VARCHAR) FROM read_json_objects('{}', format = '{}', "
                                     "compression = 'uncompressed', maximum_object_size = {})",
                                     open_.file->alias(), layout, std::min<size_t>(files.max_row_bytes(), INT32_MAX)),
                         text_);
  }

  // Nothing at the end of the file.
  const std::vector<JsonMember>* next() {
    while (row_ == batch_.rows) {
      if (!more_) return nullptr;
      batch_.reset(text_, kRecordBatch);
      more_ = open_.session->read(batch_);
      row_ = 0;
    }
    ++count_;
    try {
      read_members(batch_.columns[0].bytes(row_++), members_);
    } catch (const Error& error) {
      throw problem(error.parts().message);
    }
    return &members_;
  }

  [[nodiscard]] Error problem(std::string_view complaint) const {
    return {ErrorKind::failed, fmt::format("record {} {}", count_, complaint)};
  }

 private:
  FileSet::Open open_;
  Schema text_ = Schema(1);
  Batch batch_;
  size_t row_ = 0, count_ = 0;
  bool more_ = true;
  std::vector<JsonMember> members_;
};

class JsonStream : public RowStream {
 public:
  JsonStream(FileSet& files, size_t index, const Schema& wanted) : records_(files, index), wanted_(wanted) {
    for (size_t i = 0; i < wanted.size(); ++i) {
      positions_.emplace(wanted[i].name, i);
      parsers_.emplace_back(wanted[i], false);
    }
  }

  bool read(Batch& batch) override {
    std::vector<const JsonMember*> values;
    for (size_t bytes = 0; !batch.full(bytes); ++batch.rows) {
      const auto* members = records_.next();
      if (members == nullptr) return false;
      values.assign(wanted_.size(), nullptr);
      for (const JsonMember& member : *members) {
        for (auto [at, end] = positions_.equal_range(member.key); at != end; ++at) values[at->second] = &member;
        bytes += member.text.size();
      }
      for (size_t i = 0; i < values.size(); ++i) set(i, values[i], batch);
    }
    return true;
  }

 private:
  void set(size_t field, const JsonMember* value, Batch& batch) {
    Column& column = batch.columns[field];
    if (value == nullptr || value->form == Form::null) {
      column.set_null(batch.rows);
    } else if (value->form == Form::string && wanted_[field].type.kind == Kind::json) {
      column.set_bytes(batch.rows, to_json_string(value->text));
    } else {
      parsers_[field].parse(value->text, column, batch.rows, batch.faults);
    }
  }

  Records records_;
  Schema wanted_;
  std::unordered_multimap<std::string, size_t> positions_;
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
    return std::make_unique<JsonStream>(files_, file, wanted);
  }

 private:
  struct Survey {
    TypeGuess guess;
    bool nested = false;
    size_t last_record = 0;
  };

  void examine(size_t index) {
    Records records(files_, index);
    while (const auto* members = records.next()) {
      ++records_seen_;
      for (const JsonMember& member : *members) {
        const auto [position, added] = positions_.try_emplace(member.key, keys_.size());
        if (added) keys_.push_back({.guess = TypeGuess(member.key, options_)});
        if (keys_.size() > kMaxKeys) throw records.problem(fmt::format("brings the keys to over {}", kMaxKeys));
        Survey& key = keys_[position->second];
        if (std::exchange(key.last_record, records_seen_) == records_seen_) {
          throw records.problem("has this key twice").column(member.key);
        }
        key.nested |= member.form == Form::nested;
        if (member.form == Form::null || !key.guess.open()) continue;
        member.form == Form::bare ? key.guess.add(member.text) : key.guess.add_quoted(member.text);
      }
    }
  }

  FileSet& files_;
  FileOptions options_;
  std::unordered_map<std::string, size_t> positions_;
  std::vector<Survey> keys_;
  size_t records_seen_ = 0;
  Schema fields_;
};

}  // namespace

std::unique_ptr<Format> examine_json_lines(FileSet& files) { return std::make_unique<JsonLines>(files); }

}  // namespace penstock::files
