#include "connectors/registry.h"

#include <utility>

#include "connectors/binlog/connector.h"
#include "connectors/duckdb/connector.h"
#include "connectors/gauss/connector.h"
#include "connectors/milvus/connector.h"
#include "connectors/mysql/connector.h"
#include "connectors/odbc/connector.h"
#include "connectors/pgoutput/connector.h"
#include "connectors/postgres/connector.h"
#include "connectors/streamload/connector.h"
#include "connectors/tablestore/connector.h"
#include "sql/dialect.h"

namespace penstock {
namespace {

struct Connector {
  decltype(&open_source) source;
  decltype(&open_sink) sink;
};

Connector connector_for(const Endpoint& endpoint) {
  switch (endpoint.options.contains("driver") ? Protocol::odbc : find_dialect(endpoint.system)->protocol) {
    case Protocol::mysql:
      return {binlog::open_source, mysql::open_sink};
    case Protocol::postgres:
      return {pgoutput::open_source, postgres::open_sink};
    case Protocol::milvus:
      return {milvus::open_source, milvus::open_sink};
    case Protocol::duckdb:
      return {duckdb::open_source, duckdb::open_sink};
    case Protocol::streamload:
      return {streamload::open_source, streamload::open_sink};
    case Protocol::gauss:
      return {gauss::open_source, gauss::open_sink};
    case Protocol::odbc:
      return {odbc::open_source, odbc::open_sink};
    case Protocol::tablestore:
      return {tablestore::open_source, tablestore::open_sink};
  }
  std::unreachable();
}

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return connector_for(endpoint).source(endpoint, context);
}

std::string describe_creation(const Dialect& dialect, const Table& model, const CreateOptions& options) {
  if (dialect.protocol == Protocol::milvus) return milvus::definition(model, options);
  if (dialect.protocol == Protocol::tablestore) return tablestore::definition(model, options);
  throw Error(ErrorKind::invalid, std::string(dialect.title) + " has no definition that Penstock can print");
}

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return connector_for(endpoint).sink(endpoint, context);
}

}  // namespace penstock
