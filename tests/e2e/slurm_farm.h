#pragma once

#include <cstddef>
#include <string>

#include "tests/e2e/farm.h"

namespace reprofarm::e2e {

// A Farm with a real Slurm of its own. Its site has GCC on two platforms:
// "a100" is nodes n1 and n3, and "mi300a" is n2 and n4.
class SlurmFarm : public Farm {
 protected:
  void SetUp() override;
  void TearDown() override;

  // Writes that site with more keys in each [platform.slurm].
  void WriteSlurmSite(const std::string& slurm_keys) const;

  // tests/slurm-sandbox `action` on this cluster.
  Result Sandbox(const std::string& action, const Strings& arguments = {});

  // The ids of the jobs that are waiting, running or ending.
  Strings Queue();

  // The jobs that have ended, in whatever way.
  std::size_t EndedJobs() const;
};

}  // namespace reprofarm::e2e
