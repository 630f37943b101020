# Copyright Contributors to the Open Cluster Management project. Licensed under the Apache License, Version 2.0.
# Copied from open-cluster-management.io/api v1.4.0 by `make generate`, with stricter times and quantities. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  creationTimestamp: null
  name: addontemplates.addon.open-cluster-management.io
spec:
  group: addon.open-cluster-management.io
  names:
    kind: AddOnTemplate
    listKind: AddOnTemplateList
    plural: addontemplates
    singular: addontemplate
  preserveUnknownFields: false
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.addonName
      name: ADDON NAME
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          AddOnTemplate is the Custom Resource object, it is used to describe
          how to deploy the addon agent and how to register the addon.

          AddOnTemplate is a cluster-scoped resource, and will only be used
          on the hub cluster.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: |-
              spec holds the registration configuration for the addon and the
              addon agent resources yaml description.
            properties:
              addonName:
                description: addonName represents the name of the addon which the
                  template belongs to
                type: string
              agentSpec:
                description: agentSpec describes what/how the kubernetes resources
                  of the addon agent to be deployed on a managed cluster.
                properties:
                  deleteOption:
                    description: |-
                      deleteOption represents deletion strategy when the manifestwork is deleted.
                      Foreground deletion strategy is applied to all the resource in this manifestwork if it is not set.
                    properties:
                      propagationPolicy:
                        default: Foreground
                        description: |-
                          propagationPolicy can be Foreground, Orphan or SelectivelyOrphan
                          SelectivelyOrphan should be rarely used.  It is provided for cases where particular resources is transfering
                          ownership from one ManifestWork to another or another management unit.
                          Setting this value will allow a flow like
                          1. create manifestwork/2 to manage foo
                          2. update manifestwork/1 to selectively orphan foo
                          3. remove foo from manifestwork/1 without impacting continuity because manifestwork/2 adopts it.
                        enum:
                        - Foreground
                        - Orphan
                        - SelectivelyOrphan
                        type: string
                      selectivelyOrphans:
                        description: selectivelyOrphan represents a list of resources
                          following orphan deletion stratecy
                        properties:
                          orphaningRules:
                            description: |-
                              orphaningRules defines a slice of orphaningrule.
                              Each orphaningrule identifies a single resource included in this manifestwork
                            items:
                              description: OrphaningRule identifies a single resource
                                included in this manifestwork to be orphaned
                              properties:
                                group:
                                  description: |-
                                    Group is the API Group of the Kubernetes resource,
                                    empty string indicates it is in core group.
                                  type: string
                                name:
                                  description: Name is the name of the Kubernetes
                                    resource.
                                  type: string
                                namespace:
                                  description: |-
                                    Name is the namespace of the Kubernetes resource, empty string indicates
                                    it is a cluster scoped resource.
                                  type: string
                                resource:
                                  description: Resource is the resource name of the
                                    Kubernetes resource.
                                  type: string
                              required:
                              - name
                              - resource
                              type: object
                            type: array
                        type: object
                      ttlSecondsAfterFinished:
                        description: |-
                          TTLSecondsAfterFinished limits the lifetime of a ManifestWork that has been marked Complete
                          by one or more conditionRules set for its manifests. If this field is set, and
                          the manifestwork has completed, then it is elligible to be automatically deleted.
                          If this field is unset, the manifestwork won't be automatically deleted even afer completion.
                          If this field is set to zero, the manfiestwork becomes elligible to be deleted immediately
                          after completion.
                        format: int64
                        type: integer
                    type: object
                  executor:
                    description: |-
                      Executor is the configuration that makes the work agent to perform some pre-request processing/checking.
                      e.g. the executor identity tells the work agent to check the executor has sufficient permission to write
                      the workloads to the local managed cluster.
                      Note that nil executor is still supported for backward-compatibility which indicates that the work agent
                      will not perform any additional actions before applying resources.
                    properties:
                      subject:
                        description: |-
                          Subject is the subject identity which the work agent uses to talk to the
                          local cluster when applying the resources.
                        properties:
                          serviceAccount:
                            description: |-
                              ServiceAccount is for identifying which service account to use by the work agent.
                              Only required if the type is "ServiceAccount".
                            properties:
                              name:
                                description: Name is the name of the service account.
                                maxLength: 253
                                minLength: 1
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                type: string
                              namespace:
                                description: Namespace is the namespace of the service
                                  account.
                                maxLength: 253
                                minLength: 1
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                type: string
                            required:
                            - name
                            - namespace
                            type: object
                          type:
                            description: |-
                              Type is the type of the subject identity.
                              Supported types are: "ServiceAccount".
                            enum:
                            - ServiceAccount
                            type: string
                        required:
                        - type
                        type: object
                    type: object
                  manifestConfigs:
                    description: manifestConfigs represents the configurations of
                      manifests defined in workload field.
                    items:
                      description: ManifestConfigOption represents the configurations
                        of a manifest defined in workload field.
                      properties:
                        conditionRules:
                          description: ConditionRules defines how to set manifestwork
                            conditions for a specific manifest.
                          items:
                            properties:
                              celExpressions:
                                description: |-
                                  CelExpressions defines the CEL expressions to be evaluated for the condition.
                                  Final result is the logical AND of all expressions.
                                items:
                                  type: string
                                type: array
                              condition:
                                description: |-
                                  Condition is the type of condition that is set based on this rule.
                                  Any condition is supported, but certain special conditions can be used to
                                  to control higher level behaviors of the manifestwork.
                                  If the condition is Complete, the manifest will no longer be updated once completed.
                                type: string
                              message:
                                description: Message is set on the condition created
                                  for this rule
                                type: string
                              messageExpression:
                                description: |-
                                  MessageExpression uses a CEL expression to generate a message for the condition
                                  Will override message if both are set and messageExpression returns a non-empty string.
                                  Variables:
                                  - object: The current instance of the manifest
                                  - result: Boolean result of the CEL expressions
                                type: string
                              type:
                                description: |-
                                  Type defines how a manifest should be evaluated for a condition.
                                  It can be CEL, or WellKnownConditions.
                                  If the type is CEL, user should specify the celExpressions field
                                  If the type is WellKnownConditions, certain common types in k8s.io/api will be considered
                                  completed as defined by hardcoded rules.
                                enum:
                                - WellKnownConditions
                                - CEL
                                type: string
                            required:
                            - condition
                            - type
                            type: object
                            x-kubernetes-validations:
                            - message: Condition is required for CEL rules
                              rule: self.type != 'CEL' || self.condition != ""
                          type: array
                          x-kubernetes-list-map-keys:
                          - condition
                          x-kubernetes-list-type: map
                        feedbackRules:
                          description: |-
                            FeedbackRules defines what resource status field should be returned. If it is not set or empty,
                            no feedback rules will be honored.
                          items:
                            properties:
                              jsonPaths:
                                description: JsonPaths defines the json path under
                                  status field to be synced.
                                items:
                                  properties:
                                    name:
                                      description: Name represents the alias name
                                        for this field
                                      type: string
                                    path:
                                      description: |-
                                        Path represents the json path of the field under status.
                                        The path must point to a field with single value in the type of integer, bool or string.
                                        If the path points to a non-existing field, no value will be returned.
                                        If the path points to a structure, map or slice, no value will be returned and the status conddition
                                        of StatusFeedBackSynced will be set as false.
                                        Ref to https://kubernetes.io/docs/reference/kubectl/jsonpath/ on how to write a jsonPath.
                                      type: string
                                    version:
                                      description: |-
                                        Version is the version of the Kubernetes resource.
                                        If it is not specified, the resource with the semantically latest version is
                                        used to resolve the path.
                                      type: string
                                  required:
                                  - name
                                  - path
                                  type: object
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              type:
                                description: |-
                                  Type defines the option of how status can be returned.
                                  It can be jsonPaths or wellKnownStatus.
                                  If the type is JSONPaths, user should specify the jsonPaths field
                                  If the type is WellKnownStatus, certain common fields of status defined by a rule only
                                  for types in in k8s.io/api and open-cluster-management/api will be reported,
                                  If these status fields do not exist, no values will be reported.
                                enum:
                                - WellKnownStatus
                                - JSONPaths
                                type: string
                            required:
                            - type
                            type: object
                          type: array
                        feedbackScrapeType:
                          default: Poll
                          description: FeedbackScrapeType represents the way to monitor
                            resource, it could be Poll or Watch
                          enum:
                          - Poll
                          - Watch
                          type: string
                        resourceIdentifier:
                          description: |-
                            ResourceIdentifier represents the group, resource, name and namespace of a resoure.
                            iff this refers to a resource not created by this manifest work, the related rules will not be executed.
                          properties:
                            group:
                              description: |-
                                Group is the API Group of the Kubernetes resource,
                                empty string indicates it is in core group.
                              type: string
                            name:
                              description: Name is the name of the Kubernetes resource.
                              type: string
                            namespace:
                              description: |-
                                Name is the namespace of the Kubernetes resource, empty string indicates
                                it is a cluster scoped resource.
                              type: string
                            resource:
                              description: Resource is the resource name of the Kubernetes
                                resource.
                              type: string
                          required:
                          - name
                          - resource
                          type: object
                        updateStrategy:
                          description: |-
                            UpdateStrategy defines the strategy to update this manifest. UpdateStrategy is Update
                            if it is not set.
                          properties:
                            serverSideApply:
                              description: |-
                                serverSideApply defines the configuration for server side apply. It is honored only when the
                                type of the updateStrategy is ServerSideApply
                              properties:
                                fieldManager:
                                  default: work-agent
                                  description: |-
                                    FieldManager is the manager to apply the resource. It is work-agent by default, but can be other name with work-agent
                                    as the prefix.
                                  pattern: ^work-agent
                                  type: string
                                force:
                                  description: Force represents to force apply the
                                    manifest.
                                  type: boolean
                                ignoreFields:
                                  description: IgnoreFields defines a list of json
                                    paths in the resource that will not be updated
                                    on the spoke.
                                  items:
                                    properties:
                                      condition:
                                        default: OnSpokePresent
                                        description: |-
                                          Condition defines the condition that the fields should be ignored when apply the resource.
                                          Fields are ignored when condition is met, otherwise no fields are ignored in the apply operation.
                                        enum:
                                        - OnSpokePresent
                                        - OnSpokeChange
                                        type: string
                                      jqPathExpressions:
                                        description: |-
                                          JQPathExpressions defines the list of jq path expressions in the resource to be ignored.
                                          jq expressions provide powerful querying capabilities including array filtering,
                                          conditional selection, and complex transformations.
                                          Reference: https://stedolan.github.io/jq/manual/
                                        items:
                                          type: string
                                        type: array
                                      jsonPaths:
                                        description: |-
                                          JSONPaths defines the list of json path in the resource to be ignored.
                                          Uses Kubernetes JSONPath syntax.
                                        items:
                                          type: string
                                        type: array
                                      jsonPointers:
                                        description: |-
                                          JSONPointers defines the list of JSON Pointers (RFC 6901) in the resource to be ignored.
                                          JSON Pointers provide precise field targeting using a string syntax like "/spec/replicas".
                                          Special characters in keys must be escaped: '~' becomes '~0' and '/' becomes '~1'.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - condition
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - condition
                                  x-kubernetes-list-type: map
                              type: object
                            type:
                              default: Update
                              description: |-
                                type defines the strategy to update this manifest, default value is Update.
                                Update type means to update resource by an update call.
                                CreateOnly type means do not update resource based on current manifest.
                                ServerSideApply type means to update resource using server side apply with work-controller as the field manager.
                                If there is conflict, the related Applied condition of manifest will be in the status of False with the
                                reason of ApplyConflict.
                                ReadOnly type means the agent will only check the existence of the resource based on its metadata,
                                statusFeedBackRules can still be used to get feedbackResults.
                              enum:
                              - Update
                              - CreateOnly
                              - ServerSideApply
                              - ReadOnly
                              type: string
                          required:
                          - type
                          type: object
                      required:
                      - resourceIdentifier
                      type: object
                    type: array
                  workload:
                    description: workload represents the manifest workload to be deployed
                      on a managed cluster.
                    properties:
                      manifests:
                        description: manifests represents a list of kubernetes resources
                          to be deployed on a managed cluster.
                        items:
                          description: Manifest represents a resource to be deployed
                            on managed cluster.
                          type: object
                          x-kubernetes-embedded-resource: true
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                type: object
              registration:
                description: registration holds the registration configuration for
                  the addon
                items:
                  description: |-
                    RegistrationSpec describes how to register an addon agent to the hub cluster.
                    With the registration defined, The addon agent can access to kube apiserver with kube style API
                    or other endpoints on hub cluster with client certificate authentication. During the addon
                    registration process, a csr will be created for each Registration on the hub cluster. The
                    CSR will be approved automatically, After the csr is approved on the hub cluster, the klusterlet
                    agent will create a secret in the installNamespace for the addon agent.
                    If the RegistrationType type is KubeClient, the secret name will be "{addon name}-hub-kubeconfig"
                    whose content includes key/cert and kubeconfig. Otherwise, If the RegistrationType type is
                    CustomSigner the secret name will be "{addon name}-{signer name}-client-cert" whose content
                    includes key/cert.
                  properties:
                    customSigner:
                      description: |-
                        CustomSigner holds the configuration of the CustomSigner type registration
                        required when the Type is CustomSigner
                      properties:
                        signerName:
                          description: signerName is the name of signer that addon
                            agent will use to create csr.
                          maxLength: 571
                          minLength: 5
                          pattern: ^([a-z0-9][a-z0-9-]*[a-z0-9]\.)+[a-z]+\/[a-z0-9-\.]+$
                          type: string
                        signingCA:
                          description: |-
                            SigningCA represents the reference of the secret on the hub cluster to sign the CSR
                            the secret type must be "kubernetes.io/tls"
                            Note: The addon manager will not have permission to access the secret by default, so
                            the user must grant the permission to the addon manager(by creating rolebinding/clusterrolebinding
                            for the addon-manager serviceaccount "addon-manager-controller-sa").
                          properties:
                            name:
                              description: Name of the signing CA secret
                              type: string
                            namespace:
                              description: Namespace of the signing CA secret, the
                                namespace of the addon-manager will be used if it
                                is not set.
                              type: string
                          required:
                          - name
                          type: object
                        subject:
                          description: |-
                            Subject is the user subject of the addon agent to be registered to the hub.
                            If it is not set, the addon agent will have the default subject
                            "subject": {
                              "user": "system:open-cluster-management:cluster:{clusterName}:addon:{addonName}:agent:{agentName}",
                              "groups: ["system:open-cluster-management:cluster:{clusterName}:addon:{addonName}",
                                        "system:open-cluster-management:addon:{addonName}", "system:authenticated"]
                            }
                          properties:
                            groups:
                              description: groups is the user group of the addon agent.
                              items:
                                type: string
                              type: array
                            organizationUnit:
                              description: organizationUnit is the ou of the addon
                                agent
                              items:
                                type: string
                              type: array
                            user:
                              description: user is the user name of the addon agent.
                              type: string
                          type: object
                      required:
                      - signerName
                      - signingCA
                      type: object
                    kubeClient:
                      description: KubeClient holds the configuration of the KubeClient
                        type registration
                      properties:
                        hubPermissions:
                          description: HubPermissions represent the permission configurations
                            of the addon agent to access the hub cluster
                          items:
                            description: |-
                              HubPermissionConfig configures the permission of the addon agent to access the hub cluster.
                              Will create a RoleBinding in the same namespace as the managedClusterAddon to bind the user
                              provided ClusterRole/Role to the "system:open-cluster-management:cluster:<cluster-name>:addon:<addon-name>"
                              Group.
                            properties:
                              currentCluster:
                                description: |-
                                  CurrentCluster contains the configuration of CurrentCluster type binding.
                                  It is required when the type is CurrentCluster.
                                properties:
                                  clusterRoleName:
                                    description: |-
                                      ClusterRoleName is the name of the clusterrole the addon agent is bound. A rolebinding
                                      will be created referring to this cluster role in each cluster namespace.
                                      The user must make sure the clusterrole exists on the hub cluster.
                                    type: string
                                required:
                                - clusterRoleName
                                type: object
                              singleNamespace:
                                description: |-
                                  SingleNamespace contains the configuration of SingleNamespace type binding.
                                  It is required when the type is SingleNamespace
                                properties:
                                  namespace:
                                    description: |-
                                      Namespace is the namespace the addon agent has permissions to bind to. A rolebinding
                                      will be created in this namespace referring to the RoleRef.
                                    type: string
                                  roleRef:
                                    description: |-
                                      RoleRef is an reference to the permission resource. it could be a role or a cluster role,
                                      the user must make sure it exist on the hub cluster.
                                    properties:
                                      apiGroup:
                                        description: APIGroup is the group for the
                                          resource being referenced
                                        type: string
                                      kind:
                                        description: Kind is the type of resource
                                          being referenced
                                        type: string
                                      name:
                                        description: Name is the name of resource
                                          being referenced
                                        type: string
                                    required:
                                    - apiGroup
                                    - kind
                                    - name
                                    type: object
                                    x-kubernetes-map-type: atomic
                                required:
                                - namespace
                                - roleRef
                                type: object
                              type:
                                description: |-
                                  Type of the permissions setting. It defines how to bind the roleRef on the hub cluster. It can be:
                                  - CurrentCluster: Bind the roleRef to the namespace with the same name as the managedCluster.
                                  - SingleNamespace: Bind the roleRef to the namespace specified by SingleNamespaceBindingConfig.
                                enum:
                                - CurrentCluster
                                - SingleNamespace
                                type: string
                            required:
                            - type
                            type: object
                          type: array
                      type: object
                    type:
                      description: |-
                        Type of the registration configuration, it supports:
                        - KubeClient: the addon agent can access the hub kube apiserver with kube style API.
                          the signer name should be "kubernetes.io/kube-apiserver-client". When this type is
                          used, the KubeClientRegistrationConfig can be used to define the permission of the
                          addon agent to access the hub cluster
                        - CustomSigner: the addon agent can access the hub cluster through user-defined endpoints.
                          When this type is used, the CustomSignerRegistrationConfig can be used to define how
                          to issue the client certificate for the addon agent.
                      enum:
                      - KubeClient
                      - CustomSigner
                      type: string
                  required:
                  - type
                  type: object
                type: array
            required:
            - addonName
            - agentSpec
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.addonName
      name: ADDON NAME
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          AddOnTemplate is the Custom Resource object, it is used to describe
          how to deploy the addon agent and how to register the addon.

          AddOnTemplate is a cluster-scoped resource, and will only be used
          on the hub cluster.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: |-
              spec holds the registration configuration for the addon and the
              addon agent resources yaml description.
            properties:
              addonName:
                description: addonName represents the name of the addon which the
                  template belongs to
                type: string
              agentSpec:
                description: agentSpec describes what/how the kubernetes resources
                  of the addon agent to be deployed on a managed cluster.
                properties:
                  deleteOption:
                    description: |-
                      deleteOption represents deletion strategy when the manifestwork is deleted.
                      Foreground deletion strategy is applied to all the resource in this manifestwork if it is not set.
                    properties:
                      propagationPolicy:
                        default: Foreground
                        description: |-
                          propagationPolicy can be Foreground, Orphan or SelectivelyOrphan
                          SelectivelyOrphan should be rarely used.  It is provided for cases where particular resources is transfering
                          ownership from one ManifestWork to another or another management unit.
                          Setting this value will allow a flow like
                          1. create manifestwork/2 to manage foo
                          2. update manifestwork/1 to selectively orphan foo
                          3. remove foo from manifestwork/1 without impacting continuity because manifestwork/2 adopts it.
                        enum:
                        - Foreground
                        - Orphan
                        - SelectivelyOrphan
                        type: string
                      selectivelyOrphans:
                        description: selectivelyOrphan represents a list of resources
                          following orphan deletion stratecy
                        properties:
                          orphaningRules:
                            description: |-
                              orphaningRules defines a slice of orphaningrule.
                              Each orphaningrule identifies a single resource included in this manifestwork
                            items:
                              description: OrphaningRule identifies a single resource
                                included in this manifestwork to be orphaned
                              properties:
                                group:
                                  description: |-
                                    Group is the API Group of the Kubernetes resource,
                                    empty string indicates it is in core group.
                                  type: string
                                name:
                                  description: Name is the name of the Kubernetes
                                    resource.
                                  type: string
                                namespace:
                                  description: |-
                                    Name is the namespace of the Kubernetes resource, empty string indicates
                                    it is a cluster scoped resource.
                                  type: string
                                resource:
                                  description: Resource is the resource name of the
                                    Kubernetes resource.
                                  type: string
                              required:
                              - name
                              - resource
                              type: object
                            type: array
                        type: object
                      ttlSecondsAfterFinished:
                        description: |-
                          TTLSecondsAfterFinished limits the lifetime of a ManifestWork that has been marked Complete
                          by one or more conditionRules set for its manifests. If this field is set, and
                          the manifestwork has completed, then it is elligible to be automatically deleted.
                          If this field is unset, the manifestwork won't be automatically deleted even afer completion.
                          If this field is set to zero, the manfiestwork becomes elligible to be deleted immediately
                          after completion.
                        format: int64
                        type: integer
                    type: object
                  executor:
                    description: |-
                      Executor is the configuration that makes the work agent to perform some pre-request processing/checking.
                      e.g. the executor identity tells the work agent to check the executor has sufficient permission to write
                      the workloads to the local managed cluster.
                      Note that nil executor is still supported for backward-compatibility which indicates that the work agent
                      will not perform any additional actions before applying resources.
                    properties:
                      subject:
                        description: |-
                          Subject is the subject identity which the work agent uses to talk to the
                          local cluster when applying the resources.
                        properties:
                          serviceAccount:
                            description: |-
                              ServiceAccount is for identifying which service account to use by the work agent.
                              Only required if the type is "ServiceAccount".
                            properties:
                              name:
                                description: Name is the name of the service account.
                                maxLength: 253
                                minLength: 1
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                type: string
                              namespace:
                                description: Namespace is the namespace of the service
                                  account.
                                maxLength: 253
                                minLength: 1
                                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                type: string
                            required:
                            - name
                            - namespace
                            type: object
                          type:
                            description: |-
                              Type is the type of the subject identity.
                              Supported types are: "ServiceAccount".
                            enum:
                            - ServiceAccount
                            type: string
                        required:
                        - type
                        type: object
                    type: object
                  manifestConfigs:
                    description: manifestConfigs represents the configurations of
                      manifests defined in workload field.
                    items:
                      description: ManifestConfigOption represents the configurations
                        of a manifest defined in workload field.
                      properties:
                        conditionRules:
                          description: ConditionRules defines how to set manifestwork
                            conditions for a specific manifest.
                          items:
                            properties:
                              celExpressions:
                                description: |-
                                  CelExpressions defines the CEL expressions to be evaluated for the condition.
                                  Final result is the logical AND of all expressions.
                                items:
                                  type: string
                                type: array
                              condition:
                                description: |-
                                  Condition is the type of condition that is set based on this rule.
                                  Any condition is supported, but certain special conditions can be used to
                                  to control higher level behaviors of the manifestwork.
                                  If the condition is Complete, the manifest will no longer be updated once completed.
                                type: string
                              message:
                                description: Message is set on the condition created
                                  for this rule
                                type: string
                              messageExpression:
                                description: |-
                                  MessageExpression uses a CEL expression to generate a message for the condition
                                  Will override message if both are set and messageExpression returns a non-empty string.
                                  Variables:
                                  - object: The current instance of the manifest
                                  - result: Boolean result of the CEL expressions
                                type: string
                              type:
                                description: |-
                                  Type defines how a manifest should be evaluated for a condition.
                                  It can be CEL, or WellKnownConditions.
                                  If the type is CEL, user should specify the celExpressions field
                                  If the type is WellKnownConditions, certain common types in k8s.io/api will be considered
                                  completed as defined by hardcoded rules.
                                enum:
                                - WellKnownConditions
                                - CEL
                                type: string
                            required:
                            - condition
                            - type
                            type: object
                            x-kubernetes-validations:
                            - message: Condition is required for CEL rules
                              rule: self.type != 'CEL' || self.condition != ""
                          type: array
                          x-kubernetes-list-map-keys:
                          - condition
                          x-kubernetes-list-type: map
                        feedbackRules:
                          description: |-
                            FeedbackRules defines what resource status field should be returned. If it is not set or empty,
                            no feedback rules will be honored.
                          items:
                            properties:
                              jsonPaths:
                                description: JsonPaths defines the json path under
                                  status field to be synced.
                                items:
                                  properties:
                                    name:
                                      description: Name represents the alias name
                                        for this field
                                      type: string
                                    path:
                                      description: |-
                                        Path represents the json path of the field under status.
                                        The path must point to a field with single value in the type of integer, bool or string.
                                        If the path points to a non-existing field, no value will be returned.
                                        If the path points to a structure, map or slice, no value will be returned and the status conddition
                                        of StatusFeedBackSynced will be set as false.
                                        Ref to https://kubernetes.io/docs/reference/kubectl/jsonpath/ on how to write a jsonPath.
                                      type: string
                                    version:
                                      description: |-
                                        Version is the version of the Kubernetes resource.
                                        If it is not specified, the resource with the semantically latest version is
                                        used to resolve the path.
                                      type: string
                                  required:
                                  - name
                                  - path
                                  type: object
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              type:
                                description: |-
                                  Type defines the option of how status can be returned.
                                  It can be jsonPaths or wellKnownStatus.
                                  If the type is JSONPaths, user should specify the jsonPaths field
                                  If the type is WellKnownStatus, certain common fields of status defined by a rule only
                                  for types in in k8s.io/api and open-cluster-management/api will be reported,
                                  If these status fields do not exist, no values will be reported.
                                enum:
                                - WellKnownStatus
                                - JSONPaths
                                type: string
                            required:
                            - type
                            type: object
                          type: array
                        feedbackScrapeType:
                          default: Poll
                          description: FeedbackScrapeType represents the way to monitor
                            resource, it could be Poll or Watch
                          enum:
                          - Poll
                          - Watch
                          type: string
                        resourceIdentifier:
                          description: |-
                            ResourceIdentifier represents the group, resource, name and namespace of a resoure.
                            iff this refers to a resource not created by this manifest work, the related rules will not be executed.
                          properties:
                            group:
                              description: |-
                                Group is the API Group of the Kubernetes resource,
                                empty string indicates it is in core group.
                              type: string
                            name:
                              description: Name is the name of the Kubernetes resource.
                              type: string
                            namespace:
                              description: |-
                                Name is the namespace of the Kubernetes resource, empty string indicates
                                it is a cluster scoped resource.
                              type: string
                            resource:
                              description: Resource is the resource name of the Kubernetes
                                resource.
                              type: string
                          required:
                          - name
                          - resource
                          type: object
                        updateStrategy:
                          description: |-
                            UpdateStrategy defines the strategy to update this manifest. UpdateStrategy is Update
                            if it is not set.
                          properties:
                            serverSideApply:
                              description: |-
                                serverSideApply defines the configuration for server side apply. It is honored only when the
                                type of the updateStrategy is ServerSideApply
                              properties:
                                fieldManager:
                                  default: work-agent
                                  description: |-
                                    FieldManager is the manager to apply the resource. It is work-agent by default, but can be other name with work-agent
                                    as the prefix.
                                  pattern: ^work-agent
                                  type: string
                                force:
                                  description: Force represents to force apply the
                                    manifest.
                                  type: boolean
                                ignoreFields:
                                  description: IgnoreFields defines a list of json
                                    paths in the resource that will not be updated
                                    on the spoke.
                                  items:
                                    properties:
                                      condition:
                                        default: OnSpokePresent
                                        description: |-
                                          Condition defines the condition that the fields should be ignored when apply the resource.
                                          Fields are ignored when condition is met, otherwise no fields are ignored in the apply operation.
                                        enum:
                                        - OnSpokePresent
                                        - OnSpokeChange
                                        type: string
                                      jqPathExpressions:
                                        description: |-
                                          JQPathExpressions defines the list of jq path expressions in the resource to be ignored.
                                          jq expressions provide powerful querying capabilities including array filtering,
                                          conditional selection, and complex transformations.
                                          Reference: https://stedolan.github.io/jq/manual/
                                        items:
                                          type: string
                                        type: array
                                      jsonPaths:
                                        description: |-
                                          JSONPaths defines the list of json path in the resource to be ignored.
                                          Uses Kubernetes JSONPath syntax.
                                        items:
                                          type: string
                                        type: array
                                      jsonPointers:
                                        description: |-
                                          JSONPointers defines the list of JSON Pointers (RFC 6901) in the resource to be ignored.
                                          JSON Pointers provide precise field targeting using a string syntax like "/spec/replicas".
                                          Special characters in keys must be escaped: '~' becomes '~0' and '/' becomes '~1'.
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - condition
                                    type: object
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - condition
                                  x-kubernetes-list-type: map
                              type: object
                            type:
                              default: Update
                              description: |-
                                type defines the strategy to update this manifest, default value is Update.
                                Update type means to update resource by an update call.
                                CreateOnly type means do not update resource based on current manifest.
                                ServerSideApply type means to update resource using server side apply with work-controller as the field manager.
                                If there is conflict, the related Applied condition of manifest will be in the status of False with the
                                reason of ApplyConflict.
                                ReadOnly type means the agent will only check the existence of the resource based on its metadata,
                                statusFeedBackRules can still be used to get feedbackResults.
                              enum:
                              - Update
                              - CreateOnly
                              - ServerSideApply
                              - ReadOnly
                              type: string
                          required:
                          - type
                          type: object
                      required:
                      - resourceIdentifier
                      type: object
                    type: array
                  workload:
                    description: workload represents the manifest workload to be deployed
                      on a managed cluster.
                    properties:
                      manifests:
                        description: manifests represents a list of kubernetes resources
                          to be deployed on a managed cluster.
                        items:
                          description: Manifest represents a resource to be deployed
                            on managed cluster.
                          type: object
                          x-kubernetes-embedded-resource: true
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                type: object
              registration:
                description: registration holds the registration configuration for
                  the addon
                items:
                  description: |-
                    RegistrationSpec describes how to register an addon agent to the hub cluster.
                    With the registration defined, The addon agent can access to kube apiserver with kube style API
                    or other endpoints on hub cluster with client certificate authentication. During the addon
                    registration process, a csr will be created for each Registration on the hub cluster. The
                    CSR will be approved automatically, After the csr is approved on the hub cluster, the klusterlet
                    agent will create a secret in the installNamespace for the addon agent.
                    If the AddOnTemplateRegistrationType type is KubeClient, the secret name will be "{addon name}-hub-kubeconfig"
                    whose content includes key/cert and kubeconfig. Otherwise, If the AddOnTemplateRegistrationType type is
                    CustomSigner the secret name will be "{addon name}-{signer name}-client-cert" whose content
                    includes key/cert.
                  properties:
                    customSigner:
                      description: |-
                        CustomSigner holds the configuration of the CustomSigner type registration
                        required when the Type is CustomSigner
                      properties:
                        signerName:
                          description: signerName is the name of signer that addon
                            agent will use to create csr.
                          maxLength: 571
                          minLength: 5
                          pattern: ^([a-z0-9][a-z0-9-]*[a-z0-9]\.)+[a-z]+\/[a-z0-9-\.]+$
                          type: string
                        signingCA:
                          description: |-
                            SigningCA represents the reference of the secret on the hub cluster to sign the CSR
                            the secret type must be "kubernetes.io/tls"
                            Note: The addon manager will not have permission to access the secret by default, so
                            the user must grant the permission to the addon manager(by creating rolebinding/clusterrolebinding
                            for the addon-manager serviceaccount "addon-manager-controller-sa").
                          properties:
                            name:
                              description: Name of the signing CA secret
                              type: string
                            namespace:
                              description: Namespace of the signing CA secret, the
                                namespace of the addon-manager will be used if it
                                is not set.
                              type: string
                          required:
                          - name
                          type: object
                        subject:
                          description: |-
                            Subject is the user subject of the addon agent to be registered to the hub.
                            If it is not set, the addon agent will have the default subject
                            "subject": {
                              "user": "system:open-cluster-management:cluster:{clusterName}:addon:{addonName}:agent:{agentName}",
                              "groups: ["system:open-cluster-management:cluster:{clusterName}:addon:{addonName}",
                                        "system:open-cluster-management:addon:{addonName}", "system:authenticated"]
                            }
                          properties:
                            groups:
                              description: groups is the user group of the addon agent.
                              items:
                                type: string
                              type: array
                            organizationUnit:
                              description: organizationUnit is the ou of the addon
                                agent
                              items:
                                type: string
                              type: array
                            user:
                              description: user is the user name of the addon agent.
                              type: string
                          type: object
                      required:
                      - signerName
                      - signingCA
                      type: object
                    kubeClient:
                      description: KubeClient holds the configuration of the KubeClient
                        type registration
                      properties:
                        hubPermissions:
                          description: HubPermissions represent the permission configurations
                            of the addon agent to access the hub cluster
                          items:
                            description: |-
                              HubPermissionConfig configures the permission of the addon agent to access the hub cluster.
                              Will create a RoleBinding in the same namespace as the managedClusterAddon to bind the user
                              provided ClusterRole/Role to the "system:open-cluster-management:cluster:<cluster-name>:addon:<addon-name>"
                              Group.
                            properties:
                              currentCluster:
                                description: |-
                                  CurrentCluster contains the configuration of CurrentCluster type binding.
                                  It is required when the type is CurrentCluster.
                                properties:
                                  clusterRoleName:
                                    description: |-
                                      ClusterRoleName is the name of the clusterrole the addon agent is bound. A rolebinding
                                      will be created referring to this cluster role in each cluster namespace.
                                      The user must make sure the clusterrole exists on the hub cluster.
                                    type: string
                                required:
                                - clusterRoleName
                                type: object
                              singleNamespace:
                                description: |-
                                  SingleNamespace contains the configuration of SingleNamespace type binding.
                                  It is required when the type is SingleNamespace
                                properties:
                                  namespace:
                                    description: |-
                                      Namespace is the namespace the addon agent has permissions to bind to. A rolebinding
                                      will be created in this namespace referring to the RoleRef.
                                    type: string
                                  roleRef:
                                    description: |-
                                      RoleRef is an reference to the permission resource. it could be a role or a cluster role,
                                      the user must make sure it exist on the hub cluster.
                                    properties:
                                      apiGroup:
                                        description: APIGroup is the group for the
                                          resource being referenced
                                        type: string
                                      kind:
                                        description: Kind is the type of resource
                                          being referenced
                                        type: string
                                      name:
                                        description: Name is the name of resource
                                          being referenced
                                        type: string
                                    required:
                                    - apiGroup
                                    - kind
                                    - name
                                    type: object
                                    x-kubernetes-map-type: atomic
                                required:
                                - namespace
                                - roleRef
                                type: object
                              type:
                                description: |-
                                  Type of the permissions setting. It defines how to bind the roleRef on the hub cluster. It can be:
                                  - CurrentCluster: Bind the roleRef to the namespace with the same name as the managedCluster.
                                  - SingleNamespace: Bind the roleRef to the namespace specified by SingleNamespaceBindingConfig.
                                enum:
                                - CurrentCluster
                                - SingleNamespace
                                type: string
                            required:
                            - type
                            type: object
                          type: array
                      type: object
                    type:
                      description: |-
                        Type of the registration configuration, it supports:
                        - KubeClient: the addon agent can access the hub kube apiserver with kube style API.
                          the signer name should be "kubernetes.io/kube-apiserver-client". When this type is
                          used, the KubeClientRegistrationConfig can be used to define the permission of the
                          addon agent to access the hub cluster
                        - CustomSigner: the addon agent can access the hub cluster through user-defined endpoints.
                          When this type is used, the CustomSignerRegistrationConfig can be used to define how
                          to issue the client certificate for the addon agent.
                      enum:
                      - KubeClient
                      - CustomSigner
                      type: string
                  required:
                  - type
                  type: object
                type: array
            required:
            - addonName
            - agentSpec
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources: {}
status:
  acceptedNames:
    kind: ""
    plural: ""
  conditions: []
  storedVersions: []
