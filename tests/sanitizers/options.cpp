// What a sanitized program starts with. The environment would not do, as the server starts its workers without one.
namespace {

// scripts/build-sanitized writes it. The path is absolute, as Spark runs a copy of the program elsewhere.
constexpr const char* kOptions = "include='" PENSTOCK_BUILD_FOLDER "/sanitizer.options'";

}  // namespace

extern "C" {
const char* __asan_default_options() { return kOptions; }
const char* __ubsan_default_options() { return kOptions; }
const char* __tsan_default_options() { return kOptions; }

// Suppress only what happens inside a library that is not ours, and say why.

const char* __lsan_default_suppressions() {
  // These ODBC drivers lose blocks of their own although every handle is freed: PostgreSQL's when a query is described,
  // and MariaDB's when some parameters are bound.
  return "leak:psqlodbcw.so\n"
         "leak:libmaodbc.so\n";
}

const char* __tsan_default_suppressions() {
  // These synchronise their own threads with atomics, which TSan sees only in code that it has compiled.
  return "race:libduckdb.so\n"
         "race:librocksdb.so\n"
         "race:ossl_ht_get\n";
}
}
