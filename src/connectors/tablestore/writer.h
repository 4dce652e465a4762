#pragma once

#include "connectors/tablestore/delivery.h"

namespace penstock::tablestore {

// `operation` is insert, put, update or remove. `memory` is what its rows may take.
std::unique_ptr<Writer> make_writer(std::shared_ptr<Delivery> delivery, const WritePlan& plan, Operation operation,
                                    size_t memory);

}  // namespace penstock::tablestore
