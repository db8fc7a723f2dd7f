// Campaigns on Slurm as a real Prometheus sees them, and the dashboards'
// queries.

#include <algorithm>
#include <cmath>
#include <ctime>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "tests/e2e/prometheus.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::IsEmpty;
using testing::IsSubsetOf;
using testing::IsSupersetOf;
using testing::Not;

// The rest of kPlainGpu's platform, and one with no GPU.
constexpr char kPlatforms[] = R"(setup = "export LD_LIBRARY_PATH=$0/cuda"
slurm = { constraint = "a100", cpus = 1, poll = "1s" }
[[platform]]
name = "cpu"
gpu = "none"
toolchains = ["gcc"]
slurm = { constraint = "mi300a", cpus = 1, poll = "1s" }
)";

// What is chosen in a dashboard's variables.
struct Choice {
  std::string campaign;
  std::string platform;
};

bool HasANumber(const Json& series) {
  const Json points = series.contains("values")
                          ? series.at("values")
                          : Json::array({series.at("value")});
  return std::ranges::any_of(points, [](const Json& point) {
    return std::isfinite(std::stod(point.at(1).get<std::string>()));
  });
}

class Monitoring : public WatchedFarm {
 protected:
  // `keys` replace the line that turns metrics off.
  void Prepare(const std::string& keys) {
    WriteSite(absl::StrCat(kGcc, kPlainGpu,
                           absl::Substitute(kPlatforms, FAKE_GPU_DIR)));
    EditSite("metrics = \"off\"", keys + "\nmetrics_every = \"1s\"");
    // Long enough for the coordinator to see a busy GPU.
    WriteProgram("fine.c", "usleep(300000);");
    WriteProgram("wrong.c", "return 1;");
    WriteProgram("rejected.c", "not C");
    WriteProgram("once.c", R"(return count("once") == 1;)");
  }

  // Asks as Grafana would, over the time since the test began.
  Json Ask(const Json& target, const Choice& choice) {
    const std::string query = absl::StrReplaceAll(
        target.at("expr").get<std::string>(), {{"$campaign", choice.campaign},
                                               {"$platform", choice.platform},
                                               {"$__range", "1h"},
                                               {"$__rate_interval", "1m"}});
    if (target.at("instant") == true) return Query(query);
    return Api("query_range",
               {"query=" + query, absl::StrCat("start=", began_),
                absl::StrCat("end=", std::time(nullptr) + 1), "step=0.5"})
        .at("result");
  }

  void ExpectData(const Json& target) {
    SCOPED_TRACE(target.at("expr").get<std::string>());
    const Names in_legend =
        FindAll(target.value("legendFormat", ""), R"(\{\{(\w+)\}\})");
    for (const Choice& choice : {Choice{".*", ".*"}, {"nightly", "a100"}}) {
      const Json result = Ask(target, choice);
      EXPECT_TRUE(std::ranges::any_of(result, HasANumber))
          << "for " << choice.platform << ": " << result;
      for (const Json& series : result) {
        for (const std::string& label : in_legend) {
          EXPECT_TRUE(series.at("metric").contains(label)) << label;
        }
      }
    }
  }

  Names Options(const Json& variable) {
    std::string metric;
    std::string label;
    EXPECT_TRUE(RE2::FullMatch(variable.at("query").get<std::string>(),
                               R"(label_values\((\w+), (\w+)\))", &metric,
                               &label));
    return Api("label/" + label + "/values", {"match[]=" + metric});
  }

  void ExpectDataInDashboard(const fs::path& file) {
    SCOPED_TRACE(file);
    const Json dashboard = Json::parse(ReadFile(file).value());
    std::map<std::string, Names> options;
    for (const Json& variable : dashboard.at("templating").at("list")) {
      options[variable.at("name")] =
          variable.at("type") == "query" ? Options(variable) : Names{};
    }
    EXPECT_EQ(options,
              (std::map<std::string, Names>{{"campaign", {"nightly"}},
                                            {"datasource", {}},
                                            {"platform", {"a100", "cpu"}}}));
    for (const Json& panel : dashboard.at("panels")) {
      if (panel.at("type") == "row") {
        EXPECT_THAT(panel.at("panels"), IsEmpty()) << "these go unchecked";
        continue;
      }
      EXPECT_EQ(panel.at("datasource").at("uid"), "${datasource}");
      EXPECT_THAT(panel.at("targets"), Not(IsEmpty()));
      for (const Json& target : panel.at("targets")) ExpectData(target);
    }
  }

  void ExpectDataInEveryDashboard() {
    Names checked;
    for (const fs::path& file :
         fs::directory_iterator(fs::path(SOURCE_DIR) / "dashboards")) {
      if (file.extension() != ".json") continue;
      ExpectDataInDashboard(file);
      checked.insert(file.stem());
    }
    EXPECT_THAT(checked, IsSupersetOf({"cluster", "findings", "throughput"}));
  }

  void ExpectSoundAndDocumented(const std::string& page) {
    Write("page.prom", page);
    EXPECT_THAT(Execute({"sh", "-c", "promtool check metrics <page.prom"}),
                Exits(0));
    const Names served = FindAll(page, R"(# TYPE (reprofarm_\w+))");
    EXPECT_EQ(FindAll(ReadSource("docs/metrics.md"), R"(`(reprofarm_\w+)`)"),
              served);
    EXPECT_THAT(
        FindAll(ReadSource("dashboards/alerts.yml"), R"([ (](reprofarm_\w+))"),
        AllOf(Not(IsEmpty()), IsSubsetOf(served)));
  }

 private:
  std::time_t began_ = std::time(nullptr);
};

TEST_F(Monitoring, ScrapedCampaignFillsEveryPanelAndMatchesTheExport) {
  Prepare("metrics = \"127.0.0.1:0\"");
  Process serve = Start({"serve", "--site", "site.toml"});
  ASSERT_TRUE(serve.Says("serving")) << serve.Peek();
  std::string address;
  ASSERT_TRUE(RE2::PartialMatch(
      serve.Peek().err, R"(metrics at http://(127\.0\.0\.1:\d+))", &address));
  Process prometheus = StartPrometheus(address, "");
  ASSERT_TRUE(Connect(prometheus)) << prometheus.Peek();

  // A rate needs a sample from before the work, so the pilots are kept waiting.
  ASSERT_THAT(Execute({"sbatch", "--job-name=blocker", "--nodes=4",
                       "--exclusive", "--wrap=sleep infinity"}),
              Exits(0));
  ASSERT_THAT(Call({"submit", "--name", "nightly", "programs"}), Exits(0));
  ASSERT_TRUE(Shows("campaign:reprofarm_queued_cells:sum == 8"));
  ASSERT_TRUE(Shows("campaign:reprofarm_without_progress:seconds < 600"));
  ASSERT_THAT(Execute({"scancel", "--name=blocker"}), Exits(0));
  // The first scrape to show the end may have caught a refresh half done.
  ASSERT_TRUE(Shows("reprofarm_campaign_running offset 1s == 0"))
      << serve.Peek();

  ExpectTotalsOfTheExport("job='reprofarm'");
  ExpectDataInEveryDashboard();
  ExpectSoundAndDocumented(Get(address + "/metrics"));
  EXPECT_THAT(Api("rules").at("groups").at(0).at("rules"),
              Each(Has(R"({"health": "ok"})")));
  EXPECT_THAT(Query("ALERTS{alertstate='firing'}"), IsEmpty());
}

TEST_F(Monitoring, PushgatewayAndTextfileKeepTheFinalFiguresOfARun) {
  ASSERT_TRUE(MakeFolders(Path("textfiles")).ok());
  Process gateway =
      Spawn({"prometheus-pushgateway", kAnyPort, "--persistence.file="});
  Process exporter = Spawn(
      {"prometheus-node-exporter", kAnyPort, "--collector.disable-defaults",
       "--collector.textfile", "--collector.textfile.directory=textfiles"});
  const std::string gateway_address = AddressOf(gateway);
  const std::string exporter_address = AddressOf(exporter);
  ASSERT_FALSE(HasFailure());
  Prepare(absl::Substitute(R"(metrics = "off"
metrics_push = "http://$0"
metrics_file = "$1")",
                           gateway_address,
                           Path("textfiles/reprofarm.prom").string()));
  // Then only the write at the end can bring the final figures.
  EditSite("metrics_every = \"1s\"", "metrics_every = \"1h\"");
  Process prometheus = StartPrometheus(exporter_address, gateway_address);
  ASSERT_THAT(RunAll(), AllOf(Exits(1), Not(Reports("warning"))));
  ASSERT_TRUE(Connect(prometheus)) << prometheus.Peek();
  ASSERT_TRUE(Shows("count(reprofarm_campaign_running == 0) == 2"));

  ExpectTotalsOfTheExport("instance='" + exporter_address + "'");
  ExpectTotalsOfTheExport("job='reprofarm', instance!='" + exporter_address +
                          "'");
  EXPECT_THAT(
      Query("{__name__=~'reprofarm_(pilots|workers|backlog_cells)'} > 0"),
      IsEmpty())
      << "these would be shown for ever";
}

}  // namespace
}  // namespace reprofarm::e2e
