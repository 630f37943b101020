package revision

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

func (s *store) diff(before, after State) []adminv1alpha1.ObjectDiff {
	var objects []map[string]any
	for _, state := range []State{before, after} {
		for _, e := range state {
			object, err := s.read(e)
			s.must(err)
			objects = append(objects, object.Object)
		}
	}
	diffs, err := Diff(before, after, before.Compare(after), NewMask(objects...), s.read)
	s.must(err)
	return diffs
}

func TestANewTemplateIsComparedWithTheOneThatItReplaces(t *testing.T) {
	s := newStore(t)
	const deployment = "{kind: Deployment, metadata: {name: d}, spec: {containers: [{name: c, image: %s}]}}"
	before := s.state(addon("a", "a-1"), template("a-1", fmt.Sprintf(deployment, "v1")))
	after := s.state(addon("a", "a-2"), template("a-1", fmt.Sprintf(deployment, "v1")),
		template("a-2", "{kind: Service, metadata: {name: s}}, "+fmt.Sprintf(deployment, "v2")))
	diff := s.diff(before, after)[0]
	s.equal("a-1", diff.Replaces)
	s.equal([]adminv1alpha1.FieldDiff{
		{Path: "spec.agentSpec.workload.manifests[Deployment d].spec.containers[name=c].image", Before: "v1", After: "v2"},
		{Path: "spec.agentSpec.workload.manifests[Service s]", After: "kind: Service\nmetadata:\n  name: s"},
	}, diff.Fields)
}

func TestASecretShowsAsChangedAndNeverAsItIs(t *testing.T) {
	const config = "kind: AddOnDeploymentConfig, metadata: {name: c, namespace: ns}, spec: "
	secret := func(data string) string { return "{kind: Secret, metadata: {name: s}, " + data + "}" }
	for name, objects := range map[string][]string{
		"in a Secret":            {template("t", secret("stringData: {k: VALUE}"))},
		"encoded":                {template("t", secret("data: {k: BASE64}"))},
		"in a mistyped Secret":   {template("t", secret("stringData: VALUE"))},
		"copied to an argument":  {template("t", secret("data: {k: BASE64}")+", {kind: Pod, metadata: {name: p}, args: [--key=VALUE]}")},
		"under a telling name":   {template("t", "{kind: Pod, metadata: {name: p}, env: [{name: DB_PASSWORD, value: VALUE}], apiKey: VALUE}")},
		"in a URL":               {config + "{proxyConfig: {httpProxy: 'http://user:VALUE@proxy'}}"},
		"in an unused variable":  {config + "{customizedVariables: [{name: X, value: VALUE}]}"},
		"in a Secret's variable": {config + "{customizedVariables: [{name: X, value: VALUE}]}", template("t", secret("stringData: {k: 'a{{X}}'}")+", {arg: '{{X}}'}")},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			with := func(value string) State {
				var texts []string
				for _, text := range objects {
					texts = append(texts, strings.NewReplacer("VALUE", value, "BASE64", base64.StdEncoding.EncodeToString([]byte(value))).Replace(text))
				}
				return s.state(texts...)
			}
			for _, pair := range [][2]State{{nil, with("hunter-one")}, {with("hunter-one"), with("hunter-two")}, {with("hunter-two"), nil}} {
				text, err := json.Marshal(s.diff(pair[0], pair[1]))
				s.must(err)
				if shown := string(text); strings.Contains(shown, "hunter") || strings.Contains(shown, "aHVudGVy") || !strings.Contains(shown, adminv1alpha1.Hidden) {
					t.Error(shown)
				}
			}
		})
	}
}

func TestAVariableThatReachesNoSecretIsShown(t *testing.T) {
	s := newStore(t)
	with := func(value string) State {
		return s.state(template("t", "{image: '{{TAG}}'}"), "kind: AddOnDeploymentConfig, metadata: {name: c}, spec: {customizedVariables: [{name: TAG, value: "+value+"}]}")
	}
	s.equal([]adminv1alpha1.FieldDiff{{Path: "spec.customizedVariables[name=TAG].value", Before: "stable", After: "latest"}}, s.diff(with("stable"), with("latest"))[0].Fields)
}

func TestTheSummaryNamesGroupsAndCountsWaves(t *testing.T) {
	var f rollout.Forecast
	for i, size := range []int{4, 70, 70, 68} {
		wave := rollout.Wave{Placement: "fleet/all", Group: []string{"canary", "rest"}[min(i, 1)]}
		for j := range size {
			wave.Clusters = append(wave.Clusters, fmt.Sprint(i, "-", j))
			f.Clusters = append(f.Clusters, rollout.Outlook{Cluster: wave.Clusters[j], Effect: rollout.Changed})
		}
		f.Waves = append(f.Waves, wave)
	}
	impact, warnings := Impact("cert-manager", "1.14", "1.15", f)
	newStore(t).equal("cert-manager 1.14 → 1.15 on 212 clusters: canary (4), then 3 waves", impact.Summary+strings.Join(warnings, ""))
}
