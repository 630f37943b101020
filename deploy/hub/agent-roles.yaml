# What the agent may do in its cluster's namespace when it runs as an addon beside a klusterlet.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wheelwright:agent-addon
rules:
  - apiGroups: [addon.open-cluster-management.io]
    resources: [managedclusteraddons]
    verbs: [get, list, watch]
  - apiGroups: [addon.open-cluster-management.io]
    resources: [managedclusteraddons/status]
    verbs: [patch]
  # It applies no addon that still has works.
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks]
    verbs: [list, watch]
---
# A snapshot's name cannot be guessed, so get without list or watch reaches only what a cluster's own addons name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wheelwright:snapshot-reader
  namespace: wheelwright-snapshots
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
