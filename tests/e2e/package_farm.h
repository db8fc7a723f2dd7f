#pragma once

#include <string>

#include "tests/e2e/slurm_farm.h"

namespace reprofarm::e2e {

// A Slurm cluster, and a user without root who has reprofarm in home/opt.
class PackageFarm : public SlurmFarm {
 protected:
  void SetUp() override;

  fs::path Prefix() const { return Path("home/opt"); }

  // Each of these fills Prefix(). The second commits the sources to a new
  // repository, gives packaging/install its URL and these arguments, and
  // deletes the repository.
  void Unpack(const std::string& tarball);
  void InstallFromGit(const Strings& options, const Strings& cmake_flags);

  // Runs a command in home/, as nobody if the test runs as root.
  Result AsUser(const Strings& argv);

  // The files that an installed program loads from outside Prefix().
  Names HostLibraries(const std::string& program);

  // The user's campaign confirms a failure on two nodes.
  void ExpectCampaignOnSlurm();
};

}  // namespace reprofarm::e2e
