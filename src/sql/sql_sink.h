#pragma once

#include "core/connector.h"
#include "sql/create_table.h"
#include "sql/select.h"
#include "sql/session.h"

namespace penstock {

// The part of a Sink that is the same in every SQL database.
class SqlSink : public Sink {
 public:
  void create(const Table& model, const CreateOptions& options, const std::optional<TableName>& staged_as) override;
  void add_column(const TableName& table, const Field& field) override;
  void drop(const TableName& table) override;
  void execute(const std::string& statements) override;
  void begin() override;
  void commit() override;
  void mark() override;
  void undo() override;
  void unmark() override;
  void remove(const Table& table, const Schema& key, const std::vector<Names>& values) override;
  void change_key(const Table& table, const Schema& key, const Names& from, const Names& to) override;
  std::optional<bool> contains(const TableName& table, const Schema& fields, const Names& values) override;

  void await_rows(const TableName& work, int64_t rows) override;
  std::optional<int64_t> count_rows(const TableName& table) override;

  void create_ledger(const TableName& ledger) override;
  std::optional<LedgerEntries> read_ledger(const TableName& ledger) override;
  void add_to_ledger(const TableName& ledger, const LedgerEntries& entries) override;
  void remove_from_ledger(const TableName& ledger, const std::string& prefix) override;

 protected:
  virtual SqlSession& session() = 0;
  virtual const Dialect& dialect() = 0;
  virtual ServerFacts server_facts() { return {}; }
  virtual bool has_table(const TableName& table) { return !describe({&table, 1}).empty(); }
  virtual void define(const TableDefinition& definition);
  std::vector<Reference> read_references(const std::string& sql);
  // For clear(): throws if there are tables whose rows a foreign key would delete or change.
  static void refuse_cascade(const Names& children);
  // For create_like(): `create` is the statement up to its AS. The twin has no key, so its writers never wait.
  bool create_by_select(const std::string& create, const Table& table, const TableName& work, const Notify& notice);

  int64_t awaited_rows_ = 0;  // those that merge() is about to take
};

}  // namespace penstock
