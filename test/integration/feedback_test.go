package integration

import "testing"

func TestATemplatesFeedbackComesBackUnderDirectDeliveryWithoutASecretsValues(t *testing.T) {
	t.Parallel()
	s := newStory(t, "feedback", clusters[1:2])
	s.template("v1", `- {apiVersion: v1, kind: Secret, metadata: {name: token, namespace: NAME}, stringData: {token: hush}}
    manifestConfigs:
      - resourceIdentifier: {resource: secrets, namespace: NAME, name: token}
        feedbackRules: [{type: JSONPaths, jsonPaths: [{name: Token, path: .data.token}]}]
      - resourceIdentifier: {group: apps, resource: deployments, namespace: NAME, name: agent}
        feedbackRules: [{type: WellKnownStatus}]
        conditionRules: [{condition: Large, type: CEL, celExpressions: ["object.spec.replicas > 2"]}]`)
	s.addon(on("all"))
	s.reports(0, "StatusFeedbackSynced",
		"True/StatusFeedbackSynced: Secret NAME/token: Token=(hidden); Deployment NAME/agent: ReadyReplicas=2, Replicas=2, AvailableReplicas=2, Large=False")
}
