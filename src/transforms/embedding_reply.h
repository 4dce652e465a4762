#pragma once

#include <string>
#include <vector>

namespace penstock::transforms {

// The packed floats in the reply to a request for `count` texts.
std::vector<std::string> read_embeddings(const std::string& body, size_t count);

}  // namespace penstock::transforms
