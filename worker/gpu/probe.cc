#include "worker/gpu/probe.h"

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/str_cat.h"

namespace reprofarm {
namespace {

constexpr std::size_t kCheckBytes = 65536;

absl::Status CheckMemory(const GpuApi& api, int index) {
  // No byte of the pattern is zero, so one that is never copied back shows. Its
  // period is prime, so a misplaced page shows too.
  std::vector<std::byte> sent(kCheckBytes);
  for (std::size_t i = 0; i < sent.size(); ++i) {
    sent[i] =
        static_cast<std::byte>(1 + (i + static_cast<std::size_t>(index)) % 251);
  }
  std::vector<std::byte> received(kCheckBytes, std::byte{0});
  absl::Status status = api.RoundTrip(index, sent, received);
  if (!status.ok()) return status;
  const auto wrong = std::ranges::mismatch(sent, received).in1;
  if (wrong == sent.end()) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("data copied to the GPU and back differs at byte ",
                   wrong - sent.begin(), " of ", kCheckBytes));
}

}  // namespace

std::string ProbeGpus(const GpuApi& api) {
  using Json = nlohmann::ordered_json;
  Json devices = Json::array();
  for (int index = 0; index < api.DeviceCount(); ++index) {
    GpuDescription description;
    absl::Status status = api.Describe(index, description);
    if (status.ok()) status = CheckMemory(api, index);
    devices.push_back({{"name", description.name},
                       {"arch", description.arch},
                       {"uuid", description.uuid},
                       {"exclusive", description.exclusive},
                       {"error", std::string(status.message())}});
  }
  const Json report = {{"driver", api.DriverVersion()}, {"devices", devices}};
  return report.dump(/*indent=*/-1, /*indent_char=*/' ', /*ensure_ascii=*/false,
                     Json::error_handler_t::replace);
}

}  // namespace reprofarm
