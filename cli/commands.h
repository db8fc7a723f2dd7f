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

// Reads the farm that --state names.
ReadFunction ReaderFor(const Options& options);

// Prints a campaign's findings and summary, and returns what they amount to.
absl::StatusOr<Exit> PrintFindings(const CampaignReader& reader,
                                   const Options& options);

}  // namespace reprofarm
