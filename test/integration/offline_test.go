package integration

import (
	"testing"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

// One outage serves four addons, because it takes five leases for the hub to notice one.
func TestAnOutageFailsAClusterOnTrialAndCostsOneThatWaitsNothing(t *testing.T) {
	t.Parallel()
	eachDelivery(t, sufferAnOutage)
}

func sufferAnOutage(t *testing.T, suffix string, members []*sandbox.Member) {
	t.Parallel()
	away := addCluster(t, "away"+suffix)
	if members[0].ByWorks {
		must(t, away.UseWorks(t.Context()))
	}
	soaking := newStory(t, "offline-soaking"+suffix, []*sandbox.Member{away, members[0]})
	waiting := newStory(t, "offline-waiting"+suffix, []*sandbox.Member{members[0], away, members[1]})
	canary := newStory(t, "offline-canary"+suffix, []*sandbox.Member{away, members[0]})
	soaking.install(on("all"))
	waiting.install(on("all", oneByOne))
	idle := newStory(t, "offline-idle"+suffix, []*sandbox.Member{away})
	idle.install(on("all"))
	canary.install(on("all", canaryFirst("")))
	soaking.addon(on("all", "rolloutStrategy: {type: Progressive, progressive: {maxConcurrency: 1, minSuccessTime: 1h}}"))
	soaking.template("v2")
	soaking.shows(away.Name + " Soaking it soaks until")

	away.CutOff()
	// The soak is now shorter than the time that it takes to notice the outage, and still must not pass.
	soaking.addon(on("all", "rolloutStrategy: {type: Progressive, progressive: {maxConcurrency: 1, minSuccessTime: 10s}}"))
	soaking.stops("cluster " + away.Name + " failed (it went offline after it was admitted)")
	soaking.runs("v2", "v1")

	waiting.shows(away.Name + " Offline")
	waiting.template("v2")
	waiting.completes()
	waiting.runs("v2", "v1", "v2")

	canary.template("v2")
	canary.shows(`mandatory group "canary" has no cluster that is online`)
	canary.runs("v1", "v1")

	idle.reports(0, "Available", "Unknown/ManagedClusterLeaseUpdateStopped")
	idle.converges("Unknown/Unknown/Unknown")
	away.Reconnect()
	idle.reports(0, "Available", "True/ProbeAvailable")
	idle.converges("True/True/True")
	waiting.comesToRun("v2", "v2", "v2")
	canary.comesToRun("v2", "v2")
	soaking.comesToRun("v2", "v2")
	same(t, "the generation of a Deployment that was upgraded once", 2, waiting.deployment(1).Generation)
}
