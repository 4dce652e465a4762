#include "pipeline/scope.h"

#include "pipeline/mistakes.h"

namespace penstock {
namespace {

constexpr size_t kMaxExpandedBytes = size_t{16} << 20;

// In "ab${cd}ef" the name may be a piece of a password; in "${cd}" or "mysql://${cd}/" it is meant as a parameter.
bool stands_apart(std::string_view text, std::string_view reference) {
  const auto start = static_cast<size_t>(reference.data() - text.data()), end = start + reference.size();
  return reference.starts_with("${env:") || ((start == 0 || std::string_view(":/@=").contains(text[start - 1])) &&
                                             (end == text.size() || std::string_view(":/@?&").contains(text[end])));
}

}  // namespace

void Scope::report(size_t at, const Error& error) {
  if (!is_full()) problems.push_back({.at = at, .message = error.parts().message, .hint = error.parts().hint});
}

void Scope::give_up(size_t at, const Error& error) {
  report(at, error);
  gave_up = true;
  throw Error(error);
}

bool Scope::attempt(const Node& node, const std::function<void()>& work) {
  if (is_full()) return false;
  const size_t before = problems.size();
  try {
    work();
  } catch (const Error& error) {
    // After an undefined parameter, the error would be about its stand-in.
    if (problems.size() == before) report(node.at, error);
  }
  return problems.size() == before;
}

Resolver Scope::resolver(const Node& node) {
  return [this, &node, searched = node.at](std::string_view rest) mutable -> std::optional<Reference> {
    try {
      std::optional<Reference> reference = parameters.resolve(rest);
      expanded_bytes += reference ? reference->value.size() : 0;
      if (expanded_bytes > kMaxExpandedBytes) give_up(node.at, mistake("parameters expand to more than 16MB in all"));
      return reference;
    } catch (const Error& error) {
      if (is_full()) throw;
      const size_t close = rest.find('}');
      const std::string_view written = rest.substr(0, close == std::string_view::npos ? rest.size() : close + 1);
      const size_t found = source.find(written, searched);
      if (found != std::string_view::npos) searched = found + 1;
      const bool hidden = in_secret && !stands_apart(node.text, written);
      report(found == std::string_view::npos ? node.at : found,
             hidden ? mistake("undefined parameter", "write $${ for a literal ${") : error);
      return Reference{.length = written.size(), .value = "0"};
    }
  };
}

Syntax Scope::syntax() const { return dialect != nullptr ? syntax_of(*dialect) : Syntax{.protocol = Protocol::duckdb}; }

}  // namespace penstock
