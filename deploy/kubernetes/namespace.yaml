apiVersion: v1
kind: Namespace
metadata:
  name: batchyard
  labels:
    pod-security.kubernetes.io/enforce: restricted
