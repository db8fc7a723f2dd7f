// tests/stores holds, for each schema version, a store that a release wrote and
// the export that it gave. Both stay as they are for ever.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "coordinator/store.h"
#include "report/json.h"

namespace reprofarm {
namespace {

// Later releases may add keys, and must keep the others' values.
void ExpectSameValues(absl::string_view old_line, absl::string_view new_line) {
  const auto now = nlohmann::json::parse(std::string(new_line)).flatten();
  const auto then = nlohmann::json::parse(std::string(old_line)).flatten();
  for (const auto& [key, value] : then.items()) {
    ASSERT_TRUE(now.contains(key)) << key;
    EXPECT_EQ(now.at(key), value) << key;
  }
}

TEST(KeptStores, OneOfEveryVersionOpensWhole) {
  for (int version = 1; version <= SchemaVersion(); ++version) {
    const std::string kept = absl::StrCat(STORES_FOLDER, "/v", version);
    SCOPED_TRACE(kept);
    const TempFolder folder =
        TempFolder::Make(testing::TempDir(), "kept-").value();
    const fs::path copy = folder.path() / "store.sqlite";
    ASSERT_TRUE(WriteFile(copy, ReadFile(kept + ".sqlite").value()).ok());
    const auto store = Store::Open(copy).value();
    const auto reader = CampaignReader::Open(
                            [&](const v1::ReadRequest& request) {
                              return store->Answer(request);
                            },
                            "kept")
                            .value();

    std::ostringstream out;
    ASSERT_TRUE(ExportJsonl(*reader, out).ok());
    const std::string exported = out.str();
    const std::string expected = ReadFile(kept + ".jsonl").value();
    ASSERT_EQ(Lines(exported).size(), Lines(expected).size());
    for (std::size_t i = 0; i < Lines(expected).size(); ++i) {
      ExpectSameValues(Lines(expected)[i], Lines(exported)[i]);
    }
    const v1::Program program =
        reader->Program("wrong.c").value().record.program();
    EXPECT_THAT(reader->File(program.files(0).hash()).value(),
                testing::HasSubstr("sum=4"));
  }
}

}  // namespace
}  // namespace reprofarm
