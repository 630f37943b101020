# A release whose pods never get ready.
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: AddOnTemplate
metadata:
  name: hello
spec:
  addonName: hello
  agentSpec:
    workload:
      manifests:
        - apiVersion: v1
          kind: Namespace
          metadata:
            name: hello
        - apiVersion: v1
          kind: ConfigMap
          metadata:
            name: page
            namespace: hello
          data:
            index.html: Hello from {{CLUSTER_NAME}}
        - apiVersion: apps/v1
          kind: Deployment
          metadata:
            name: web
            namespace: hello
          spec:
            replicas: 2
            minReadySeconds: 2
            selector:
              matchLabels:
                app: web
            template:
              metadata:
                labels:
                  app: web
              spec:
                containers:
                  - name: web
                    image: nginx:broken
                    readinessProbe:
                      httpGet:
                        port: 80
                    volumeMounts:
                      - name: page
                        mountPath: /usr/share/nginx/html
                volumes:
                  - name: page
                    configMap:
                      name: page
