#pragma once

#include "stream/sources.h"
#include "transforms/throttle.h"

namespace penstock::stream {

// The changes that leave a step.
struct Flow {
  Table shape;
  Identity identity;
  Exit* exit;
  std::vector<Tap*> taps;       // upstream, in the best order for their first rows
  std::string unrepeatable;     // a step on the way that gives another value each time
  NamedTexts computed;          // step and expression, for those that may
  std::vector<Tap*> bare_taps;  // those whose TRUNCATE would get here as such, and not as rows
  bool is_union = false;        // of those

  void keep_mirrors() const {
    for (Tap* tap : bare_taps) tap->needs_mirror = true;
  }
};

// Makes the nodes between the tables and the outputs, each when it is first needed.
class Flows {
 public:
  Flows(const Context& context, Sources& sources)
      : context_(context), sources_(sources), workspace_(context.attempt.context) {}

  // `from` names a step, or the exit of a route.
  Flow whole(const std::string& from) { return flow_of(from, nullptr); }
  // One for each table of the input that the step descends from.
  std::vector<Flow> by_table(const std::string& from);
  // Puts a node after the flow, whose shape is then the caller's to set.
  template <typename Kind>
  Kind& append(Flow& flow, std::unique_ptr<Kind> node, size_t input = 0) {
    Kind& added = *node;
    flow.exit->connect(added, input);
    flow.exit = &added.exit;
    nodes_.push_back(std::move(node));
    return added;
  }

  void apply(Flow& flow, const std::string& step, const transforms::RowStep& transform);

  std::vector<Grouping*> groupings;
  bool needs_order = false;  // among the tables, as the source had it
  std::string row_names;     // how the steps name the rows that they keep, which depends on the tables' keys
  bool keeps_rows = false;   // some step does, and needs every change exactly once

 private:
  Flow flow_of(const std::string& from, Tap* only);
  Flow build(const penstock::Step& step, Tap* only);
  Flow read(const penstock::Step& step, Tap* only);
  Flow unite(const penstock::Step& step);
  Flow join(const penstock::Step& step, const JoinStep& options);
  Flow aggregate(const penstock::Step& step, const AggregateStep& options);
  void extend(Flow& flow, const penstock::Step& step);
  void apply_expressions(Flow& flow, const penstock::Step& step, const transforms::RowStep& transform);
  void take_exit(Flow& flow, bool exit);
  void require_repeatable(const Flow& flow, const std::string& condition = "");
  void require_all_rows(const Flow& flow);

  const Context& context_;
  Sources& sources_;
  transforms::Workspace workspace_;
  std::map<std::string, transforms::Throttle> throttles_;
  std::map<std::string, std::optional<std::string>> unrepeatable_;  // by expression
  std::vector<std::unique_ptr<Node>> nodes_;
  std::map<std::pair<std::string, const Tap*>, Flow> flows_;
};

}  // namespace penstock::stream
