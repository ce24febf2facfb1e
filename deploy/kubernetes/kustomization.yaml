apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: batchyard

resources:
  - namespace.yaml
  - data.yaml
  - redis.yaml
  - coordinator.yaml
  - worker.yaml
  - console.yaml
  - nightly.yaml

# Set newName to where you have pushed the image.
images:
  - {name: batchyard, newName: batchyard, newTag: 0.1.0}

configMapGenerator:
  - name: settings
    literals:
      - BATCH_COORDINATOR=tcp://coordinator-0:5555,tcp://coordinator-1:5555
      - BATCH_HEALTH_SOCKET=/tmp/health
      - BATCH_LOG_FORMAT=json

patches:
  - {path: hardening.yaml, target: {kind: Deployment|StatefulSet}}

# The nightly job's pod lies deeper than a patch for the others reaches, so it gets a copy of what the console has.
replacements:
  - source: {kind: Deployment, name: console, fieldPath: spec.template.spec.securityContext}
    targets:
      - select: {kind: CronJob}
        fieldPaths: [spec.jobTemplate.spec.template.spec.securityContext]
        options: {create: true}
  - source: {kind: Deployment, name: console, fieldPath: spec.template.spec.containers.0.securityContext}
    targets:
      - select: {kind: CronJob}
        fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.securityContext]
        options: {create: true}
