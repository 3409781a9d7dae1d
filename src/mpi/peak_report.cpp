// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <locale>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <stiva/detail/support/text.hpp>
#include <stiva/mpi.hpp>
#include <stiva/usage.hpp>

#include "communicator.hpp"
#include "support/table.hpp"
#include "support/words.hpp"

namespace stiva {
namespace {

/// A stream that reads and writes numbers in the same way whatever the program's locale.
std::stringstream classic_stream(const std::string& text = {}) {
  std::stringstream stream(text);
  stream.imbue(std::locale::classic());
  return stream;
}

/// One figure over the ranks. A rank that does not give it counts as 0.
class Spread {
 public:
  /// Ranks come in order, so a tie goes to the lowest.
  void add(int rank, std::size_t bytes) {
    minimum_ = ranks_ == 0 ? bytes : std::min(minimum_, bytes);
    if (bytes > maximum_) rank_of_maximum_ = rank;
    maximum_ = std::max(maximum_, bytes);
    sum_ += bytes;
    ++ranks_;
  }

  std::size_t maximum() const { return maximum_; }

  detail::TableRow row(int all_ranks, const std::string& name) const {
    return {name, detail::format_size(ranks_ < all_ranks ? 0 : minimum_),
            detail::format_size(sum_ / all_ranks), detail::format_size(maximum_),
            std::to_string(rank_of_maximum_)};
  }

 private:
  std::size_t minimum_ = 0, maximum_ = 0, sum_ = 0;
  int rank_of_maximum_ = 0, ranks_ = 0;
};

struct SpaceSummary {
  Spread peak, reserved, to_reserve;
  std::map<std::string, Spread> live_at_peak;
};

/// This rank's reports as text. Of several devices in one space, only the one with the highest peak counts.
std::string pack_own_reports() {
  std::map<std::string, PeakReport> by_space;
  for (const PeakReport& report : peak_reports()) {
    PeakReport& highest = by_space.try_emplace(report.space, report).first->second;
    if (report.usage.peak > highest.usage.peak) highest = report;
  }
  std::stringstream text = classic_stream();
  for (const auto& [space, report] : by_space) {
    text << std::quoted(space) << report.usage.peak << ' ' << report.usage.reserved << ' '
         << report.size_to_reserve << ' ' << report.live_at_peak.size();
    for (const LabelUsage& loans : report.live_at_peak) text << std::quoted(loans.label) << loans.bytes;
  }
  return text.str();
}

void add_packed_reports(std::map<std::string, SpaceSummary>& summaries, int rank, const std::string& packed) {
  std::stringstream text = classic_stream(packed);
  const auto next_number = [&] {
    std::size_t number = 0;
    text >> number;
    return number;
  };
  for (std::string name; text >> std::quoted(name);) {
    SpaceSummary& space = summaries[name];
    for (Spread* figure : {&space.peak, &space.reserved, &space.to_reserve}) figure->add(rank, next_number());
    for (std::size_t labels = next_number(); labels > 0; --labels) {
      text >> std::quoted(name);
      space.live_at_peak[name].add(rank, next_number());
    }
  }
}

std::string pack_own_team_scratch() {
  std::stringstream text = classic_stream();
  for (const TeamScratchUsage& usage : team_scratch_usage()) text << std::quoted(usage.label) << usage.peak;
  return text.str();
}

void write_team_scratch(std::ostream& out, const std::vector<std::string>& packed) {
  const auto ranks = static_cast<int>(packed.size());
  std::map<std::string, Spread> peaks;
  for (int rank = 0; rank < ranks; ++rank) {
    std::stringstream text = classic_stream(packed[rank]);
    std::size_t peak = 0;
    for (std::string label; text >> std::quoted(label) >> peak;) peaks[label].add(rank, peak);
  }
  std::vector<detail::TableRow> rows{{"", "minimum", "mean", "maximum", "on rank", "bytes to ask for"}};
  for (const auto& [label, peak] : peaks)
    rows.emplace_back(peak.row(ranks, detail::quote(label))).push_back(std::to_string(peak.maximum()));
  if (!peaks.empty()) out << "\nTeam scratch\n" << detail::format_table(rows);
}

void write_summary(std::ostream& out, const std::string& name, const SpaceSummary& space, int ranks) {
  std::vector<detail::TableRow> rows{{"", "minimum", "mean", "maximum", "on rank"},
                                     space.peak.row(ranks, "peak"),
                                     space.reserved.row(ranks, "reserved")};
  std::vector<std::pair<std::string, Spread>> labels(space.live_at_peak.begin(), space.live_at_peak.end());
  std::ranges::sort(labels, [](const auto& a, const auto& b) {
    return a.second.maximum() != b.second.maximum() ? a.second.maximum() > b.second.maximum()
                                                    : a.first < b.first;
  });
  if (!labels.empty()) rows.push_back({"Live at each rank's peak:"});
  for (const auto& [label, bytes] : labels) rows.push_back(bytes.row(ranks, detail::quote(label)));
  out << '\n' << detail::printable(name) << '\n' << detail::format_table(rows);
  if (space.to_reserve.maximum() > 0) {
    out << "  Enough for every rank: STIVA_RESERVE=" << detail::printable(name) << '='
        << detail::format_size_setting(space.to_reserve.maximum()) << '\n';
  }
}

}  // namespace

void mpi::report_peak_usage(MPI_Comm comm, std::ostream& out) {
  const detail::mpi::Communicator ranks("stiva::mpi::report_peak_usage", comm);
  const std::vector<std::string> packed = ranks.gather(pack_own_reports());
  const std::vector<std::string> team_scratch = ranks.gather(pack_own_team_scratch());
  if (ranks.rank() != 0) return;

  std::map<std::string, SpaceSummary> summaries;
  for (int rank = 0; rank < ranks.size(); ++rank) add_packed_reports(summaries, rank, packed[rank]);
  // A stream of its own keeps the caller's formatting out of the table, and the table's out of the caller's.
  std::stringstream report = classic_stream();
  report << "Stiva peak usage over " << detail::counted(ranks.size(), "rank") << '\n';
  if (summaries.empty()) report << "Nothing was taken.\n";
  for (const auto& [name, space] : summaries) write_summary(report, name, space, ranks.size());
  write_team_scratch(report, team_scratch);
  out << report.str() << std::flush;
}

}  // namespace stiva
