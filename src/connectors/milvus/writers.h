#pragma once

#include <memory>

#include "connectors/milvus/delivery.h"

namespace penstock::milvus {

inline constexpr BatchLimits kDefaultBatch = {.rows = 1024, .bytes = size_t{32} << 20};

// A connection, and the buffers of the one request that it carries.
struct Lane {
  Lane(const Endpoint& endpoint, const SessionContext& context) : connection(endpoint, context) {}

  Connection connection;
  Batch rows;
  Request scratch;
};

// Lanes outlast a writer, which is opened anew after each bad row.
struct Lanes {
  const Endpoint& endpoint;
  const SessionContext& context;
  std::vector<std::unique_ptr<Lane>> idle;
};

std::unique_ptr<Writer> make_writer(std::shared_ptr<Delivery> delivery, const WritePlan& plan, Lanes& lanes);
std::unique_ptr<Writer> make_remover(Connection& connection, Collection collection, std::string partition,
                                     Tally& tally);

}  // namespace penstock::milvus
