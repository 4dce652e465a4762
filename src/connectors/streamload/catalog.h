#pragma once

#include "connectors/streamload/session.h"

namespace penstock::streamload {

Names list_spaces(Session& session);
std::vector<Catalog::Entry> list_tables(Session& session, const std::string& space);
std::vector<Table> describe(Session& session, std::span<const TableName> names);

// What a source and a sink share: one session, and the catalog seen through it.
template <typename Base>
class WithCatalog : public Base {
 public:
  WithCatalog(const Endpoint& endpoint, const SessionContext& context)
      : endpoint_(endpoint), context_(context), session_(endpoint, context) {}

  std::string default_space() override { return endpoint_.database; }
  Names list_spaces() override { return streamload::list_spaces(session_); }
  std::vector<Catalog::Entry> list_tables(const std::string& space) override {
    return streamload::list_tables(session_, space);
  }
  std::vector<Table> describe(std::span<const TableName> names) override {
    return streamload::describe(session_, names);
  }

 protected:
  Endpoint endpoint_;
  const SessionContext& context_;
  Session session_;
};

}  // namespace penstock::streamload
