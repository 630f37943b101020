package integration

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
)

func TestAPublisherOfOneAddonReachesNoOther(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "team", nil)
	var now adminv1alpha1.Request
	d.publish(d.settings("shared"), d.templateOf("NAME", "v1"), d.addonOf("NAME", "NAME/settings", on("all")),
		d.templateOf("NAME-other", "v1"), d.addonOf("NAME-other", "NAME/settings", on("all")))
	others := d.publish(d.templateOf("NAME-other", "v2"))
	d.apply(strings.Replace(d.settings("private"), "name: settings", "name: private", 1))
	const write = "verbs: [get, create, update, patch, delete]"
	own := []string{
		"{apiGroups: [addon.open-cluster-management.io], resources: [clustermanagementaddons, addontemplates], resourceNames: [NAME], " + write + "}",
		"{apiGroups: [addon.open-cluster-management.io], resources: [addondeploymentconfigs], resourceNames: [settings], " + write + "}",
		"{apiGroups: [cluster.open-cluster-management.io], resources: [placements], resourceNames: [all], " + write + "}",
	}
	team := d.as("member", "wheelwright:publisher", own...)
	upgrade := team.publish(d.templateOf("NAME", "v2"))

	placement := "\napiVersion: cluster.open-cluster-management.io/v1beta1\nkind: Placement\nmetadata: {name: all, namespace: NAME}\nspec: {numberOfClusters: 0}"
	signer := strings.Replace(d.templateOf("NAME", "v2"), "  agentSpec:", `  registration:
    - {type: CustomSigner, customSigner: {signerName: example.com/NAME, signingCA: {namespace: NAME, name: authority}}}
  agentSpec:`, 1)
	for what, edit := range map[string]struct{ text, names string }{
		"another's template":            {d.templateOf("NAME-other", "v3"), "NAME-other"},
		"another's addon":               {d.addonOf("NAME-other", "NAME/settings"), "NAME-other"},
		"a new addon":                   {d.templateOf("NAME-new", "v1") + "\n---" + d.addonOf("NAME-new", ""), "NAME-new"},
		"a config that another shares":  {d.settings("changed"), "NAME-other"},
		"a Placement that another uses": {placement, "NAME-other"},
		"a config that it cannot read":  {d.addonOf("NAME", "NAME/private", on("all")), "private"},
		"a Secret that it cannot read":  {signer, "authority"},
	} {
		t.Log(what)
		team.refuses(adminv1alpha1.CodeForbidden, team.try(now, edit.text), edit.names)
		team.refuses(adminv1alpha1.CodeForbidden, team.try(adminv1alpha1.Request{DryRun: true}, edit.text), edit.names)
	}
	team.refuses(adminv1alpha1.CodeForbidden, team.send(adminv1alpha1.PublicationSpec{Delete: []string{"team-other"}}))
	team.refuses(adminv1alpha1.CodeForbidden, team.rollBack(adminv1alpha1.RollbackSpec{AddOn: "team-other"}))
	_, err := team.api.Record(t.Context(), adminv1alpha1.ActionSpec{Kind: "pause", AddOn: "team-other"})
	team.refuses(adminv1alpha1.CodeForbidden, answer{err: err})

	t.Log("publishing, rolling back and reading are separate rights")
	pipeline := d.as("pipeline", "", append(own, "{apiGroups: [admin.wheelwright.dev], resources: [publications], verbs: [create]}")...)
	pipeline.results(adminv1alpha1.DryRun, pipeline.try(adminv1alpha1.Request{DryRun: true}, d.templateOf("NAME", "v3")))
	pipeline.refuses(adminv1alpha1.CodeForbidden, pipeline.rollBack(adminv1alpha1.RollbackSpec{}), "rollbacks")
	_, err = pipeline.api.History(t.Context(), d.name, 0, "")
	pipeline.refuses(adminv1alpha1.CodeForbidden, answer{err: err}, "revisions")
	viewer := d.as("viewer", "wheelwright:viewer", own...)
	viewer.refuses(adminv1alpha1.CodeForbidden, viewer.try(now, d.templateOf("NAME", "v3")), "publications")
	same(t, "the newest revisions", []int64{upgrade, others}, []int64{viewer.numbers("NAME")[0], viewer.numbers("NAME-other")[0]})

	t.Log("only an admin reads what names snapshots or holds secret values")
	for _, resources := range []string{
		"wheelwright.dev/v1alpha1/addonrevisions", "wheelwright.dev/v1alpha1/addonrollouts",
		"addon.open-cluster-management.io/v1alpha1/managedclusteraddons", "addon.open-cluster-management.io/v1alpha1/addontemplates",
	} {
		for user, may := range map[desk]bool{d: true, team: false, viewer: false} {
			if err := user.plain().send(t, "GET", "/apis/"+resources+"?limit=1", ""); (err == nil) != may {
				t.Errorf("%s lists %s: %v", user.user, resources, err)
			}
		}
	}

	team.applied(team.rollBack(adminv1alpha1.RollbackSpec{}))
	same(t, "the images", "v1 v2", d.liveImage("NAME")+" "+d.liveImage("NAME-other"))
}

func TestASecretValueIsInNoDiffErrorEventOrLog(t *testing.T) {
	t.Parallel()
	// Its length is a multiple of three, so that its base64 is the same whatever follows it.
	const marker = "marked-s3cr3t-v4lu"
	d := newDesk(t, "hush", clusters[:1])
	template := func(release string) string {
		return d.templateOf("NAME", "v1", fmt.Sprintf(`- {apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: NAME}, stringData: {plain: %s, variable: "{{VALUE}}"}, data: {encoded: %s}}`,
			marker+release, base64.StdEncoding.EncodeToString([]byte(marker+release))))
	}
	said := map[string]string{}
	note := func(what string, a answer) answer {
		said[what] = fmt.Sprint(d.json(a.Outcome), a.err)
		return a
	}
	onCluster := adminv1alpha1.Request{Cluster: clusters[0].Name}
	d.applied(note("an install", d.try(onCluster, template("1"), d.settings(marker+"1"), d.addonOf("NAME", "NAME/settings", on("all")))))
	d.completes()
	d.results(adminv1alpha1.DryRun, note("a dry run", d.try(adminv1alpha1.Request{Cluster: clusters[0].Name, DryRun: true}, template("2"), d.settings(marker+"2"))))
	d.mentions(said["a dry run"], adminv1alpha1.Hidden, "stringData.plain", "stringData.variable", "data.encoded", "customizedVariables")
	upgrade := d.applied(note("an upgrade", d.try(onCluster, template("2"), d.settings(marker+"2"))))
	for what, text := range map[string]string{
		"a value of the wrong type":      strings.Replace(d.settings(""), `value: ""`, "value: ["+marker+"]", 1),
		"a value that is too long":       d.settings(marker + strings.Repeat("x", 2000)),
		"a value in an unknown field":    strings.Replace(d.settings(marker), "value:", "valeu:", 1),
		"a variable that is no number":   strings.Replace(template("3"), "{{VALUE}}", "{{VALUE:int}}", 1),
		"a Secret that has no kind":      strings.Replace(template("3"), "kind: Secret, ", "", 1),
		"a Secret that is not in a list": strings.Replace(template("3"), "manifests:", "manifests:\n       wrong:", 1),
		"a Secret as it stands":          "\napiVersion: v1\nkind: Secret\nmetadata: {name: keys, namespace: NAME}\nstringData: [" + marker + "]",
	} {
		t.Log(what)
		d.refuses(adminv1alpha1.CodeInvalid, note(what, d.try(adminv1alpha1.Request{}, text)))
	}
	// kubectl apply also copies the whole object into an annotation.
	edit := hub.Kubectl(t.Context(), "apply", "--filename=-")
	edit.Stdin = strings.NewReader(d.expand(template("4")))
	succeeds(t, execute(t, edit))
	d.observes("kubectl-client-side-apply", upgrade)
	d.applied(note("a rollback", d.rollBack(adminv1alpha1.RollbackSpec{Request: onCluster})))
	d.completes()
	said["convergence"] = fmt.Sprintf("%+v", d.converges("True/True/True"))
	d.applied(note("a deletion", d.send(adminv1alpha1.PublicationSpec{Request: onCluster, Delete: []string{d.name}})))

	for _, number := range d.numbers("NAME") {
		said[fmt.Sprint("revision ", number)] = d.kubectl("", "get", "revisions.admin.wheelwright.dev", fmt.Sprint(number), "-o=json").stdout
		d.mentions(said[fmt.Sprint("revision ", number)], `"diff"`)
	}
	said["the hub's objects"] = kubectl(t, hub, "get", "addonrevisions,addonrollouts,events", "--all-namespaces", "-o=json").stdout
	d.mentions(said["the hub's objects"], d.user)
	for _, path := range []string{hub.Manager.Log, hub.APIServer.Log, clusters[0].Agent.Log} {
		log, err := os.ReadFile(path)
		must(t, err)
		said[path] = string(log)
	}
	for what, text := range said {
		for _, form := range []string{marker, base64.StdEncoding.EncodeToString([]byte(marker))} {
			if at := strings.Index(text, form); at >= 0 {
				t.Errorf("%s shows the value: %s", what, text[max(0, at-300):at+len(form)])
			}
		}
	}
}
