#include "engine/graph.h"

#include <ranges>

namespace penstock {

Input& Graph::input(const Step& step) {
  if (!inputs_.contains(step.name)) {
    in_context(step.name, "", [&] {
      inputs_.emplace(step.name, std::make_unique<Input>(attempt_, step.name, std::get<InputStep>(step.options)));
    });
  }
  return *inputs_.at(step.name);
}

int64_t Graph::expected_rows() const {
  int64_t rows = 0;
  for (const auto& [name, input] : inputs_) {
    for (const Origin::Piece& piece : input->pieces) {
      if (piece.scan.table.is_view || !piece.scan.filter.empty()) return 0;
      rows += piece.scan.table.rows;
    }
  }
  return rows;
}

Feed Graph::feed_of(const std::string& step) {
  if (!feeds_.contains(step))
    feeds_.emplace(step, in_context(step, "", [&] { return build(attempt_.run.pipeline.step(step)); }));
  return feeds_.at(step);
}

Feed Graph::build(const Step& step) {
  Input& source = input(step);
  return source.feed(std::views::iota(size_t{0}, source.pieces.size()) | std::ranges::to<std::vector>());
}

std::vector<Feed> Graph::feeds_by_table(const std::string& step) {
  Input& source = input(attempt_.run.pipeline.step(step));
  std::vector<Feed> feeds;
  for (size_t piece = 0; piece < source.pieces.size(); ++piece) feeds.push_back(source.feed({piece}));
  return feeds;
}

}  // namespace penstock
