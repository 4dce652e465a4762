#pragma once

#include "engine/attempt.h"
#include "engine/feed.h"

namespace penstock {

// The rows of a step that must first gather all of its input. They can be read once.
class Gathering : public Origin {
 public:
  Gathering(Attempt& attempt, const std::string& name, std::vector<Feed> inputs,
            std::unique_ptr<TableTransform> transform);

  [[nodiscard]] Feed feed();
  std::span<const std::unique_ptr<Reader>> readers(size_t wanted, const std::string& owner) override;

  const Feed* short_cut(const std::string& owner) override;

 private:
  void gather(size_t input, const std::string& owner);

  Attempt& attempt_;
  std::vector<Feed> inputs_;
  std::vector<bool> is_gathered_ = std::vector<bool>(inputs_.size());
  std::unique_ptr<TableTransform> transform_;
  std::vector<std::unique_ptr<Reader>> readers_;
};

}  // namespace penstock
