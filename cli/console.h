#pragma once

#include <string>

#include "coordinator/scheduler.h"

namespace reprofarm {

// Writes text for people to standard output.
void Print(const std::string& text);

// Notices and progress on standard error: a bar on a terminal, and plain lines,
// ever more seldom, in a log.
class Console {
 public:
  Console();
  ~Console() { Clear(); }

  void Say(const Notice& notice);
  void Say(const std::string& text) { Say(Notice{.text = text}); }
  void Show(const Progress& progress, const std::vector<PoolStatus>& pools);
  // Takes the bar away.
  void Clear();

 private:
  const bool terminal_;
  const Instant started_ = Now();
  Instant shown_at_ = started_;
  std::string shown_;
};

}  // namespace reprofarm
