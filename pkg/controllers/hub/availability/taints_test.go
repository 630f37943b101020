package availability

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
)

func TestTaintsFollowAvailabilityAndKeepTheirTimes(t *testing.T) {
	const unreachable, unavailable = clusterv1.ManagedClusterTaintUnreachable, clusterv1.ManagedClusterTaintUnavailable
	then, now := time.Unix(1000, 0), time.Unix(2000, 0)
	taint := func(key string, added time.Time) clusterv1.Taint {
		return clusterv1.Taint{Key: key, Effect: clusterv1.TaintEffectNoSelect, TimeAdded: metav1.NewTime(added)}
	}
	type list = []clusterv1.Taint
	for name, test := range map[string]struct {
		available  metav1.ConditionStatus
		have, want list
	}{
		"never heard from":           {"", nil, list{taint(unreachable, now)}},
		"still silent":               {metav1.ConditionUnknown, list{taint(unreachable, then)}, list{taint(unreachable, then)}},
		"back but unhealthy":         {metav1.ConditionFalse, list{taint(unreachable, then)}, list{taint(unavailable, now)}},
		"healthy again":              {metav1.ConditionTrue, list{taint(unavailable, then), taint("mine", then)}, list{taint("mine", then)}},
		"a user's taint has no time": {metav1.ConditionTrue, list{taint("mine", time.Time{})}, list{taint("mine", now)}},
	} {
		if diff := cmp.Diff(test.want, taints(test.have, test.available, now), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
