#pragma once

#include "connectors/postgres/row_decoder.h"

namespace penstock::pgoutput {

// Reads what a type's output function prints, to the same value as postgres::binary_decoder gives.
postgres::DecodeValue text_decoder(const Field& field);

}  // namespace penstock::pgoutput
