package integration

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTwoAddonsThatDifferOnAnObjectGetAConditionAndShareTheirNamespace(t *testing.T) {
	onEachDelivery(t, "holds", func(holder *story) {
		late := newStory(holder.T, holder.name+"-late", holder.clusters[:1])
		settings := `- {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: ` + holder.name + `}, data: {by: NAME}}`
		holder.template("v1", settings)
		holder.addon(on("canary"))
		holder.completes()
		late.template("v1", settings)
		late.addon(on("canary"))
		late.stops("ConfigMap " + holder.name + "/settings: addon " + holder.name + " holds it")
		late.runs("")

		holder.template("v2")
		late.reports(0, "Progressing", "False/Completed")
		holder.deleteAddon()
		holder.isGoneFrom(0)
		eventually(holder.T, "the object in the first addon's namespace", func() error {
			kept, err := late.clusters[0].Kube.CoreV1().ConfigMaps(holder.name).Get(holder.Context(), "settings", metav1.GetOptions{})
			if err == nil {
				same(holder.T, "whose it is", late.name, kept.Data["by"])
			}
			return err
		})
	})
}
