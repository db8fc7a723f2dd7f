#pragma once

#include <cstdint>

#include "cli/options.h"
#include "report/reader.h"

namespace reprofarm {

enum class Exit : std::uint8_t {
  kClean = 0,
  kFindings = 1,
  kBadInput = 2,
  kIncomplete = 3
};

absl::StatusOr<Exit> RunCommand(const Options& options);
absl::StatusOr<Exit> DoctorCommand(const Options& options);
absl::StatusOr<Exit> FindingsCommand(const Options& options);
absl::StatusOr<Exit> ShowCommand(const Options& options);
absl::StatusOr<Exit> ExportCommand(const Options& options);
absl::StatusOr<Exit> ReportCommand(const Options& options);
absl::StatusOr<Exit> GenerateCommand(const Options& options);
absl::StatusOr<Exit> ReduceCommand(const Options& options);
absl::StatusOr<Exit> KnownCommand(const Options& options);
absl::StatusOr<Exit> DiffCommand(const Options& options);
absl::StatusOr<Exit> MergeCommand(const Options& options);
absl::StatusOr<Exit> BundleCommand(const Options& options);
absl::StatusOr<Exit> ServeCommand(const Options& options);
absl::StatusOr<Exit> SubmitCommand(const Options& options);
absl::StatusOr<Exit> StatusCommand(const Options& options);
absl::StatusOr<Exit> CancelCommand(const Options& options);
absl::StatusOr<Exit> NodesCommand(const Options& options);

// Reads --known; no file gives no entries.
absl::StatusOr<Known> LoadKnown(const std::string& file);

// Reads the farm that --state names.
ReadFunction ReaderFor(const Options& options);

struct Located {
  std::unique_ptr<CampaignReader> reader;
  Results results;
  Finding finding;
};

// The latest campaign that has the finding and its sources, among those called
// `name` unless that is empty.
absl::StatusOr<Located> LocateFinding(const Options& options,
                                      const std::string& id,
                                      const std::string& name = "");

// Reads --reduce-time.
absl::StatusOr<Duration> ReductionLimit(const Options& options);

// Prints a campaign's findings and summary, and returns what they amount to.
absl::StatusOr<Exit> PrintFindings(const CampaignReader& reader,
                                   const Options& options, const Known& known);

}  // namespace reprofarm
