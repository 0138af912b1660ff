# Set the image and the brokers, create the secret "tagloom" (docs/install.md), then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - coordinator.yaml
  - worker.yaml
  # Needs KEDA and Prometheus. Without them, leave it out and use `kubectl scale`.
  - autoscaling.yaml
images:
  - name: tagloom
    newName: registry.example.com/tagloom
    newTag: 0.1.0
configMapGenerator:
  - name: tagloom
    literals:
      - TAGLOOM_BROKERS=kafka:9092
      - TAGLOOM_URL=http://tagloom:8470
      - TAGLOOM_LOG_FORMAT=json
      - TAGLOOM_MEMORY=256M
