#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>

namespace penstock {

enum class ErrorKind : uint8_t {
  invalid,      // the pipeline or the command is wrong
  failed,       // trying again unchanged will not help
  denied,       // the account lacks a privilege
  data,         // one row is at fault
  transient,    // a lost connection: worth a retry
  contention,   // a deadlock, or a lock that did not come: worth a retry, with one writer
  unreachable,  // nothing answers: worth a retry only if something did before
  cancelled,
};

// The one exception that Penstock throws. It gains context on its way up; the first value given for a part stays.
class Error : public std::exception {
 public:
  struct Parts {
    ErrorKind kind;
    std::string message;
    std::string step, table, column, key;
    std::string hint;  // what to try
    std::string code;  // the server's own: an error number or SQLSTATE
    // For a write that the server refused: the row, counted from the writer's last flush.
    std::optional<size_t> row;
  };

  Error(ErrorKind kind, std::string message);

  Error& step(const std::string& name) { return fill(parts_.step, name); }
  Error& table(const std::string& name) { return fill(parts_.table, name); }
  Error& column(const std::string& name) { return fill(parts_.column, name); }
  Error& key(const std::string& text) { return fill(parts_.key, text); }
  Error& hint(const std::string& text) { return fill(parts_.hint, text); }
  Error& code(const std::string& text) { return fill(parts_.code, text); }
  Error& row(size_t index);
  Error& reclassify(ErrorKind kind);

  [[nodiscard]] ErrorKind kind() const { return parts_.kind; }
  [[nodiscard]] const Parts& parts() const { return parts_; }
  // "step s, table t, column c, key id=7: message", without the hint.
  [[nodiscard]] const char* what() const noexcept override { return text_.c_str(); }

 private:
  Error& fill(std::string& part, const std::string& value);

  Parts parts_;
  std::string text_;
};

// Whether the server answered, and its answer was no.
inline bool is_refusal(const Error& error) { return error.kind() <= ErrorKind::data; }

// Runs `work`, and names the step and table in any Error that it throws.
template <typename Work>
decltype(auto) in_context(const std::string& step, const std::string& table, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (Error& error) {
    error.step(step).table(table);
    throw;
  }
}

}  // namespace penstock
