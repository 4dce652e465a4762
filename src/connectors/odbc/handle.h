#pragma once

#include <sqlext.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/odbc/product.h"
#include "core/error.h"

namespace penstock::odbc {

template <SQLSMALLINT type>
struct FreeHandle {
  void operator()(SQLHANDLE handle) const { SQLFreeHandle(type, handle); }
};
template <SQLSMALLINT type>
using Handle = std::unique_ptr<void, FreeHandle<type>>;
using Statement = Handle<SQL_HANDLE_STMT>;

// Text crosses to a driver only as UTF-16, so that no locale or client character set touches it.
using Wide = std::u16string;
Wide to_wide(std::string_view utf8);
std::string from_wide(std::u16string_view text);  // with U+FFFD for half a character
inline SQLWCHAR* pointer_to(Wide& text) { return reinterpret_cast<SQLWCHAR*>(text.data()); }

// ODBC passes a number where it declares a pointer.
inline SQLPOINTER as_attribute(SQLULEN value) {
  return reinterpret_cast<SQLPOINTER>(value);  // NOLINT(performance-no-int-to-ptr)
}

struct Diagnostic {
  std::string state;
  SQLINTEGER code = 0;
  std::string message;

  // A warning that a value was changed is no mere warning.
  [[nodiscard]] bool is_failure() const;
};
std::vector<Diagnostic> diagnostics_of(SQLSMALLINT type, SQLHANDLE handle);

// An Error of the right kind, with the server's words.
Error error_from(const Product& product, const std::vector<Diagnostic>& diagnostics);

}  // namespace penstock::odbc
