// Who may talk to a coordinator, and where its key may be.

#include <grpcpp/grpcpp.h>

#include "absl/strings/str_cat.h"
#include "base/time.h"
#include "proto/channel.h"
#include "proto/credentials.h"
#include "proto/farm.grpc.pb.h"
#include "proto/version.h"
#include "tests/e2e/farm.h"

namespace reprofarm::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

using Transport = std::shared_ptr<grpc::ChannelCredentials>;

// Makes the three calls of the protocol, in whatever way it is told to.
class Client {
 public:
  Client(const std::string& address, const Transport& transport,
         std::uint32_t protocol = kProtocolVersion)
      : protocol_(protocol) {
    grpc::ChannelArguments arguments;
    arguments.SetSslTargetNameOverride(kCertificateName);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    stub_ = v1::Farm::NewStub(
        grpc::CreateCustomChannel(address, transport, arguments));
  }

  grpc::Status Submit(const v1::Upload& upload) const {
    auto request = Versioned<v1::ControlRequest>();
    *request.mutable_upload() = upload;
    v1::ControlReply reply;
    return stub_->Control(Context().get(), request, &reply);
  }

  grpc::Status List(v1::ReadReply& reply) const {
    auto request = Versioned<v1::ReadRequest>();
    request.set_list(true);
    return stub_->Read(Context().get(), request, &reply);
  }

  // Reports that the first cell of the first campaign has passed.
  grpc::Status Deliver() const {
    v1::WorkerMessage message;
    *message.mutable_hello() = Versioned<v1::Hello>();
    message.mutable_hello()->set_node("visitor");
    v1::TaskResult& result = *message.add_results();
    result.set_lease(1);
    result.set_campaign(1);
    v1::Attempt& attempt = *result.add_cells()->add_attempts();
    attempt.set_lease(1);
    attempt.set_outcome(v1::PASS);
    attempt.set_ran(true);
    attempt.mutable_setting()->set_node("visitor");
    message.set_goodbye(true);

    const auto context = Context();
    const auto stream = stub_->Work(context.get());
    stream->Write(message);
    for (v1::CoordinatorMessage answer; stream->Read(&answer);) answer.Clear();
    return stream->Finish();
  }

 private:
  template <typename Request>
  Request Versioned() const {
    Request request;
    request.set_protocol(protocol_);
    request.set_release("77.7.7");
    return request;
  }

  static std::unique_ptr<grpc::ClientContext> Context() {
    auto context = std::make_unique<grpc::ClientContext>();
    context->set_deadline(std::chrono::system_clock::now() + 2min);
    return context;
  }

  std::uint32_t protocol_;
  std::unique_ptr<v1::Farm::Stub> stub_;
};

// A lasting coordinator with one campaign that waits for a worker.
class Access : public Farm {
 protected:
  void SetUp() override {
    WriteSite(absl::StrCat(kGcc, kCpu, "manual = true\n"));
    WriteProgram("fine.c", "");
    ASSERT_TRUE(Listens(serve_)) << serve_.Peek();
    ASSERT_THAT(Call({"submit", "--site", "site.toml", "programs"}), Exits(0));
    own_ = ReadCredentials(Path(".reprofarm/credentials.json")).value();
  }

  // It trusts the coordinator, so that any refusal is the coordinator's.
  Transport Presenting(const v1::Credentials& identity) const {
    return grpc::SslCredentials({.pem_root_certs = own_.certificate(),
                                 .pem_private_key = identity.key(),
                                 .pem_cert_chain = identity.certificate()});
  }

  Client Owner(std::uint32_t protocol = kProtocolVersion) const {
    return {own_.address(), Presenting(own_), protocol};
  }

  // The first campaign again, as a new one.
  v1::Upload SecondCampaign() const {
    v1::Upload upload;
    upload.set_fresh(true);
    v1::ReadRequest request;
    request.set_campaign(1);
    *upload.mutable_campaign() =
        CallRead(own_, request).value().campaigns(0).campaign();
    upload.mutable_campaign()->set_name("second");
    upload.mutable_campaign()->clear_kinds();
    request.mutable_programs()->set_campaign(1);
    *upload.add_programs() =
        CallRead(own_, request).value().programs(0).program();
    request.set_blob(upload.programs(0).files(0).hash());
    upload.add_blobs()->set_content(CallRead(own_, request).value().blob());
    return upload;
  }

  void ExpectNothingChanged() {
    v1::ReadReply reply;
    EXPECT_TRUE(Owner().List(reply).ok());
    EXPECT_THAT(reply.campaigns(), SizeIs(1));
    EXPECT_THAT(Cells(), ElementsAre(Has(R"({"attempts": []})")));
  }

  void ExpectRefused(const Transport& transport) {
    const Client client(own_.address(), transport);
    v1::ReadReply reply;
    EXPECT_EQ(client.Submit(SecondCampaign()).error_code(), grpc::UNAVAILABLE);
    EXPECT_EQ(client.List(reply).error_code(), grpc::UNAVAILABLE);
    EXPECT_THAT(reply.campaigns(), IsEmpty());
    EXPECT_EQ(client.Deliver().error_code(), grpc::UNAVAILABLE);
    ExpectNothingChanged();
  }

 private:
  Process StartServing() {
    Write("serve.toml", kCoordinator);
    return Start({"serve", "--site", "serve.toml"});
  }

  Process serve_ = StartServing();
  v1::Credentials own_;
};

TEST_F(Access, OwnerCanDeliverSubmitAndRead) {
  const grpc::Status delivered = Owner().Deliver();
  EXPECT_TRUE(delivered.ok()) << delivered.error_message();
  EXPECT_EQ(Values(Cells().at(0).at("attempts"), "node"), Names{"visitor"});
  const grpc::Status submitted = Owner().Submit(SecondCampaign());
  EXPECT_TRUE(submitted.ok()) << submitted.error_message();
  v1::ReadReply reply;
  EXPECT_TRUE(Owner().List(reply).ok());
  EXPECT_THAT(reply.campaigns(), SizeIs(2));
}

TEST_F(Access, ClientWithoutTlsCanNeitherSubmitReadNorDeliver) {
  ExpectRefused(grpc::InsecureChannelCredentials());
}

TEST_F(Access, ClientWithoutACertificateCanNeitherSubmitReadNorDeliver) {
  ExpectRefused(Presenting({}));
}

TEST_F(Access, ClientOfAnotherFarmCanNeitherSubmitReadNorDeliver) {
  ExpectRefused(Presenting(MakeCredentials().value()));
}

TEST_F(Access, OtherProtocolIsRefusedNamingBothVersions) {
  const Client client = Owner(777);
  v1::ReadReply reply;
  for (const grpc::Status& status : {client.Submit(SecondCampaign()),
                                     client.List(reply), client.Deliver()}) {
    EXPECT_THAT(status.error_message(),
                AllOf(HasSubstr("77.7.7 (protocol 777)"),
                      HasSubstr(absl::StrCat(kRelease, " (protocol ",
                                             kProtocolVersion, ")"))));
  }
  ExpectNothingChanged();
}

TEST_F(Access, FileNameThatLeavesItsFolderIsRefused) {
  for (const std::string& name :
       Strings{"../fine.c", "deep/../../fine.c", Path("outside.c")}) {
    v1::Upload upload = SecondCampaign();
    upload.mutable_programs(0)->mutable_files(0)->set_path(name);
    EXPECT_THAT(Owner().Submit(upload).error_message(),
                AllOf(HasSubstr(name), HasSubstr("leaves its folder")));
  }
  ExpectNothingChanged();
}

using Secrets = Farm;

TEST_F(Secrets, OnlyTheOwnerCanReadTheStateWhateverTheUmask) {
  WriteGatedProgram("gated.c");
  Process run =
      Spawn({"sh", "-c", R"(umask 0; exec "$@")", "sh", REPROFARM_BINARY, "run",
             "--site", "site.toml", "programs"});
  ASSERT_TRUE(ReachesGate(run)) << run.Peek();
  EXPECT_EQ(fs::status(Path(".reprofarm")).permissions(), fs::perms::owner_all);
  Names files;
  for (const auto& entry : fs::directory_iterator(Path(".reprofarm"))) {
    if (!entry.is_regular_file()) continue;
    files.insert(entry.path().filename());
    EXPECT_EQ(entry.status().permissions(),
              fs::perms::owner_read | fs::perms::owner_write)
        << entry;
  }
  EXPECT_THAT(files,
              testing::IsSupersetOf({"credentials.json", "store.sqlite"}));
}

TEST_F(Secrets, KeyIsInNoArgumentLogOrEnvironment) {
  // The program, its warden, the pilot and the coordinator.
  WriteProgram("look.c", R"c(
      char command[1024];
      sprintf(command,
              "p=%d; for level in 1 2 3 4; do"
              "  cat /proc/$p/cmdline /proc/$p/environ;"
              "  p=$(sed -n 's/^PPid:\\s*//p' /proc/$p/status);"
              "done >%s", getpid(), in_notes("seen"));
      return system(command) != 0;)c");
  const Result run = RunAll();
  ASSERT_THAT(run, Exits(0));
  std::string seen = absl::StrCat(Read("notes/seen"), run.out, run.err);
  for (const auto& log : fs::directory_iterator(Path(".reprofarm/pilots"))) {
    absl::StrAppend(&seen, Read(log.path()));
  }
  ASSERT_THAT(seen, AllOf(HasSubstr("REPROFARM_NODE="), HasSubstr("--pilot"),
                          HasSubstr("serving platform cpu")));
  const std::string key =
      ReadCredentials(Path(".reprofarm/credentials.json")).value().key();
  for (const absl::string_view line : Lines(key)) {
    EXPECT_THAT(seen, Not(HasSubstr(std::string(line))));
  }
}

}  // namespace
}  // namespace reprofarm::e2e
