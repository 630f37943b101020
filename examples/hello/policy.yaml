# When a release spends its failure budget, the clusters that took it go back to the last good one.
apiVersion: wheelwright.dev/v1alpha1
kind: AddOnPolicy
metadata:
  name: hello
spec:
  onFailure: Rollback
