// The campaigns, pools and workers that the scheduler joins.
#pragma once

#include <map>
#include <set>
#include <string>

#include "coordinator/scheduler/campaign_work.h"
#include "coordinator/scheduler/fleet.h"
#include "coordinator/scheduler/node_watch.h"

namespace reprofarm {

struct ConnectedWorker {
  WorkerRef ref;
  // Its pilot's token; empty if the user started it.
  std::string pilot;
  Leases leases;
  // When it last sent a message, and when it last had something to do.
  Instant heard;
  Instant busy_at;
  // When its last check of its node ended.
  Instant checked_at;
  std::set<CampaignId> campaigns_sent;
  // One of its canaries has passed, which counts as a good check of its node.
  bool proven = false;
  // What it ran when it last said so.
  google::protobuf::RepeatedPtrField<v1::RunningTask> running;
};

struct FarmState {
  std::map<CampaignId, CampaignWork> campaigns;
  // By pool.
  std::map<std::string, Fleet> fleets;
  std::map<WorkerId, ConnectedWorker> workers;
  NodeWatch nodes;
};

}  // namespace reprofarm
