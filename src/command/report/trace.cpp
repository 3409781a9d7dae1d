// SPDX-License-Identifier: Apache-2.0
#include "command/report/trace.hpp"

#include <nlohmann/json.hpp>

#include "command/report/words.hpp"

namespace stiva::profiler {

void Trace::add(const Profile& profile, Count rank) {
  const Count pid = ++processes_;
  const auto emit = [&](const char* phase, const std::string& name, Nanoseconds time, nlohmann::json event) {
    event["ph"] = phase;
    event["name"] = name;
    event["pid"] = pid;
    event["ts"] = static_cast<double>(time) / 1e3;
    events_.append(events_.empty() ? "\n" : ",\n").append(event.dump(-1, ' ', true));
  };
  const std::string process = profile.process.program + ", rank " + std::to_string(rank);
  emit("M", "process_name", 0, {{"args", {{"name", process}}}});

  const Spans& spans = profile.spans;
  for (std::size_t i = 0; i < spans.region.size(); ++i)
    emit("X", profile.regions[spans.region[i]].name, spans.begin_ns[i],
         {{"tid", spans.thread[i]}, {"dur", static_cast<double>(spans.duration_ns[i]) / 1e3}});

  for (const Space& space : profile.spaces) {
    const auto emit_counter = [&](const std::string& name, const std::vector<Bytes>& bytes) {
      for (std::size_t i = 0; i < bytes.size(); ++i)
        if (i == 0 || bytes[i] != bytes[i - 1])
          emit("C", space.name + name, space.timeline.time_ns[i], {{"args", {{"bytes", bytes[i]}}}});
    };
    emit_counter(" in use", space.timeline.bytes);
    emit_counter(" held", space.timeline.held_bytes);
    for (const Series& series : space.timeline.series)
      emit_counter(": " + series_name(profile.labels[series.label]), series.bytes);
    emit("i", "Peak of " + space.name, space.peak_time_ns,
         {{"s", "p"}, {"tid", 1}, {"args", {{"bytes", space.peak_bytes}}}});
  }
}

std::string Trace::finish() { return std::move(events_.insert(0, R"({"traceEvents":[)").append("\n]}\n")); }

}  // namespace stiva::profiler
