#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/e2e/slurm_farm.h"

namespace reprofarm::e2e {

// Sums by the values of some labels, joined with spaces. Zeros are left out.
using Totals = std::map<std::string, double>;

// A file of the source tree.
std::string ReadSource(const std::string& name);

// The first group of each match of `pattern`.
Names FindAll(absl::string_view text, const std::string& pattern);

// The address in the log of a Prometheus, Pushgateway or node_exporter that was
// given kAnyPort. Empty if it ends without one.
inline constexpr char kAnyPort[] = "--web.listen-address=127.0.0.1:0";
std::string AddressOf(Process& server);

// A SlurmFarm that a real Prometheus can watch.
class WatchedFarm : public SlurmFarm {
 protected:
  // Runs deploy/prometheus.yml with short intervals and these targets. A job
  // whose target is empty gets none.
  Process StartPrometheus(const std::string& coordinator,
                          const std::string& pushgateway);
  // Waits until it answers queries, and sends the calls below to it.
  [[nodiscard]] bool Connect(Process& prometheus);

  std::string Get(const std::string& url);

  // The "data" of the answer of /api/v1/`path`; `fields` are NAME=VALUE.
  Json Api(const std::string& path, const Strings& fields = {});

  // The series that an instant query gives now.
  Json Query(const std::string& expression);
  [[nodiscard]] bool Shows(const std::string& expression);

  // Checks the attempts, cells and findings whose labels fit `matchers`
  // against the latest campaign's export.
  void ExpectTotalsOfTheExport(const std::string& matchers);

 private:
  Totals Sum(const std::string& selector, const Strings& labels);

  std::string address_;
};

}  // namespace reprofarm::e2e
