# The hub may neither escalate nor bind, so it also holds each right that it grants to clusters and bootstrap tokens.
# The rights to the CRDs and admission policies that it installs are added by name in deploy.go.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wheelwright-hub
  namespace: wheelwright-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wheelwright:hub
rules:
  - apiGroups:
      - addon.open-cluster-management.io
      - cluster.open-cluster-management.io
      - work.open-cluster-management.io
      - wheelwright.dev
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch, delete]
  # OCM's webhook asks for this of whoever writes a work with an executor.
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks]
    verbs: [execute-as]
  - apiGroups: [operator.open-cluster-management.io]
    resources: [clustermanagers]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, update, patch, delete]
  # It reads the credentials that charts and repos name, and of any other only those labelled as addon configs. It writes
  # one for a publisher who may do so.
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, update, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [managed-cluster-lease]
    verbs: [update, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, rolebindings]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [get, list, watch, create, delete, deletecollection]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests/approval, certificatesigningrequests/status]
    verbs: [update]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kube-apiserver-client]
    verbs: [approve]
  # Addons' token identities. The hub asks for no token itself, but grants that to clusters.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [list, watch, create, delete]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create, subscribe]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles]
    verbs: [list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wheelwright:hub
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "wheelwright:hub"}
subjects:
  - {kind: ServiceAccount, namespace: wheelwright-system, name: wheelwright-hub}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wheelwright:hub
  namespace: wheelwright-system
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wheelwright:hub
  namespace: wheelwright-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "wheelwright:hub"}
subjects:
  - {kind: ServiceAccount, namespace: wheelwright-system, name: wheelwright-hub}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wheelwright:hub
  namespace: wheelwright-snapshots
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles]
    resourceNames: ["wheelwright:snapshot-reader"]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wheelwright:hub
  namespace: wheelwright-snapshots
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "wheelwright:hub"}
subjects:
  - {kind: ServiceAccount, namespace: wheelwright-system, name: wheelwright-hub}
