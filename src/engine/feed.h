#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/connector.h"
#include "core/transform.h"

// The rows of a step, described but not yet read: where they start, and what happens to them on the way.
namespace penstock {

// Below this, a table is not worth splitting, nor a load a second writer.
inline constexpr int64_t kSmallBytes = int64_t{8} << 20;

struct Feed;

// Where rows start: an input, or a step whose whole result is at hand.
class Origin {
 public:
  virtual ~Origin() = default;

  struct Piece {  // one table of an input; the other origins have a single one
    Scan scan;
    std::optional<std::string> label;  // the value of source_table_field
  };
  std::string step;
  std::vector<Piece> pieces;
  bool is_input = false;
  bool replays = false;  // its rows have been counted as they left the step
  size_t batch_rows = 0;

  // Whether `stable` splits of every piece would mean the same rows in a later run.
  [[nodiscard]] virtual bool can_resume() const { return false; }
  virtual std::vector<Split> plan(size_t /*piece*/, size_t /*lanes*/, bool /*stable*/) { return {Split{}}; }
  // At least one reader. They are opened by the first call, so all who read this origin see the same rows.
  // `owner` is the load on whose behalf upstream rows are read.
  virtual std::span<const std::unique_ptr<Reader>> readers(size_t wanted, const std::string& owner) = 0;
  // Asked first. A feed that gives the same rows, and is read in their place; null if there is none.
  virtual const Feed* short_cut(const std::string& /*owner*/) { return nullptr; }
  virtual void sift(size_t /*piece*/, Batch& /*batch*/) {
  }  // sees each batch of good rows, on any thread, and may drop some
};

struct Stage {
  std::string step;
  Table input;
  std::shared_ptr<const RowTransform> transform;
  std::string edge;  // what its rows count as: the step, or an exit of it
};

struct Branch {
  Origin* origin;
  std::vector<size_t> pieces;
  Table start;  // the shape of the rows as the origin gives them
  std::vector<Stage> stages;
};

struct Feed {
  Table shape;
  std::vector<Branch> branches;
  bool key_is_per_table = false;  // in a union, two tables may hold the same key

  void append_stage(const std::string& step, const std::string& edge,
                    const std::shared_ptr<const RowTransform>& transform) {
    for (Branch& branch : branches) branch.stages.push_back({step, shape, transform, edge});
    shape = transform->shape();
  }

  void limit_batches(size_t most_rows) const {
    for (const Branch& branch : branches) {
      size_t& rows = branch.origin->batch_rows;
      rows = std::min(rows == 0 ? SIZE_MAX : rows, most_rows);
    }
  }

  // True also when the size is unknown.
  [[nodiscard]] bool may_be_large() const { return shape.bytes >= kSmallBytes || shape.is_view; }
};

// A unit of reading.
struct Part {
  const Branch* branch;
  size_t piece;
  Split split;
  size_t number = 0;  // among the splits of its piece

  [[nodiscard]] const Scan& scan() const { return branch->origin->pieces[piece].scan; }
};

}  // namespace penstock
