apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: worker}
    spec:
      # At SIGTERM a worker takes no more work, and finishes what it has. Allow for your longest partition.
      terminationGracePeriodSeconds: 3600
      containers:
        - name: worker
          image: batchyard
          args: [batch-worker, --slots, "2", --key, /keys/worker.key]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: job-environment, optional: true}
          env:
            - name: BATCH_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          livenessProbe:
            exec:
              command: [batch-worker, --probe, live]
            timeoutSeconds: 10
            failureThreshold: 6
            terminationGracePeriodSeconds: 10 # one that hangs cannot drain
          readinessProbe:
            exec:
              command: [batch-worker, --probe, ready]
            timeoutSeconds: 10
          resources:
            requests: {cpu: "2", memory: 512Mi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: key, mountPath: /keys, readOnly: true}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: data}}
        - {name: tmp, emptyDir: {}}
        - name: key
          secret:
            secretName: batchyard
            items: [{key: worker.key, path: worker.key}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 1
  maxReplicas: 20
  metrics:
    # The queue and what is running: by the queue alone, busy workers would be let go as soon as it was empty.
    - type: External
      external:
        metric: {name: batchyard_tasks_queued_or_running}
        target: {type: AverageValue, averageValue: "2"} # a worker's --slots
