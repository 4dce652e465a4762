// CSV and JSON Lines.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "connectors/file_output/byte_stream.h"
#include "connectors/file_output/format.h"
#include "connectors/file_output/recoder.h"
#include "connectors/files/file_set.h"
#include "core/date_pattern.h"
#include "core/escape.h"
#include "core/strings.h"
#include "core/value_text.h"

namespace penstock::file_output {
namespace {

void format_binary(const Type& /*type*/, const Column& column, size_t row, Buffer& out) {
  out.append("\\x");
  append_hex(column.bytes(row), out);
}

// Plain UTF-16 and UTF-32 get theirs from iconv, and the encodings outside Unicode have none.
bool needs_byte_order_mark(std::string_view encoding) {
  const std::string name = lower(encoding);
  return name.empty() || (name.starts_with("utf") && (name.ends_with('8') || name.ends_with('e')));
}

class TextDraft : public Draft {
 public:
  TextDraft(const std::filesystem::path& file, const Schema& fields, const FileOutputOptions& options)
      : stream_(file, compression_of(options)), date_format_(options.date_format) {
    if (!options.encoding.empty()) recoder_.emplace(options.encoding);
    for (const Field& field : fields) {
      // Text holds any value, so there is nothing to check.
      fields_.push_back({.name = field.name, .type = field.type, .limits = {.invalid_dates = true}});
      fields_.back().type.labels.clear();
      formatters_.push_back(field.type.kind == Kind::binary ? format_binary : formatter_for(field.type.kind));
    }
  }

  [[nodiscard]] const Schema& fields() const override { return fields_; }

  void write(const Batch& batch, size_t begin, size_t end) override {
    out_.clear();
    for (row_in_write_ = 0; begin + row_in_write_ < end; ++row_in_write_) append_row(batch, begin + row_in_write_);
    emit();
  }

  void close() override { stream_.close(); }

 protected:
  virtual void append_row(const Batch& batch, size_t row) = 0;

  void emit() { stream_.write(recoder_ ? recoder_->recode(out_.view()) : out_.view()); }

  std::string_view text_of(const Batch& batch, size_t column, size_t row) {
    const Type& type = fields_[column].type;
    if (type.kind == Kind::text || type.kind == Kind::json) return batch.columns[column].bytes(row);
    value_.clear();
    const auto date =
        has_date(type.kind) && !date_format_.empty() ? batch.columns[column].get<int64_t>(row) : kInfinity;
    if (is_infinite(date)) {
      formatters_[column](type, batch.columns[column], row, value_);
    } else {
      append_by_pattern(date_format_, type.kind == Kind::date ? CivilTime{split_date(date)} : split_timestamp(date),
                        value_);
    }
    return value_.view();
  }

  Schema fields_;
  Buffer out_;
  size_t row_in_write_ = 0;

 private:
  ByteStream stream_;
  std::string date_format_;
  std::optional<Recoder> recoder_;
  std::vector<Formatter> formatters_;
  Buffer value_;
};

// Text that is spelled as NULL is, by default the empty string, goes in quotes.
class CsvDraft : public TextDraft {
 public:
  CsvDraft(const std::filesystem::path& file, const Schema& fields, const FileOutputOptions& options)
      : TextDraft(file, fields, options),
        delimiter_(options.delimiter),
        null_text_(options.null_text),
        for_spreadsheet_(options.for_spreadsheet),
        quotes_(options.quotes) {
    if (delimiter_.empty()) delimiter_ = files::format_extension(options.path) == ".tsv" ? "\t" : ",";
    // Every usual separator is quoted, so that a reader that has to guess which one is meant cannot go wrong.
    for (const char c : delimiter_ + "\"\r\n,;\t|") needs_quotes_[static_cast<uint8_t>(c)] = true;
    if (for_spreadsheet_ && needs_byte_order_mark(options.encoding)) out_.append(kByteOrderMark);
    for (size_t i = 0; i < fields.size() && options.header; ++i) {
      append_value(fields[i].name, true, i);
      end_value(i);
    }
    emit();
  }

 private:
  void append_row(const Batch& batch, size_t row) override {
    for (size_t i = 0; i < fields_.size(); ++i) {
      batch.columns[i].is_null(row) ? out_.append(null_text_)
                                    : append_value(text_of(batch, i, row), fields_[i].type.kind == Kind::text, i);
      end_value(i);
    }
  }

  void end_value(size_t column) { out_.append(column + 1 < fields_.size() ? std::string_view(delimiter_) : "\n"); }

  void append_bare(std::string_view value, size_t column) {
    // Before the delimiter ||, a value that ends in | would move it.
    const bool moves_delimiter = delimiter_.size() > 1 && column + 1 < fields_.size() &&
                                 (std::string(value) + delimiter_).find(delimiter_) < value.size();
    if (moves_delimiter || value.contains(delimiter_) || value.contains('\n') || value.contains('\r')) {
      throw Error(ErrorKind::data, "the value holds the delimiter or a line break, and the file has no quotes")
          .column(fields_[column].name)
          .row(row_in_write_);
    }
    out_.append(value);
  }

  void append_value(std::string_view value, bool is_text, size_t column) {
    const bool is_formula =
        for_spreadsheet_ && is_text && !value.empty() && std::string_view("=+-@\t\r").contains(value[0]);
    if (!quotes_) {
      if (is_formula) out_.push('\'');
      return append_bare(value, column);
    }
    if (!is_formula && value != null_text_ &&
        std::ranges::none_of(value, [this](char c) { return needs_quotes_[static_cast<uint8_t>(c)]; })) {
      return out_.append(value);
    }
    char* next = store_bytes(out_.room(2 * value.size() + 3), is_formula ? "\"'" : "\"");
    for (const char c : value) next = c == '"' ? store_bytes(next, "\"\"") : store(next, c);
    out_.end_at(store(next, '"'));
  }

  std::string delimiter_, null_text_;
  bool for_spreadsheet_, quotes_;
  std::array<bool, 256> needs_quotes_{};
};

class JsonLinesDraft : public TextDraft {
 public:
  JsonLinesDraft(const std::filesystem::path& file, const Schema& fields, const FileOutputOptions& options)
      : TextDraft(file, fields, options) {
    for (const Field& field : fields)
      prefixes_.push_back((prefixes_.empty() ? "{" : ",") + nlohmann::json(field.name).dump() + ":");
  }

 private:
  void append_row(const Batch& batch, size_t row) override {
    for (size_t i = 0; i < fields_.size(); ++i) {
      out_.append(prefixes_[i]);
      batch.columns[i].is_null(row) ? out_.append("null") : append_value(fields_[i].type.kind, text_of(batch, i, row));
    }
    out_.append("}\n");
  }

  void append_value(Kind kind, std::string_view value) {
    const bool is_number = is_numeric(kind) && value.back() <= '9';  // not NaN or Infinity
    if (is_number || kind == Kind::boolean) return out_.append(value);
    if ((kind == Kind::json || (kind == Kind::vector && value.find_first_of("[{") == 0)) &&
        nlohmann::json::accept(value)) {
      // A line break in JSON can only be spacing.
      for (const char c : value) out_.push(c == '\n' || c == '\r' ? ' ' : c);
    } else if (std::ranges::any_of(value,
                                   [](char c) { return c == '"' || c == '\\' || static_cast<uint8_t>(c) < ' '; })) {
      out_.append(nlohmann::json(value).dump());
    } else {
      out_.push('"');
      out_.append(value);
      out_.push('"');
    }
  }

  Names prefixes_;
};

}  // namespace

std::unique_ptr<Draft> start_csv(const std::filesystem::path& file, const Schema& fields,
                                 const FileOutputOptions& options) {
  return std::make_unique<CsvDraft>(file, fields, options);
}

std::unique_ptr<Draft> start_json_lines(const std::filesystem::path& file, const Schema& fields,
                                        const FileOutputOptions& options) {
  return std::make_unique<JsonLinesDraft>(file, fields, options);
}

}  // namespace penstock::file_output
