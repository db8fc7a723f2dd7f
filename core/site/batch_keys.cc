#include "core/site/batch_keys.h"

#include "base/status.h"

namespace reprofarm {
namespace {

void ReadPilotKeys(TomlReader& reader, const std::string& api,
                   v1::Batch& batch) {
  using v1::Batch;
  batch.set_gpus(api == "none" ? 0 : 1);
  batch.set_cpus(4);
  batch.set_time_ms(Duration(1h).count());
  batch.set_max_pilots(4);
  batch.set_poll_ms(Duration(60s).count());
  reader.Get("constraint", *batch.mutable_constraint());
  if (Strings prefix; reader.GetWords("prefix", prefix))
    batch.mutable_prefix()->Assign(prefix.begin(), prefix.end());
  if (Strings nodes; reader.Get("nodes", nodes))
    batch.set_nodes(absl::StrJoin(nodes, ","));
  GetNumber(reader, "gpus", batch, &Batch::set_gpus, 0);
  GetNumber(reader, "cpus", batch, &Batch::set_cpus, 0);
  GetNumber(reader, "max_pilots", batch, &Batch::set_max_pilots, 1);
  GetNumber(reader, "nodes_per_pilot", batch, &Batch::set_nodes_per_pilot, 1);
  GetDuration(reader, "time", batch, &Batch::set_time_ms);
  GetDuration(reader, "poll", batch, &Batch::set_poll_ms);
}

// The farm uses the options that `ours` matches to find, place and end its
// pilots, so a site file may not set them.
void ReadSubmitArguments(TomlReader& reader, const char* key, const RE2& ours,
                         v1::Batch& batch) {
  Strings args;
  reader.GetWords(key, args);
  for (const std::string& arg : args) {
    if (RE2::FullMatch(arg, ours)) {
      reader.Check(
          key,
          BadInput(key, " cannot hold ", arg,
                   ", which reprofarm sets or depends on; to choose "
                   "nodes, use the keys \"nodes\" and \"nodes_per_pilot\""));
    }
    batch.add_submit_args(arg);
  }
}

void ReadSlurmKeys(TomlReader& reader, v1::Batch& slurm) {
  static const RE2 kOurs(
      R"((?:--(?:job-name|nodes|nodelist|array|wrap|wait|output|clusters)(?:=|$)|--exclude$|-[JNwaWoMx]).*)");
  reader.Get("partition", *slurm.mutable_partition());
  reader.Get("account", *slurm.mutable_account());
  reader.Get("qos", *slurm.mutable_qos());
  reader.Get("cluster", *slurm.mutable_cluster());
  ReadSubmitArguments(reader, "sbatch_args", kOurs, slurm);
}

void ReadFluxKeys(TomlReader& reader, v1::Batch& flux) {
  static const RE2 kOurs(
      R"((?:--(?:job-name|nodes|ntasks|output|cc|bcc|wait|wait-event|watch|dry-run)(?:=|$)|-[Nn]).*)");
  reader.Get("queue", *flux.mutable_partition());
  reader.Get("bank", *flux.mutable_account());
  ReadSubmitArguments(reader, "submit_args", kOurs, flux);
}

}  // namespace

void ReadBatchSystem(TomlReader& reader, v1::Platform& platform) {
  for (const std::string name : {"slurm", "flux"}) {
    const toml::table* table = reader.Table(name.c_str());
    if (table == nullptr) continue;
    const std::string title = "[platform." + name + "]";
    if (platform.has_slurm())
      reader.Check("flux", BadInput("a platform has [platform.slurm] or "
                                    "[platform.flux], but not both"));
    TomlReader keys(*table, title, reader.status());
    v1::Batch& batch =
        name == "slurm" ? *platform.mutable_slurm() : *platform.mutable_flux();
    if ((*table)["nodes"].is_integer()) {
      keys.Check("nodes", BadInput("\"nodes\" takes the names of nodes; for "
                                   "their number, use \"nodes_per_pilot\""));
    }
    ReadPilotKeys(keys, platform.api(), batch);
    (name == "slurm" ? ReadSlurmKeys : ReadFluxKeys)(keys, batch);
    if (platform.manual())
      reader.Check("manual", BadInput("a manual platform has no ", title));
  }
}

}  // namespace reprofarm
