#include "tests/e2e/package_farm.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"

namespace reprofarm::e2e {
namespace {

constexpr uid_t kNobody = 65534;

constexpr char kCommitSources[] = R"(
mkdir checkout
tar -c -C "$0" --exclude='./build*' --exclude='./.*' . | tar -x -C checkout --no-same-owner
cd checkout
git init -q
git add .
git -c user.name=test -c user.email=test@localhost commit -q -m Sources
cp packaging/install ../install)";

}  // namespace

void PackageFarm::SetUp() {
  // The user must reach the cluster's settings and its socket.
  fs::permissions(Path(""), fs::perms::others_read | fs::perms::others_exec,
                  fs::perm_options::add);
  ASSERT_NO_FATAL_FAILURE(SlurmFarm::SetUp());
  ASSERT_TRUE(MakeFolders(Prefix()).ok());
  if (geteuid() == 0) {
    ASSERT_EQ(chown(Path("home").c_str(), kNobody, kNobody), 0);
    ASSERT_EQ(chown(Prefix().c_str(), kNobody, kNobody), 0);
  }
}

void PackageFarm::Unpack(const std::string& tarball) {
  fs::copy_file(tarball, Path("home/download.tar.gz"));
  ASSERT_THAT(AsUser({"tar", "-xzf", "download.tar.gz", "-C", Prefix(),
                      "--strip-components=1"}),
              Exits(0));
}

void PackageFarm::InstallFromGit(const Strings& options,
                                 const Strings& cmake_flags) {
  ASSERT_THAT(
      Execute({"bash", "-eo", "pipefail", "-c", kCommitSources, SOURCE_DIR}),
      Exits(0));
  // The real environment, as that is where ccache and conda have their caches.
  Environment caches = CurrentEnvironment();
  caches["CCACHE_DIR"] = FirstLine(Process({"ccache", "-k", "cache_dir"},
                                           caches, Path(""), Path("logs/cache"))
                                       .Wait()
                                       .out);
  caches["XDG_CACHE_HOME"] = Path("cache");
  caches["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache";
  Strings argv = {Path("install"), "--git",
                  "file://" + Path("checkout").string()};
  Append(argv, options);
  argv.push_back(Prefix());
  Append(argv, cmake_flags);
  Process install(argv, caches, Path(""), Path("logs/install"));
  // A build may outlast one deadline, so go on while it gets somewhere.
  for (std::string seen; install.Running(); seen = install.Peek().out) {
    ASSERT_TRUE(Eventually([&] {
      return !install.Running() || install.Peek().out != seen;
    })) << install.Peek();
  }
  ASSERT_THAT(install.Wait(), testing::AllOf(Exits(0), Prints("Installed")));
  RemoveTree(Path("checkout"));
  for (const auto& left : fs::directory_iterator(Path("cache"))) {
    EXPECT_FALSE(left.path().filename().string().starts_with("reprofarm"))
        << "the clone was left behind";
  }
}

Result PackageFarm::AsUser(const Strings& argv) {
  const std::string home = Path("home");
  Strings all = {"env",
                 "-C",
                 home,
                 "HOME=" + home,
                 "TMPDIR=" + home,
                 "PATH=" + Prefix().string() + "/bin:/usr/bin:/bin"};
  if (geteuid() == 0) {
    Append(all, Strings{"setpriv", absl::StrCat("--reuid=", kNobody),
                        absl::StrCat("--regid=", kNobody), "--clear-groups",
                        "--pdeathsig=keep"});
  }
  Append(all, argv);
  return Execute(all);
}

Names PackageFarm::HostLibraries(const std::string& program) {
  const Result loaded =
      AsUser({"env", "LD_TRACE_LOADED_OBJECTS=1", Prefix() / "bin" / program});
  EXPECT_THAT(loaded, testing::AllOf(Exits(0), Prints("libc.so.6")));
  Names outside;
  for (const absl::string_view line : Lines(loaded.out)) {
    std::string name;
    std::string file;
    if (RE2::PartialMatch(Piece(line), R"((lib\S+) => (\S+))", &name, &file) &&
        !file.starts_with(Prefix().string())) {
      outside.insert(name);
    }
  }
  return outside;
}

void PackageFarm::ExpectCampaignOnSlurm() {
  Write("home/site.toml", Read("site.toml"));
  Write("home/programs/fine.c", "int main(void) { return 0; }");
  // It fails only if it does not run as root.
  Write("home/programs/failing.c",
        "#include <unistd.h>\nint main(void) { return getuid() != 0; }");
  ASSERT_THAT(AsUser({"reprofarm", "run", "--site", "site.toml", "--platform",
                      "a100", "programs"}),
              Exits(1));
  const Result exported = AsUser({"reprofarm", "export"});
  Json cells;
  for (const absl::string_view line : Lines(exported.out)) {
    const Json cell = Json::parse(std::string(line));
    cells[cell.at("program").get<std::string>()] = cell;
  }
  EXPECT_THAT(cells["fine.c"], Has(R"({"verdict": "correct"})"));
  EXPECT_THAT(cells["failing.c"], Has(R"({"verdict": "confirmed"})"));
  EXPECT_EQ(Values(cells["failing.c"]["attempts"], "node"),
            Names({"n1", "n3"}));
}

}  // namespace reprofarm::e2e
