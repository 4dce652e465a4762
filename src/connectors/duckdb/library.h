#pragma once

#include <cstdint>
#include <memory>

// The part of DuckDB's C interface that we use. The library comes without a header, and is loaded on first use.
namespace penstock::duckdb::c {

struct Config;
struct Database;
struct Connection;
struct Statements;
struct Prepared;
struct Chunk;
struct Vector;
struct Value;
struct Type;
struct TableFunction;
struct ScalarFunction;
struct BindInfo;
struct InitInfo;
struct ScanInfo;

struct Result {
  void* opaque[6] = {};
};

enum State : uint32_t { kSuccess };  // NOLINT(performance-enum-size)

enum class TypeId : uint32_t {  // NOLINT(performance-enum-size)
  boolean = 1,
  integer = 4,
  bigint = 5,
  float32 = 10,
  float64 = 11,
  timestamp = 12,
  date = 13,
  time = 14,
  interval = 15,
  varchar = 17,
  blob = 18,
  decimal = 19,
  list = 24,
  uuid = 27,
  instant = 31,
};

inline constexpr size_t kChunkRows = 2048;

class Library {
  struct Symbol {
    template <typename Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }
    void* address;
  };
  static Symbol find(const char* name);  // without its prefix

 public:
  State (*create_config)(Config**) = find("create_config");
  State (*set_config)(Config*, const char* name, const char* value) = find("set_config");
  void (*destroy_config)(Config**) = find("destroy_config");
  State (*open_ext)(const char* path, Database**, Config*, char** error) = find("open_ext");
  void (*close)(Database**) = find("close");
  State (*connect)(Database*, Connection**) = find("connect");
  void (*interrupt)(Connection*) = find("interrupt");
  void (*disconnect)(Connection**) = find("disconnect");
  void (*free)(void*) = find("free");

  uint64_t (*extract_statements)(Connection*, const char* sql, Statements**) = find("extract_statements");
  const char* (*extract_statements_error)(Statements*) = find("extract_statements_error");
  void (*destroy_extracted)(Statements**) = find("destroy_extracted");
  State (*prepare_extracted)(Connection*, Statements*, uint64_t, Prepared**) = find("prepare_extracted_statement");
  const char* (*prepare_error)(Prepared*) = find("prepare_error");
  void (*destroy_prepare)(Prepared**) = find("destroy_prepare");
  State (*execute_streaming)(Prepared*, Result*) = find("execute_prepared_streaming");
  const char* (*result_error)(Result*) = find("result_error");
  uint64_t (*column_count)(Result*) = find("column_count");
  TypeId (*column_type)(Result*, uint64_t) = find("column_type");
  Type* (*column_logical_type)(Result*, uint64_t) = find("column_logical_type");
  Chunk* (*fetch_chunk)(Result) = find("fetch_chunk");
  void (*destroy_result)(Result*) = find("destroy_result");

  uint64_t (*chunk_size)(Chunk*) = find("data_chunk_get_size");
  uint64_t (*chunk_columns)(Chunk*) = find("data_chunk_get_column_count");
  void (*chunk_set_size)(Chunk*, uint64_t) = find("data_chunk_set_size");
  Vector* (*chunk_vector)(Chunk*, uint64_t) = find("data_chunk_get_vector");
  void (*destroy_chunk)(Chunk**) = find("destroy_data_chunk");
  void* (*vector_data)(Vector*) = find("vector_get_data");
  uint64_t* (*vector_validity)(Vector*) = find("vector_get_validity");  // null if no value is NULL
  void (*ensure_validity)(Vector*) = find("vector_ensure_validity_writable");
  Vector* (*list_child)(Vector*) = find("list_vector_get_child");
  State (*list_reserve)(Vector*, uint64_t) = find("list_vector_reserve");
  State (*list_set_size)(Vector*, uint64_t) = find("list_vector_set_size");

  Type* (*create_type)(TypeId) = find("create_logical_type");
  Type* (*create_decimal_type)(uint8_t digits, uint8_t scale) = find("create_decimal_type");
  Type* (*create_list_type)(Type*) = find("create_list_type");
  TypeId (*type_id)(Type*) = find("get_type_id");
  uint8_t (*decimal_width)(Type*) = find("decimal_width");
  void (*destroy_type)(Type**) = find("destroy_logical_type");
  int64_t (*get_int64)(Value*) = find("get_int64");
  void (*destroy_value)(Value**) = find("destroy_value");

  TableFunction* (*create_table_function)() = find("create_table_function");
  void (*set_name)(TableFunction*, const char*) = find("table_function_set_name");
  void (*add_parameter)(TableFunction*, Type*) = find("table_function_add_parameter");
  void (*set_bind)(TableFunction*, void (*)(BindInfo*)) = find("table_function_set_bind");
  void (*set_init)(TableFunction*, void (*)(InitInfo*)) = find("table_function_set_init");
  void (*set_scan)(TableFunction*, void (*)(ScanInfo*, Chunk*)) = find("table_function_set_function");
  void (*set_projects)(TableFunction*, bool) = find("table_function_supports_projection_pushdown");
  State (*register_table_function)(Connection*, TableFunction*) = find("register_table_function");
  void (*destroy_table_function)(TableFunction**) = find("destroy_table_function");
  Value* (*bind_parameter)(BindInfo*, uint64_t) = find("bind_get_parameter");
  void (*bind_add_column)(BindInfo*, const char* name, Type*) = find("bind_add_result_column");
  void (*bind_set_rows)(BindInfo*, uint64_t, bool is_exact) = find("bind_set_cardinality");
  void (*bind_set_data)(BindInfo*, void*, void (*destroy)(void*)) = find("bind_set_bind_data");
  void (*bind_set_error)(BindInfo*, const char*) = find("bind_set_error");
  void* (*init_bind_data)(InitInfo*) = find("init_get_bind_data");
  uint64_t (*init_column_count)(InitInfo*) = find("init_get_column_count");
  uint64_t (*init_column_index)(InitInfo*, uint64_t) = find("init_get_column_index");
  void (*init_set_data)(InitInfo*, void*, void (*destroy)(void*)) = find("init_set_init_data");
  void* (*scan_init_data)(ScanInfo*) = find("function_get_init_data");
  void (*scan_set_error)(ScanInfo*, const char*) = find("function_set_error");

  ScalarFunction* (*create_scalar_function)() = find("create_scalar_function");
  void (*scalar_set_name)(ScalarFunction*, const char*) = find("scalar_function_set_name");
  void (*scalar_set_varargs)(ScalarFunction*, Type*) = find("scalar_function_set_varargs");
  void (*scalar_set_return_type)(ScalarFunction*, Type*) = find("scalar_function_set_return_type");
  void (*scalar_set_volatile)(ScalarFunction*) = find("scalar_function_set_volatile");
  void (*scalar_set_function)(ScalarFunction*,
                              void (*)(ScanInfo*, Chunk*, Vector*)) = find("scalar_function_set_function");
  State (*register_scalar_function)(Connection*, ScalarFunction*) = find("register_scalar_function");
  void (*destroy_scalar_function)(ScalarFunction**) = find("destroy_scalar_function");
  void (*scalar_set_error)(ScanInfo*, const char*) = find("scalar_function_set_error");
};

const Library& library();

struct Destroy {
  void operator()(Config* config) const { library().destroy_config(&config); }
  void operator()(Database* database) const { library().close(&database); }
  void operator()(Connection* connection) const { library().disconnect(&connection); }
  void operator()(Statements* statements) const { library().destroy_extracted(&statements); }
  void operator()(Prepared* prepared) const { library().destroy_prepare(&prepared); }
  void operator()(Chunk* chunk) const { library().destroy_chunk(&chunk); }
  void operator()(Value* value) const { library().destroy_value(&value); }
  void operator()(Type* type) const { library().destroy_type(&type); }
  void operator()(TableFunction* function) const { library().destroy_table_function(&function); }
  void operator()(ScalarFunction* function) const { library().destroy_scalar_function(&function); }
  void operator()(char* text) const { library().free(text); }
  void operator()(Result* result) const {
    library().destroy_result(result);
    delete result;
  }
};

template <typename Handle>
using Owned = std::unique_ptr<Handle, Destroy>;

}  // namespace penstock::duckdb::c
