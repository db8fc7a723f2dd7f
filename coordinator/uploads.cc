#include "coordinator/uploads.h"

#include "base/hash.h"
#include "base/status.h"
#include "core/campaign_names.h"
#include "core/site/role.h"

namespace reprofarm {
namespace {

constexpr std::size_t kMostUploadBytes = std::size_t{1} << 30;
// A client that is silent for this long is taken to have gone.
constexpr Duration kUploadPatience = 10min;

// Hands out what was uploaded, after checking what the workers will rely on.
absl::Status Replay(const Submission& submission, const ProgramSink& sink) {
  const v1::Upload& upload = submission.upload;
  std::map<std::string, const std::string*> contents;
  for (const v1::Blob& blob : upload.blobs())
    contents[Hash(blob.content())] = &blob.content();
  for (const v1::PassedOver& passed : upload.passed_over())
    sink.passed_over(passed);
  for (const std::string& bytes : submission.programs) {
    PackedProgram packed;
    if (!packed.program.ParseFromString(bytes))
      return absl::DataLossError("an uploaded program cannot be read back");
    const v1::Program& program = packed.program;
    for (const v1::SourceFile& file : program.files()) {
      if (!StaysInside(file.path()))
        return BadInput("the file name ", file.path(), " leaves its folder");
      if (!contents.contains(file.hash()))
        return BadInput("the upload lacks the file ", file.path());
      packed.contents[file.hash()] = *contents.at(file.hash());
    }
    if (program.files().empty() || program.sources().empty())
      return BadInput(program.id(), " has no source");
    RETURN_IF_ERROR(sink.program(std::move(packed)));
  }
  return absl::OkStatus();
}

absl::Status CheckReferences(const v1::Campaign& campaign) {
  const bool sound =
      std::ranges::all_of(campaign.variants(),
                          [&](const v1::Variant& variant) {
                            return std::cmp_less(variant.toolchain(),
                                                 campaign.toolchains_size());
                          }) &&
      std::ranges::all_of(campaign.toolchains(),
                          [&](const v1::Toolchain& toolchain) {
                            return std::ranges::count(campaign.platforms(),
                                                      toolchain.platform(),
                                                      &v1::Platform::name) == 1;
                          });
  if (!sound)
    return BadInput(
        "the campaign refers to a toolchain or platform that it lacks");
  for (const v1::Platform& platform : campaign.platforms()) {
    RETURN_IF_ERROR(CheckName(platform.name()));
    RETURN_IF_ERROR(CheckName(BuildersOf(platform).name()));
  }
  for (const ToolchainRole role : kAuxiliaryRoles) {
    if (HasRole(campaign, role))
      RETURN_IF_ERROR(CheckReferences(MatrixOf(campaign, role)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<Submission>> Uploads::Add(const v1::Upload& part) {
  std::erase_if(pending_, [](const auto& entry) {
    return Now() - entry.second.touched > kUploadPatience;
  });
  Pending& pending = pending_[part.id()];
  pending.touched = Now();
  pending.bytes += part.ByteSizeLong();
  if (pending.bytes > kMostUploadBytes || part.part() != pending.parts++) {
    const bool too_large = pending.bytes > kMostUploadBytes;
    pending_.erase(part.id());
    return too_large
               ? BadInput("a submission may hold ", kMostUploadBytes >> 20,
                          " MiB of programs; split it")
               : absl::AbortedError(
                     "the coordinator restarted meanwhile; submit again");
  }
  auto& [upload, programs] = pending.submission;
  for (const v1::Program& program : part.programs())
    programs.push_back(program.SerializeAsString());
  upload.mutable_blobs()->MergeFrom(part.blobs());
  upload.mutable_passed_over()->MergeFrom(part.passed_over());
  if (!part.has_campaign()) return std::nullopt;
  *upload.mutable_campaign() = part.campaign();
  upload.set_banners(part.banners());
  upload.set_fresh(part.fresh());
  upload.set_resume(part.resume());
  return std::move(pending_.extract(part.id()).mapped().submission);
}

absl::StatusOr<CampaignInput> InputOf(const Submission& submission) {
  const v1::Upload& upload = submission.upload;
  RETURN_IF_ERROR(CheckReferences(upload.campaign()));
  return CampaignInput{
      .campaign = upload.campaign(),
      .programs =
          [&](const ProgramSink& sink) { return Replay(submission, sink); },
      .banners = upload.banners(),
      .fresh = upload.fresh(),
      .resume = upload.resume(),
      .submitted = true};
}

}  // namespace reprofarm
