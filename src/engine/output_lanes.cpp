// The part of an output that orders its loads, and shares the connections out among them.
#include <algorithm>
#include <ranges>

#include "core/open_many.h"
#include "engine/output.h"
#include "engine/targets.h"

namespace penstock {

std::vector<Sink*> Output::sinks(size_t wanted) {
  if (wanted > sinks_.size()) {
    try {
      for (auto& opened : open_up_to(wanted - sinks_.size(), attempt_.context.notice,
                                     [this] { return open_output(options_, attempt_.context); })) {
        sinks_.push_back(std::move(opened));
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      attempt_.run.notice("going on with fewer connections: " + error.parts().message);
    }
  }
  std::vector<Sink*> result;
  for (size_t i = 0; i < std::min(wanted, sinks_.size()); ++i) result.push_back(sinks_[i].get());
  return result;
}

// Each table comes in a later wave than those it refers to. Tables in a cycle come last, one by one, as matched.
std::vector<std::vector<Load*>> Output::waves() {
  std::vector<Load*> waiting;
  for (Load& load : loads_) waiting.push_back(&load);
  if (std::ranges::none_of(loads_, [this](const Load& load) {
        return load.target() && (loads_.size() > 1 || load.feed().may_be_large());
      }))
    return {waiting};

  std::multimap<std::string, std::string> parents;
  for (const Sink::Reference& reference : sink().references(space_)) parents.emplace(reference.child, reference.parent);
  std::vector<std::vector<Load*>> result;
  while (!waiting.empty()) {
    std::set<std::string> unfilled;
    for (const Load* load : waiting) unfilled.insert(load->name().name);
    std::vector<Load*>& wave = result.emplace_back();
    std::erase_if(waiting, [&](Load* load) {
      const std::string& name = load->name().name;
      bool is_ready = true;
      for (auto [parent, end] = parents.equal_range(name); parent != end; ++parent) {
        if (parent->second == name) load->keep_order();
        is_ready &= parent->second == name || !unfilled.contains(parent->second);
      }
      if (is_ready) wave.push_back(load);
      return is_ready;
    });
    if (wave.empty()) {
      wave.push_back(waiting.front());
      waiting.erase(waiting.begin());
    }
  }
  return result;
}

// Large loads take every lane, one load after another. Small ones take a lane each.
void Output::run_loads(const std::vector<Load*>& wave, bool has_more) {
  std::vector<Load*> large, small;
  size_t lanes = attempt_.run.settings.concurrency;
  size_t readers = has_more ? lanes : 1;  // they are opened once, for all waves
  for (Load* each : wave) {
    Load& load = *each;
    if (load.is_done()) continue;
    (load.is_single_part() && loads_.size() > 1 ? small : large).push_back(&load);
    readers = std::max(readers, load.readers());
    lanes = std::min(lanes, lanes_for(attempt_.run.settings, load.feed().shape));
  }
  lanes = std::min({lanes, small.size(), context_.traits.many_sessions && !attempt_.run.one_writer ? lanes : 1});
  if (loads_.size() > 1 && attempt_.run.options.cluster == nullptr && (!large.empty() || !small.empty())) {
    Origin& origin = *loads_.front().feed().branches.front().origin;
    lanes = std::min(lanes,
                     in_context(origin.step, "", [&] { return origin.readers(std::max(readers, lanes), "").size(); }));
  }
  for (Load* load : large) {
    std::future<void> opening = load->open_readers_early();
    const std::vector<Sink*> writers = sinks(load->writers());
    in_context(step_.name, load->name().display(), [&] { load->run(writers, std::nullopt, std::move(opening)); });
  }
  const std::vector<Sink*> sessions = sinks(lanes);
  std::atomic<size_t> next = 0;
  attempt_.in_parallel(sessions.size(), [&](size_t lane) {
    for (size_t index = next++; index < small.size(); index = next++) {
      in_context(step_.name, small[index]->name().display(),
                 [&] { small[index]->run(std::span(sessions).subspan(lane, 1), lane); });
    }
  });
}

}  // namespace penstock
