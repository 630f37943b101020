package rollout

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"
	"sigs.k8s.io/yaml"
)

func strategy(t testing.TB, text string) clusterv1alpha1.RolloutStrategy {
	t.Helper()
	var spec clusterv1alpha1.RolloutStrategy
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

// candidates reads a letter for each cluster, with a space between groups: waiting, offline, in flight, soaking, done,
// failed and timed out; and, of waiting ones, held, late, and F or I for how they fared before. e is an excused failure.
func candidates(fleet string) []*Candidate {
	var all []*Candidate
	for index, group := range strings.Split(fleet, " ") {
		for _, letter := range group {
			c := map[rune]Candidate{
				'w': {State: Waiting}, 'o': {State: Offline}, 'i': {State: InFlight}, 's': {State: Soaking}, 'd': {State: Succeeded},
				'f': {State: Failed}, 't': {State: TimedOut}, 'e': {State: Failed, Excused: true}, 'h': {State: Waiting, Held: true},
				'l': {State: Waiting, Late: true}, 'F': {State: Waiting, Before: Failed}, 'I': {State: Waiting, Before: InFlight},
			}[letter]
			c.Name, c.Group = string(letter), GroupID{int32(index), fmt.Sprint("g", index)}
			all = append(all, &c)
		}
	}
	return all
}

func TestPlan(t *testing.T) {
	progressive := func(fields string) string { return "{type: Progressive, progressive: {" + fields + "}}" }
	perGroup := func(fields string) string {
		return "{type: ProgressivePerGroup, progressivePerGroup: {" + fields + "}}"
	}
	const canary = "mandatoryDecisionGroups: [{groupName: g1}], "
	// In want, + is a cluster that is admitted.
	for name, test := range map[string]struct{ strategy, fleet, want string }{
		"All admits all, whatever has failed":            {"{}", "fww wo", "f++ +o breach"},
		"All keeps a failed release from late clusters":  {"{}", "fwl", "f+l breach"},
		"All gives late clusters a release that is well": {"{}", "dl", "d+"},
		"the concurrency is filled":                      {progressive("maxConcurrency: 2"), "dww w", "d++ w"},
		"what is in flight counts wherever it stands":    {progressive("maxConcurrency: 2"), "wwwis", "wwwis"},
		"a percentage is rounded up":                     {progressive("maxConcurrency: 30%"), "wwww", "++ww"},
		"a count may be quoted":                          {progressive(`maxConcurrency: "2"`), "www", "++w"},
		"offline and held clusters hold no slot":         {progressive("maxConcurrency: 1"), "ohw", "oh+"},
		"one failure stops it by default":                {progressive("maxConcurrency: 3"), "wwf", "wwf breach"},
		"a timeout is a failure":                         {progressive("maxConcurrency: 3, maxFailures: 1"), "wf t", "wf t breach"},
		"a failure within the budget frees its slot":     {progressive("maxConcurrency: 1, maxFailures: 1"), "fww", "f+w"},
		"an excused failure spends nothing":              {progressive("maxConcurrency: 1"), "ew", "e+"},
		"those that failed before go first":              {progressive("maxConcurrency: 2"), "wwI F", "ww+ +"},
		"a mandatory group goes first, at the same pace": {progressive(canary + "maxConcurrency: 1"), "ww ww", "ww +w"},
		"the rest wait for all of it":                    {progressive(canary + "maxConcurrency: 9"), "ww ds", "ww ds"},
		"it tolerates no failure":                        {progressive(canary + "maxFailures: 5"), "ww df", "ww df breach"},
		"its strictness stays inside it":                 {progressive(canary + "maxFailures: 1"), "fw d", "f+ d"},
		"its offline clusters hold nothing up":           {progressive(canary), "w do", "+ do"},
		"unless all of them are":                         {progressive(canary), "w oo", "w oo unproven"},
		"or it has none":                                 {progressive(canary), "ww", "ww unproven"},
		"it may be given by index":                       {progressive("mandatoryDecisionGroups: [{groupIndex: 2}]"), "w w w", "w w +"},
		"groups go one at a time":                        {perGroup(""), "dd ww ww", "dd ++ ww"},
		"a group is not done while one soaks":            {perGroup(""), "ds ww", "ds ww"},
		"or while one is held":                           {perGroup(""), "dh ww", "dh ww"},
		"each group has its own budget":                  {perGroup("maxFailures: 50%"), "df ffdd ww", "df ffdd ++"},
		"which stops all groups":                         {perGroup("maxFailures: 50%"), "dddddd ff ww", "dddddd ff ww breach"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := ParseStrategy(strategy(t, test.strategy), intstr.IntOrString{})
			if err != nil {
				t.Fatal(err)
			}
			all := candidates(test.fleet)
			verdict := Plan(s, all, false)
			got := []byte(test.fleet)
			for i, c := range all {
				if c.Admit {
					got[i+int(c.Group.Index)] = '+'
				}
			}
			if verdict.Breach != nil {
				got = append(got, " breach"...)
			}
			if verdict.Unproven != nil {
				got = append(got, " unproven"...)
			}
			if string(got) != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestConcurrencyDefaultsToThePlacementsGroupSize(t *testing.T) {
	s, err := ParseStrategy(strategy(t, "{type: Progressive}"), intstr.FromString("25%"))
	if err != nil || scale(s.Concurrency, 8) != 2 {
		t.Errorf("got %v, %v", s.Concurrency, err)
	}
}

func TestAStrategyThatCannotBeHonouredIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{progressive: {maxConcurrency: 1}}":                                      "has progressive settings, but its type is All",
		"{type: ProgressivePerGroup, progressive: {maxConcurrency: 1}}":           "has progressive settings, but its type is ProgressivePerGroup",
		"{type: Progressive, progressivePerGroup: {minSuccessTime: 1h}}":          "has progressivePerGroup settings, but its type is Progressive",
		"{type: Progressive, progressive: {progressDeadline: 5mins}}":             `progressDeadline "5mins"`,
		"{type: Progressive, progressive: {maxConcurrency: 0%}}":                  `maxConcurrency "0%"`,
		"{type: Progressive, progressive: {maxFailures: -1}}":                     `maxFailures "-1"`,
		"{type: ProgressivePerGroup, progressivePerGroup: {minSuccessTime: -1s}}": "minSuccessTime -1s",
	} {
		if _, err := ParseStrategy(strategy(t, text), intstr.IntOrString{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
