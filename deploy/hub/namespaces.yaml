apiVersion: v1
kind: Namespace
metadata:
  name: wheelwright-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: wheelwright-snapshots
