// A load on a cluster. Its machines never write to the target itself: they fill a work table, which this machine
// publishes or merges by one commit. Where that cannot be exact, they send their rows here to be written as usual.
#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "engine/load.h"

namespace penstock {

const char* Load::obstacle_to_spreading(bool needs_order) const {
  const Sink::Traits& traits = context_.traits;
  const WritePlan& plan = binding_.plan;
  if (!traits.merges) return "this kind of target cannot take rows from several machines by one commit";
  if (run_.one_writer) return "the last attempt has shown that it needs one writer";
  if (needs_order) return "the order of the rows matters";
  if (method_ == Method::staged) return nullptr;
  if (traits.transactions && !context_.may_stage) return "the account may not create a work table";
  if (plan.upsert && feed_.key_is_per_table) return "the keys of the united tables have to be compared";
  const auto is_left_alone = [&](const Field& field) {
    return !field.generated && !std::ranges::contains(plan.fields, field.name, &Field::name);
  };
  if (plan.upsert && traits.overwrites_keys && std::ranges::any_of(plan.table.fields, is_left_alone))
    return "a merge would reset the columns that are not mapped";
  return nullptr;
}

void Load::plan_for_cluster(bool needs_order) {
  if (const char* obstacle = obstacle_to_spreading(needs_order))
    return run_.notice(fmt::format("step {} writes from this machine, as {}", context_.step, obstacle));
  is_spread_ = true;
  writers_ = 1;
  if (method_ != Method::staged) method_ = Method::merged;
}

Cluster::Work Load::cluster_work() const {
  return {.attempt = context_.attempt,
          .graph = context_.graph,
          .step = run_.pipeline.step(context_.step),
          .feed = feed_,
          .owner = owner(),
          .table = name_.display()};
}

void Load::collect_from_cluster() {
  collected_ = run_.options.cluster->collect(cluster_work());
  if (collected_) {
    const auto pieces = std::views::iota(size_t{0}, collected_->pieces.size());
    feed_.branches = {{.origin = collected_.get(), .pieces = {std::from_range, pieces}, .start = feed_.shape}};
  }
  parts_ = plan_parts(feed_, readers_);
}

}  // namespace penstock
