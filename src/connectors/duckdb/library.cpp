#include "connectors/duckdb/library.h"

#include <dlfcn.h>

#include <fmt/format.h>

#include "core/error.h"

namespace penstock::duckdb::c {
namespace {

void* found(void* address) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
  if (address == nullptr) throw Error(ErrorKind::failed, fmt::format("cannot load DuckDB: {}", dlerror()));
  return address;
}

}  // namespace

Library::Symbol Library::find(const char* name) {
  static void* const handle = found(dlopen("libduckdb.so", RTLD_LAZY));
  return {found(dlsym(handle, fmt::format("duckdb_{}", name).c_str()))};
}

const Library& library() {
  static const Library loaded;
  return loaded;
}

}  // namespace penstock::duckdb::c
