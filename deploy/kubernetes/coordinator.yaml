# One leads, and the other stands by.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  replicas: 2
  podManagementPolicy: Parallel
  serviceName: coordinator
  selector:
    matchLabels: {app.kubernetes.io/name: coordinator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: coordinator}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: coordinator}
      containers:
        - name: coordinator
          image: batchyard
          args: [batch-coordinator, --listen, "tcp://0.0.0.0:5555", --key, /keys/coordinator.key]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: job-environment, optional: true}
          env:
            # Jobs' listeners run in this pod too, but see no variable that starts with BATCH_.
            - name: BATCH_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: batchyard, key: redis-password}
            - {name: BATCH_REDIS, value: "redis://:$(BATCH_REDIS_PASSWORD)@redis:6379"}
          ports:
            - {name: batch, containerPort: 5555}
          livenessProbe:
            exec:
              command: [batch-coordinator, --probe, live]
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            exec:
              command: [batch-coordinator, --probe, ready]
            timeoutSeconds: 10
          resources:
            requests: {cpu: 250m, memory: 256Mi}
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
            items: [{key: coordinator.key, path: coordinator.key}]
---
# Workers and batchctl connect to both and heed the one that leads, so each has a Service of its own.
apiVersion: v1
kind: Service
metadata:
  name: coordinator-0
spec:
  selector: {statefulset.kubernetes.io/pod-name: coordinator-0}
  publishNotReadyAddresses: true
  ports:
    - {name: batch, port: 5555}
---
apiVersion: v1
kind: Service
metadata:
  name: coordinator-1
spec:
  selector: {statefulset.kubernetes.io/pod-name: coordinator-1}
  publishNotReadyAddresses: true
  ports:
    - {name: batch, port: 5555}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coordinator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: coordinator}
