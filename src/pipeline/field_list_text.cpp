// The TEXT form. A row is [index,]name[,type[,mapping type[,comment]]].
#include <algorithm>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/field_list.h"
#include "pipeline/mistakes.h"
#include "pipeline/type_name.h"

namespace penstock {
namespace {

constexpr size_t kEnd = std::string_view::npos;
constexpr size_t kLookAhead = 256;

bool is_type(std::string_view text) { return parse_type_name(text).has_value(); }

// Up to the first of `stops` outside quotes and parentheses.
std::string_view take_cell(std::string_view text, std::string_view stops) {
  size_t end = 0;
  for (int depth = 0; end < text.size() && text[end] != '\n' && (depth > 0 || !stops.contains(text[end]));) {
    const char c = text[end];
    const bool opens_quote = (c == '"' || c == '`' || c == '\'') && (depth > 0 || trim(text.substr(0, end)).empty());
    const size_t quoted = opens_quote ? quoted_length(text.substr(end)) : 1;
    end += quoted == kEnd ? 1 : quoted;
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
  }
  return text.substr(0, end);
}

std::string cell_text(std::string_view cell) {
  cell = trim(cell);
  const bool quoted = cell.find_first_of("\"`'") == 0 && quoted_length(cell) == cell.size();
  return quoted ? unquote(cell) : std::string(cell);
}

class TextReader {
 public:
  explicit TextReader(std::string_view text)
      : rest_(text),
        row_delimiter_(text.contains('\n')  ? '\n'
                       : text.contains(';') ? ';'
                                            : '.'),
        column_delimiter_(text.substr(take_cell(text, ",\t").size()).starts_with('\t') ? '\t' : ','),
        indexed_(starts_with_index(text)) {}

  std::vector<ListedField> read() {
    std::vector<ListedField> fields;
    while (true) {
      rest_.remove_prefix(
          take_while(rest_, [](char c) { return is_blank(c) || c == ';' || c == '.' || c == ','; }).size());
      if (rest_.empty()) return fields;
      fields.push_back(row());
    }
  }

 private:
  [[nodiscard]] bool starts_with_index(std::string_view text) const {
    const std::string_view first = take_cell(text.substr(0, kLookAhead), {&column_delimiter_, 1});
    return is_digits(cell_text(first)) && text.substr(first.size()).starts_with(column_delimiter_);
  }

  // Whether a row could start here, and not merely more of a comment.
  [[nodiscard]] bool starts_row(std::string_view text) const {
    text = text.substr(0, kLookAhead);
    if (indexed_) return starts_with_index(text);
    const std::string_view name = take_cell(text, {&column_delimiter_, 1});
    if (name.size() == text.size() || trim(name).empty() || !std::ranges::all_of(trim(name), is_word)) return false;
    return is_type(take_cell(trim(text.substr(name.size() + 1)), ",\t;. "));
  }

  bool next_column() {
    if (!rest_.starts_with(column_delimiter_)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string take(size_t length) {
    std::string text = cell_text(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return text;
  }

  // In a list flattened onto one line, only a space may be left between two rows.
  [[nodiscard]] size_t type_length() const {
    const std::string_view cell = take_cell(rest_, std::string{column_delimiter_, ';', '.'});
    const size_t space = cell.rfind(' ');
    const bool flattened = row_delimiter_ != '\n' && space != kEnd && !trim(cell.substr(0, space)).empty() &&
                           !is_type(cell) && starts_row(rest_.substr(space));
    return flattened ? space : cell.size();
  }

  // A comment is free text, so a delimiter ends it only where another row follows.
  [[nodiscard]] size_t comment_length() const {
    const std::string_view line = row_delimiter_ == '\n' ? rest_.substr(0, rest_.find('\n')) : rest_;
    if (row_delimiter_ != '\n') {
      for (size_t i = line.starts_with('"') ? quoted_length(line) : 0; i < line.size(); ++i) {
        const bool delimits = line[i] == row_delimiter_ || (line[i] == ' ' && row_delimiter_ == '.');
        if (delimits && starts_row(line.substr(i + 1))) return i;
      }
    }
    return line.ends_with(';') ? line.size() - 1 : line.size();
  }

  ListedField row() {
    ListedField field;
    if (indexed_) {
      if (!starts_with_index(rest_))
        throw mistake("the row " + shown(take_cell(rest_, ";")) + " does not start with an index");
      field.index = to_integer(take(rest_.find(column_delimiter_)));
      next_column();
    }
    const std::string_view name = take_cell(rest_, std::string{column_delimiter_, ';', row_delimiter_});
    if (is_digits(trim(name)) && !indexed_) {
      throw mistake("the number " + shown(trim(name)) + " stands where a field's name belongs",
                    "start every row with an index or none, and separate its columns with commas");
    }
    field.name = take(name.size());
    if (!next_column()) return field;
    field.type = take(type_length());
    if (!next_column()) return field;
    const std::string_view map_type = trim(rest_.substr(0, type_length()));
    if (map_type.empty() || is_type(map_type)) {
      field.map_type = take(type_length());
      if (!next_column()) return field;
    }
    field.comment = take(comment_length());
    return field;
  }

  std::string_view rest_;
  char row_delimiter_;
  char column_delimiter_;
  bool indexed_;
};

}  // namespace

std::vector<ListedField> parse_text_fields(std::string_view text) {
  std::vector<ListedField> fields = TextReader(text).read();
  for (const ListedField& field : fields) {
    if (std::ranges::count(field.type, '(') != std::ranges::count(field.type, ')') && !is_type(field.type)) {
      throw mistake("the parentheses in " + shown(field.type) + " do not pair up");
    }
    if (field.name.contains("，") || field.type.contains("，") || field.type.contains("；")) {
      throw mistake("the field list has a full-width comma or semicolon", "separate with , and ;");
    }
  }
  if (fields.empty()) return fields;
  // "id,name" is more likely two names, or a heading, than the field id of type "name".
  const ListedField& first = fields.front();
  const bool suspect =
      fields.size() == 1 || equals_ignoring_case(first.type, "type") || equals_ignoring_case(first.type, "name");
  if (suspect && !first.index && !first.type.empty() && !is_type(first.type) && first.map_type.empty()) {
    throw mistake(shown(first.type) + " stands where the type of " + shown(first.name) + " belongs",
                  "each row is name,type, with no heading; write plain names as a list: [a, b]");
  }
  return fields;
}

}  // namespace penstock
