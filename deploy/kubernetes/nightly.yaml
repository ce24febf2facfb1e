# An example: put your own job in the command, and then take "suspend" out.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: payroll
spec:
  suspend: true
  schedule: "0 4 * * *"
  timeZone: Etc/UTC
  startingDeadlineSeconds: 43200
  jobTemplate:
    spec:
      # A pod that was evicted, or found no coordinator (5), is tried again. A job that failed waits for a person.
      backoffLimit: 6
      podReplacementPolicy: Failed
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget}]
          - action: FailJob
            onExitCodes: {operator: In, values: [1, 2, 3, 4]}
      template:
        spec:
          restartPolicy: Never
          # At SIGTERM, batchctl stops the job at a checkpoint, from which the next pod resumes it.
          terminationGracePeriodSeconds: 300
          automountServiceAccountToken: false
          enableServiceLinks: false
          containers:
            - name: batchctl
              image: batchyard
              # Exit code 6, for an instance that has already completed, counts as success.
              command: [tini, -e, "6", --, sh, -c]
              # The date makes each night an instance of its own.
              args:
                - >-
                  exec batchctl --key /keys/operator.key run /usr/share/batchyard/examples/payroll/payroll.xml
                  input=salaries-$(date +%F).csv db=postgresql://payroll@db/payroll
              envFrom:
                - configMapRef: {name: settings}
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
