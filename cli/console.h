#pragma once

#include <string>

#include "base/time_estimate.h"
#include "coordinator/coordinator.h"
#include "coordinator/state.h"

namespace reprofarm {

// Writes text for people to standard output.
void Print(const std::string& text);

// Writes notices and progress to standard error. On a terminal, progress is a
// bar. In a log it is plain lines, which become less frequent over time.
class Console {
 public:
  Console();
  ~Console() { Clear(); }

  void Say(const Notice& notice);
  void Say(const std::string& text) { Say(Notice{.text = text}); }
  // Like Say, with the date and time before the text.
  void Log(Notice notice);
  // Shows the progress of a campaign, which must be running.
  void Show(const Coordinator& coordinator, CampaignId id);
  // Erases the progress bar.
  void Clear();

 private:
  const bool terminal_;
  const Instant started_ = Now();
  Instant shown_at_ = started_;
  std::string shown_;
  TimeEstimate estimate_;
};

// Returns the notice that an earlier campaign has lost its name to a new one,
// and is now called `lasting`.
std::string RenamedText(const std::string& name, const std::string& lasting);

// Says which campaign has begun, and what the user must know or do for it.
void Announce(const v1::Campaign& campaign, const v1::Admission& admission,
              bool asked_to_resume, const State& state, Console& console);

}  // namespace reprofarm
