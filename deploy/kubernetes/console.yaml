# The web console, the REST API, and the metrics that the workers scale on.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: console
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: console}
  template:
    metadata:
      labels: {app.kubernetes.io/name: console}
    spec:
      containers:
        - name: console
          image: batchyard
          args: [batchctl, web, --listen, "0.0.0.0:8080", --key, /keys/operator.key,
                 --host, console, --host, console.batchyard.svc]
          envFrom:
            - configMapRef: {name: settings}
          env:
            - name: BATCH_TOKEN
              valueFrom:
                secretKeyRef: {name: batchyard, key: token}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 64Mi}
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
            items: [{key: operator.key, path: operator.key}]
---
apiVersion: v1
kind: Service
metadata:
  name: console
spec:
  selector: {app.kubernetes.io/name: console}
  ports:
    - {name: http, port: 8080}
