// The build from conda-forge. `./dev package` makes it and runs these; ctest
// does not, as it takes a whole build and a download.

#include "tests/e2e/package_farm.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;

constexpr const char* kPrograms[] = {"reprofarm", "reprofarm-warden",
                                     "reprofarm-gpu"};

class Conda : public PackageFarm {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(PackageFarm::SetUp());
    ASSERT_TRUE(IsFile(GetEnv("CONDA_TARBALL"))) << "run ./dev package";
  }

  void ExpectNeedsOnlyGlibc228() {
    for (const char* program : kPrograms) {
      EXPECT_THAT(HostLibraries(program),
                  Each(MatchesRegex(R"(lib(c|m|dl|rt|pthread|resolv)\.so.*)")));
    }
    int versions = 0;
    for (const auto& file : fs::recursive_directory_iterator(Prefix())) {
      if (!ReadFile(file).value_or("").starts_with("\177ELF")) continue;
      const Result read = Execute({"readelf", "-WV", file.path()});
      re2::StringPiece text(read.out);
      for (std::string version;
           RE2::FindAndConsume(&text, R"(Name: GLIBC_(\S+))", &version);
           ++versions) {
        EXPECT_THAT(version, MatchesRegex(R"(2\.(1?[0-9]|2[0-8])(\.[0-9]+)?)"))
            << file;
      }
    }
    EXPECT_GT(versions, 0);
  }
};

TEST_F(Conda, TarballRunsACampaignForAUserWithoutRoot) {
  ASSERT_NO_FATAL_FAILURE(Unpack(GetEnv("CONDA_TARBALL")));
  ExpectNeedsOnlyGlibc228();
  const std::string licences = "home/opt/share/doc/reprofarm/licences/";
  EXPECT_THAT(Read(licences + "INDEX"),
              AllOf(HasSubstr("libstdc++.so.6"), Not(HasSubstr("unknown")),
                    Not(HasSubstr("(Debian)"))));
  EXPECT_THAT(Read(licences + "libgrpc/LICENSE"), HasSubstr("Apache"));
  ExpectCampaignOnSlurm();
}

// Starting the loader by hand would not reach the pilots and helpers, so the
// programs are pointed at it.
TEST_F(Conda, TarballRunsACampaignOnGlibc228) {
  ASSERT_NO_FATAL_FAILURE(Unpack(GetEnv("CONDA_TARBALL")));
  const std::string glibc = Prefix() / "glibc";
  ASSERT_THAT(Execute({"sh", "-c", R"(cp -a "$0"/*/sysroot/lib64/. "$1")",
                       GetEnv("CONDA_ENV"), glibc}),
              Exits(0));
  for (const char* name : kPrograms) {
    const std::string program = Prefix() / "bin" / name;
    std::string path =
        FirstLine(Execute({"patchelf", "--print-rpath", program}).out);
    path += ":" + glibc;
    ASSERT_THAT(
        Execute({"patchelf", "--force-rpath", "--set-rpath", path, program}),
        Exits(0));
    ASSERT_THAT(Execute({"patchelf", "--set-interpreter", glibc + "/ld-2.28.so",
                         program}),
                Exits(0));
    EXPECT_THAT(HostLibraries(name), IsEmpty());
  }
  ExpectCampaignOnSlurm();
}

TEST_F(Conda, GpuHelperOpensDriversBuiltOnThisSystem) {
  ASSERT_NO_FATAL_FAILURE(Unpack(GetEnv("CONDA_TARBALL")));
  // As after `module load` of an older GCC.
  Write("module/libstdc++.so.6", "");
  env()["LD_LIBRARY_PATH"] =
      FAKE_GPU_DIR "/cuda:" FAKE_GPU_DIR "/hip7/lib:module";
  const std::string helper = Prefix() / "bin/reprofarm-gpu";
  EXPECT_THAT(Execute({helper, "probe", "cuda"}), Prints("A100"));
  EXPECT_THAT(Execute({helper, "probe", "hip"}), Prints("MI300A"));
}

TEST_F(Conda, InstallFromAGitUrlOutlivesTheCheckout) {
  ASSERT_NO_FATAL_FAILURE(InstallFromGit({}, {}));
  ExpectNeedsOnlyGlibc228();
  ExpectCampaignOnSlurm();
}

}  // namespace
}  // namespace reprofarm::e2e
