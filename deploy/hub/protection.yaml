apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: protected-addons.wheelwright.dev
spec:
  # Fail would refuse every addon's deletion on a hub that has lost the AddOnPolicy CRD, such as one that went back to OCM.
  failurePolicy: Ignore
  paramKind: {apiVersion: wheelwright.dev/v1alpha1, kind: AddOnPolicy}
  matchConstraints:
    resourceRules:
      - apiGroups: [addon.open-cluster-management.io]
        apiVersions: ["*"]
        resources: [clustermanagementaddons]
        operations: [DELETE]
  validations:
    - expression: params.metadata.name != oldObject.metadata.name || !params.spec.?protected.orValue(false)
      reason: Forbidden
      message: "the addon is protected: set protected to false in its AddOnPolicy first"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: protected-addons.wheelwright.dev
spec:
  policyName: protected-addons.wheelwright.dev
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
