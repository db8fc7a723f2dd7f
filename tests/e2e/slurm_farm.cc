#include "tests/e2e/slurm_farm.h"

#include "absl/strings/substitute.h"

namespace reprofarm::e2e {

void SlurmFarm::SetUp() {
  ASSERT_THAT(Sandbox("up", {"4"}), Exits(0));
  env()["SLURM_CONF"] = Path("slurm/slurm.conf");
  WriteSlurmSite("");
}

void SlurmFarm::TearDown() { EXPECT_THAT(Sandbox("down"), Exits(0)); }

void SlurmFarm::WriteSlurmSite(const std::string& slurm_keys) const {
  constexpr char kPlatform[] = R"([[platform]]
name = "$0"
gpu = "none"
toolchains = ["gcc"]
[platform.slurm]
constraint = "$0"
cpus = 1
poll = "1s"
$1
)";
  WriteSite(kGcc + absl::Substitute(kPlatform, "a100", slurm_keys) +
            absl::Substitute(kPlatform, "mi300a", slurm_keys));
}

Result SlurmFarm::Sandbox(const std::string& action, const Strings& arguments) {
  Strings argv = {"bash", fs::path(SOURCE_DIR) / "tests/slurm-sandbox", action,
                  Path("slurm")};
  Append(argv, arguments);
  return Execute(argv);
}

Strings SlurmFarm::Queue() {
  // A test's SQUEUE_* variables must not hide jobs from the test itself.
  const Result queue = Execute({"env", "-i", "PATH=" + env().at("PATH"),
                                "SLURM_CONF=" + env().at("SLURM_CONF"),
                                "squeue", "--noheader", "--format=%i"});
  EXPECT_THAT(queue, Exits(0));
  Strings jobs;
  for (const absl::string_view line : Lines(queue.out)) jobs.emplace_back(line);
  return jobs;
}

std::size_t SlurmFarm::EndedJobs() const {
  return Lines(Read("slurm/log/jobcomp.txt")).size();
}

}  // namespace reprofarm::e2e
