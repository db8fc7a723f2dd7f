#pragma once

#include <map>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "base/text.h"

namespace reprofarm {

struct PilotJob {
  // The pilot's name. Job ids are not used for that, because Slurm may lose an
  // id or give it to another job.
  std::string token;
  // The worker's command line.
  Strings argv;
  // The nodes that the pilot must not run on.
  std::set<std::string> exclude;
  // The command runs once on each of so many nodes.
  int nodes = 1;
};

struct JobState {
  bool pending = false;
  // Why the job is pending, or the name of its state if that is unusual.
  std::string reason;
  // The job will never start, unless the reason goes away.
  bool hopeless = false;
  // Healthy jobs may also show this reason for a while.
  bool doubtful = false;
  // Too few of the nodes that the job could get are up.
  bool short_of_nodes = false;
  // The job was held or requeued, and its user did not ask for that.
  bool held = false;
  // Only the job's clean-up is left. On a dead node, that lasts until the node
  // is back.
  bool ending = false;
  // How many nodes it has or waits for; 0 if that is not known.
  int nodes = 0;
};

// The keys are the pilots' tokens.
using JobStates = std::map<std::string, JobState>;

// What a launcher can find out before any pilot is submitted.
struct NodeSurvey {
  // The nodes that a pilot could get, whether or not they are up now. Empty if
  // the batch system accepts pilots but does not show where they would run.
  std::set<std::string> nodes;
  // What Launcher::TestRequest would return.
  absl::Status request;
};

// Starts, watches and ends the pilots of one platform. Calls may block for
// minutes, and must all come from one thread.
class Launcher {
 public:
  virtual ~Launcher() = default;

  // The code of an error tells the caller what to do:
  //   Unavailable         The job was refused for now. Try again later.
  //   DeadlineExceeded    There was no answer, and the job may still appear.
  //   OutOfRange          `exclude` leaves no node.
  //   any other           The job was refused. Give up if that keeps happening.
  virtual absl::Status Submit(const PilotJob& job) = 0;

  // Returns every unfinished pilot of this farm. An error means that their
  // states are unknown, and not that they have ended.
  virtual absl::StatusOr<JobStates> Poll() = 0;

  // Cancels these pilots, and returns once they are gone.
  virtual absl::Status Cancel(const Strings& tokens) = 0;

  // Finds the nodes that pilots could get. Returns BadInput if the platform
  // asks for something that the batch system does not have.
  virtual absl::StatusOr<NodeSurvey> SurveyNodes() = 0;

  // Asks whether a pilot would be accepted, without submitting one. The errors
  // are those of Submit.
  virtual absl::Status TestRequest() = 0;

  // Returns the command that would submit `job`, for `--dry-run` to print.
  virtual Strings SubmitCommand(const PilotJob& job) const = 0;
};

// True for those errors of Launcher::Submit that may clear by themselves.
inline bool IsTemporaryRefusal(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
}

inline fs::path PilotLog(const fs::path& logs, const std::string& token) {
  return logs / (token + ".log");
}

}  // namespace reprofarm
