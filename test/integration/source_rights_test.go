package integration

import (
	"strings"
	"testing"
)

func TestOnlyWhoMayReadASecretChoosesWhereTheHubSendsIt(t *testing.T) {
	t.Parallel()
	admin := newDesk(t, "credentials", nil)
	reader := admin.as("reader", "wheelwright:admin", `{apiGroups: [""], resources: [secrets], resourceNames: [login], verbs: [get]}`)
	// The Secret does not exist, so the hub calls neither address.
	for _, source := range []string{
		`kind: AddOnRepo, spec: {repo: "https://127.0.0.1/FIRST", clientSecretName: login, paused: true, branch: v1}`,
		`kind: AddOnChart, spec: {source: {url: "oci://127.0.0.1/FIRST", secretName: login, version: v1}}`,
	} {
		source = strings.ReplaceAll(admin.expand("{apiVersion: wheelwright.dev/v1alpha1, metadata: {name: s, namespace: NAME}, "+source+"}"), "FIRST", "first")
		write := func(as desk, text string) result { return as.kubectl(text, "apply", "--filename=-") }
		const refusal = "takes the right to get that Secret"
		fails(t, write(admin, source), refusal)
		succeeds(t, write(reader, source))
		succeeds(t, write(admin, strings.Replace(source, ": v1}", ": v2}", 1)))
		fails(t, write(admin, strings.Replace(source, "first", "second", 1)), refusal)
		succeeds(t, reader.kubectl(source, "delete", "--filename=-"))
	}
}
