#include "pipeline/sql_parameters.h"

#include <algorithm>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"
#include "sql/quoting.h"
#include "sql/spelling.h"

namespace penstock {
namespace {

constexpr size_t kEnd = std::string_view::npos;
constexpr int kMaxCodeDepth = 16;

// Knows only as much SQL as it takes to tell code from quotes and comments.
class Binder {
 public:
  Binder(std::string_view sql, const Syntax& syntax, const Resolver& resolve, int depth)
      : rest_(sql),
        syntax_(syntax),
        resolve_(resolve),
        depth_(depth),
        mysql_(syntax.protocol == Protocol::mysql || syntax.protocol == Protocol::milvus) {}

  std::string run() {
    while (!rest_.empty()) {
      const char c = rest_[0];
      if (is_blank(c)) {
        copy(1);
      } else if (starts_comment()) {
        comment();
      } else if (c == '\'' || c == '"' || (c == '`' && mysql_)) {
        quoted(c);
      } else if (c == '[' && syntax_.spelling != nullptr && syntax_.spelling->has_brackets) {
        quoted(']');
      } else if (const std::string_view tag = dollar_tag(); !tag.empty()) {
        dollar_quoted(tag);
      } else if (is_word(c) || c == '$') {
        word();
      } else {
        punctuation(c);
      }
    }
    return out_;
  }

  [[nodiscard]] const Names& tokens() const { return tokens_; }

 private:
  void copy(size_t count) {
    out_ += rest_.substr(0, count);
    rest_.remove_prefix(std::min(count, rest_.size()));
  }

  void note(std::string token) { previous_ = std::move(token); }

  void punctuation(char c) {
    tokens_.emplace_back(1, c);
    if (c == ',' && previous_ == "limit n") {
      note("limit");
    } else {
      note(c == '(' && previous_ == "in" ? "in (" : "");
    }
    copy(1);
  }

  std::optional<Reference> take_reference() {
    auto reference = rest_.starts_with('$') ? resolve_(rest_) : std::nullopt;
    if (!reference) return std::nullopt;
    if (!is_utf8(reference->value)) throw mistake("a parameter's value is not UTF-8");
    rest_.remove_prefix(reference->length);
    return reference;
  }

  [[nodiscard]] bool starts_comment() const {
    if (rest_.starts_with("--")) return !mysql_ || rest_.size() == 2 || static_cast<unsigned char>(rest_[2]) <= ' ';
    return rest_.starts_with("/*") || (mysql_ && rest_[0] == '#');
  }

  void comment() {
    if (rest_[0] != '/') {
      copy(rest_.find_first_of(mysql_ ? "\n" : "\r\n"));
      if (rest_.empty()) out_ += '\n';  // the text may become part of a longer statement
      return;
    }
    copy(2);
    if (mysql_ && (rest_.starts_with('!') || rest_.starts_with("M!"))) tokens_.emplace_back(kUnclearToken);
    for (int open = 1; open > 0;) {
      if (rest_.empty()) throw mistake("a /* comment in the SQL is not closed");
      // Some of these products nest comments and some do not.
      if (syntax_.spelling != nullptr && rest_.starts_with("/*"))
        throw mistake("a /* comment in the SQL holds another");
      const int change =
          static_cast<int>(!mysql_ && rest_.starts_with("/*")) - static_cast<int>(rest_.starts_with("*/"));
      open += change;
      copy(change == 0 ? 1 : 2);
    }
  }

  // PostgreSQL's E'...' and U&'...'. A string that follows one of them on a new line continues it.
  [[nodiscard]] bool follows_escape_prefix(char mark) const {
    if (out_.ends_with("U&") || out_.ends_with("u&")) return true;
    return mark == '\'' && (previous_ == "e'" || (previous_ == "e" && is_letter(out_.back())));
  }

  // Oracle's q'[...]', which ends at a ]' and so cannot hold every value.
  [[nodiscard]] bool follows_q_prefix(char mark) const {
    return mark == '\'' && syntax_.spelling != nullptr && syntax_.spelling->has_q_quotes &&
           (previous_ == "q" || previous_ == "nq") && is_letter(out_.back());
  }

  void q_quoted() {
    const size_t end = q_quote_length(rest_);
    if (end == kEnd) throw mistake("a q quote in the SQL is not closed");
    if (rest_.substr(0, end).contains("${")) throw mistake("a parameter cannot stand in a q quote", "use plain quotes");
    tokens_.emplace_back("'");
    note("");
    copy(end);
  }

  void quoted(char mark) {
    if (follows_q_prefix(mark)) return q_quoted();
    const bool backslashes =
        mysql_ ? mark != '`' && syntax_.backslash_escapes : syntax_.spelling == nullptr && follows_escape_prefix(mark);
    tokens_.emplace_back(1, mark);
    note(backslashes && mark == '\'' ? "e'" : "");
    copy(1);
    while (true) {
      if (rest_.empty()) throw mistake(std::string("a ") + mark + " quote in the SQL is not closed");
      if (const auto reference = take_reference()) {
        for (const char c : reference->value) {
          const size_t times = c == mark || (backslashes && c == '\\') ? 2 : 1;
          out_ += syntax_.protocol == Protocol::milvus ? escape_for_milvus(c, mark) : std::string(times, c);
        }
      } else if (backslashes && rest_[0] == '\\') {
        if (rest_.substr(1).starts_with("${")) throw mistake("a backslash comes right before a parameter", "double it");
        if (mark == '"' && rest_.substr(1).starts_with('"')) tokens_.emplace_back(kUnclearToken);  // under ANSI_QUOTES
        copy(2);
      } else if (rest_[0] != mark) {
        copy(1);
      } else if (rest_.size() > 1 && rest_[1] == mark) {
        copy(2);
      } else {
        copy(1);
        return;
      }
    }
  }

  [[nodiscard]] std::string_view dollar_tag() const {
    if (mysql_ || syntax_.spelling != nullptr || rest_[0] != '$') return {};
    const std::string_view name = take_while(rest_.substr(1), is_word);
    const bool closed = rest_.substr(1 + name.size()).starts_with('$');
    return closed && (name.empty() || !is_digit(name[0])) ? rest_.substr(0, name.size() + 2) : std::string_view();
  }

  void dollar_quoted(std::string_view written_tag) {
    rest_.remove_prefix(written_tag.size());
    const size_t end = rest_.find(written_tag);
    if (end == kEnd) throw mistake("a " + std::string(written_tag) + " quote in the SQL is not closed");
    const std::string_view written = rest_.substr(0, end);
    rest_.remove_prefix(end + written_tag.size());

    // The body of a DO block or a function is parsed again, so values in it need their own quotes.
    const bool is_code = previous_ == "do" || previous_ == "as" || previous_ == "plpgsql" || previous_ == "execute";
    if (depth_ == kMaxCodeDepth) throw mistake("dollar quotes in the SQL are nested too deeply");
    const std::string body = is_code && written.contains('$') ? Binder(written, syntax_, resolve_, depth_ + 1).run()
                                                              : substitute(written, resolve_);
    std::string tag(written_tag);
    while ((body + tag).find(tag) != body.size()) tag = enclose("q" + digest(tag.append(body)), '$');
    out_ += tag + body + tag;
    tokens_.emplace_back("'");
    note("");
  }

  // A run of name characters and references.
  void word() {
    std::string text, values;
    bool has_reference = false;
    bool is_name = out_.ends_with('.') || out_.ends_with('@');
    while (!rest_.empty() && (is_word(rest_[0]) || rest_[0] == '$')) {
      const auto reference = take_reference();
      if (reference && !reference->is_escape) {
        has_reference = true;
        values += reference->value;
      } else {
        is_name = is_name || reference || !is_digit(rest_[0]);
      }
      text += reference ? reference->value : std::string(1, rest_[0]);
      if (!reference) rest_.remove_prefix(1);
    }
    is_name = is_name || rest_.starts_with('.');

    if (has_reference && !is_name && !(is_digits(text) && wants_count())) {
      literal(text);
      return;
    }
    if (!std::ranges::all_of(values, is_ascii_word)) {
      throw mistake("a parameter that is part of an unquoted name may hold only letters, digits and '_'",
                    "put the whole name, or the whole value, in quotes");
    }
    out_ += text;
    tokens_.push_back(lower(text));
    note(previous_ == "limit" && is_digits(text) ? "limit n" : lower(text));
  }

  // Where the grammar takes a number and no string. PostgreSQL's INTERVAL is the other way round.
  [[nodiscard]] bool wants_count() const {
    if (previous_ == "interval") return syntax_.protocol != Protocol::postgres;
    return previous_ == "limit" || previous_ == "top" || previous_ == "offset" || previous_ == "first" ||
           previous_ == "next";
  }

  void literal(const std::string& value) {
    // MySQL would take either for a number, and quietly match the wrong rows.
    if (depth_ == 0 && trim(out_).empty() && trim(rest_).empty()) {
      throw mistake("a parameter is a value, and cannot be the whole of the SQL", "write it as in: ds = ${day}");
    }
    if (previous_ == "in (" && value.contains(',') && value.find_first_not_of("0123456789,-. ") == kEnd) {
      throw mistake("a parameter is one value, and cannot be the list of an IN", "use a parameter for each member");
    }
    if (out_.ends_with('\'') || out_.ends_with('&')) out_ += ' ';
    if (syntax_.protocol == Protocol::milvus) {  // which compares no number with a string
      out_ += syntax_.literal(Type::of(Kind::number), value);
      return note("");
    }
    const bool continues_escapes = !mysql_ && previous_ == "e'";
    out_ += continues_escapes ? Syntax{.protocol = syntax_.protocol, .backslash_escapes = true}.text(value)
                              : syntax_.text(value);
    if (rest_.starts_with('\'')) out_ += ' ';
    if (!continues_escapes) note("");
  }

  std::string_view rest_;
  const Syntax& syntax_;
  const Resolver& resolve_;
  int depth_;
  bool mysql_;
  std::string out_;
  Names tokens_;
  std::string previous_;  // the last word in lower case, "limit n", "in (", or "e'" for a string with escapes
};

}  // namespace

std::string bind_sql(std::string_view sql, const Syntax& syntax, const Resolver& resolve) {
  return Binder(sql, syntax, resolve, 0).run();
}

Names sql_tokens(std::string_view sql, const Syntax& syntax) {
  const Resolver none = [](std::string_view /*rest*/) { return std::nullopt; };
  Binder binder(sql, syntax, none, 0);
  binder.run();
  return binder.tokens();
}

}  // namespace penstock
