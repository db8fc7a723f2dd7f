#include "tests/e2e/prometheus.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace reprofarm::e2e {
namespace {

std::string Key(const Json& object, const Strings& members) {
  Strings values;
  for (const std::string& member : members) values.push_back(object.at(member));
  return absl::StrJoin(values, " ");
}

std::string TargetList(const std::string& address) {
  return address.empty() ? "[]" : Json::array({address}).dump();
}

}  // namespace

std::string ReadSource(const std::string& name) {
  return ReadFile(fs::path(SOURCE_DIR) / name).value();
}

Names FindAll(absl::string_view text, const std::string& pattern) {
  const RE2 compiled(pattern);
  re2::StringPiece rest(text.data(), text.size());
  Names found;
  for (std::string match; RE2::FindAndConsume(&rest, compiled, &match);) {
    found.insert(match);
  }
  return found;
}

std::string AddressOf(Process& server) {
  std::string address;
  EXPECT_TRUE(Eventually([&] {
    return !server.Running() ||
           RE2::PartialMatch(server.Peek().err,
                             R"(Listening on.* address=(127\.0\.0\.1:\d+)\s)",
                             &address);
  }));
  EXPECT_NE(address, "") << server.Peek();
  return address;
}

Process WatchedFarm::StartPrometheus(const std::string& coordinator,
                                     const std::string& pushgateway) {
  const std::string original = ReadSource("deploy/prometheus.yml");
  const std::map<std::string, std::string> targets = {
      {R"(["127.0.0.1:9464"])", TargetList(coordinator)},
      {R"(["127.0.0.1:9091"])", TargetList(pushgateway)}};
  // A target that was not replaced would be a server that is not this test's.
  for (const std::string& list : FindAll(original, "targets: (.*)")) {
    if (!targets.contains(list)) {
      ADD_FAILURE() << "unknown targets: " << list;
      return Spawn({"false"});
    }
  }
  Write("deploy/prometheus.yml",
        absl::StrReplaceAll(absl::StrReplaceAll(original, targets),
                            {{"_interval: 15s", "_interval: 500ms"}}));
  Write("dashboards/alerts.yml", ReadSource("dashboards/alerts.yml"));
  return Spawn({"prometheus", kAnyPort, "--config.file=deploy/prometheus.yml",
                "--storage.tsdb.path=tsdb"});
}

bool WatchedFarm::Connect(Process& prometheus) {
  address_ = AddressOf(prometheus);
  return prometheus.Says("Server is ready to receive web requests");
}

std::string WatchedFarm::Get(const std::string& url) {
  const Result page = Execute({"curl", "--silent", "--fail", url});
  EXPECT_THAT(page, Exits(0)) << url;
  return page.out;
}

Json WatchedFarm::Api(const std::string& path, const Strings& fields) {
  Strings argv = {"curl", "--silent", "--get",
                  absl::StrCat("http://", address_, "/api/v1/", path)};
  for (const std::string& field : fields) {
    Append(argv, Strings{"--data-urlencode", field});
  }
  const Json answer = Json::parse(Execute(argv).out);
  EXPECT_EQ(answer.at("status"), "success") << answer;
  return answer.at("data");
}

Json WatchedFarm::Query(const std::string& expression) {
  return Api("query", {"query=" + expression}).at("result");
}

bool WatchedFarm::Shows(const std::string& expression) {
  return Eventually([&] { return !Query(expression).empty(); });
}

Totals WatchedFarm::Sum(const std::string& selector, const Strings& labels) {
  Totals totals;
  for (const Json& series : Query(selector + " != 0")) {
    totals[Key(series.at("metric"), labels)] +=
        std::stod(series.at("value").at(1).get<std::string>());
  }
  return totals;
}

void WatchedFarm::ExpectTotalsOfTheExport(const std::string& matchers) {
  const Strings attempt_labels = {"campaign", "platform", "toolchain", "mode",
                                  "outcome"};
  const Strings cell_labels = {"campaign", "platform", "toolchain", "verdict"};
  const Strings finding_labels = {"campaign", "family", "outcome"};
  Totals attempts;
  Totals cells;
  Totals findings;
  Names ids;
  for (Json& cell : Cells()) {
    ++cells[Key(cell, cell_labels)];
    if (!cell.at("finding").is_null() &&
        ids.insert(cell.at("finding").get<std::string>()).second) {
      ++findings[Key(cell, finding_labels)];
    }
    for (const Json& attempt : cell.at("attempts")) {
      cell.at("outcome") = attempt.at("outcome");
      ++attempts[Key(cell, attempt_labels)];
    }
  }
  EXPECT_THAT(findings, testing::Not(testing::IsEmpty()));
  const std::string source = absl::StrCat("{", matchers, "}");
  EXPECT_EQ(Sum("reprofarm_attempts_total" + source, attempt_labels), attempts);
  EXPECT_EQ(Sum("reprofarm_cells" + source, cell_labels), cells);
  EXPECT_EQ(Sum("reprofarm_findings" + source, finding_labels), findings);
}

}  // namespace reprofarm::e2e
