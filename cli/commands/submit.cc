#include <thread>

#include "base/hash.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cli/coordination.h"
#include "cli/dry_run.h"
#include "cli/inputs.h"
#include "cli/stored_results.h"

namespace reprofarm {
namespace {

constexpr std::size_t kUploadPartBytes = 4 << 20;
constexpr Duration kLongestWaitBetweenPolls = 5s;

struct SubmitOptions {
  CampaignOptions campaign;
  bool wait = false;
};

// Sends the programs in several parts. The last part also carries the campaign.
absl::StatusOr<v1::ControlReply> Upload(const CampaignInput& input,
                                        const State& state) {
  v1::ControlRequest request;
  v1::Upload& upload = *request.mutable_upload();
  upload.set_id(RandomNumber());
  std::set<std::string> sent;
  std::size_t bytes = 0;
  const auto add = [&](PackedProgram packed) {
    bytes += packed.program.ByteSizeLong();
    *upload.add_programs() = std::move(packed.program);
    for (const auto& [hash, content] : packed.contents) {
      if (!sent.insert(hash).second) continue;
      upload.add_blobs()->set_content(content);
      bytes += content.size();
    }
    if (bytes < kUploadPartBytes) return absl::OkStatus();
    RETURN_IF_ERROR(state.Control(request).status());
    upload.clear_programs();
    upload.clear_blobs();
    upload.clear_passed_over();
    upload.set_part(upload.part() + 1);
    bytes = 0;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(input.programs({add, [&](const v1::PassedOver& passed) {
                                    *upload.add_passed_over() = passed;
                                  }}));
  *upload.mutable_campaign() = input.campaign;
  upload.set_banners(input.banners);
  upload.set_fresh(input.fresh);
  upload.set_resume(input.resume);
  return state.Control(request);
}

// Waits until the campaign has ended or its coordinator has, and prints it.
absl::StatusOr<Exit> WaitFor(std::uint64_t id, const CommonOptions& options,
                             const Known& known) {
  for (Duration nap = 50ms;;
       nap = std::min(2 * nap, kLongestWaitBetweenPolls)) {
    const absl::StatusOr<v1::ControlReply> farm =
        AskStatus(State(options.state));
    if (NoCoordinator(farm.status())) break;
    RETURN_IF_ERROR(farm.status());
    if (std::ranges::count(farm->status().campaigns(), id,
                           &v1::CampaignStatus::id) == 0)
      break;
    std::this_thread::sleep_for(nap);
  }
  ASSIGN_OR_RETURN(const auto reader,
                   CampaignReader::Open(ReaderFor(options), id));
  return PrintFindings(*reader, options, known);
}

absl::StatusOr<Exit> ExecuteSubmit(const SubmitOptions& options) {
  const CampaignOptions& campaign = options.campaign;
  const State state(campaign.common.state);
  const absl::StatusOr<v1::ControlReply> farm = AskStatus(state);
  if (!farm.ok() && !campaign.dry_run) return farm.status();
  const std::string default_site = farm.ok() ? farm->status().site_file() : "";
  ASSIGN_OR_RETURN(const Inputs inputs, GatherInputs(campaign, default_site));
  if (campaign.dry_run) return PrintDryRun(inputs, campaign.common);
  Console console;
  for (const std::string& remark : inputs.remarks) console.Say(remark);
  ASSIGN_OR_RETURN(const v1::ControlReply reply,
                   Upload(inputs.campaign, state));
  Announce(reply.campaign(), reply.admission(), inputs.campaign.resume, state,
           console);
  if (options.wait)
    return WaitFor(reply.admission().campaign(), campaign.common, inputs.known);
  // A campaign's name has no character that JSON must escape.
  const std::string& name = reply.campaign().name();
  Print(campaign.common.json ? absl::StrCat(R"({"campaign": ")", name, "\"}\n")
                             : name + "\n");
  return Exit::kClean;
}

}  // namespace

void AddSubmitCommand(CommandLine& line) {
  auto [flags, options] = line.Add<SubmitOptions>(
      "submit",
      "Hand a campaign to the lasting coordinator, and print its name",
      ExecuteSubmit);
  flags.Switch("--wait", options.wait,
               "Wait for its end, and then print and exit as `run` does");
  AddCampaignFlags(flags, options.campaign);
  flags.Example("submit --wait --name nightly tests",
                "0 once the campaign is submitted; with --wait, if there is no "
                "new finding\n1 with --wait, if there is a new finding\n3 with "
                "--wait, if some cells are incomplete");
}

}  // namespace reprofarm
