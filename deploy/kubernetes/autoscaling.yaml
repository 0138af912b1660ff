apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: tagloom-worker
spec:
  scaleTargetRef: { name: tagloom-worker }
  minReplicaCount: 2
  # A task has 8 shards by default, and a shard one worker.
  maxReplicaCount: 8
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each change of size moves shards.
        scaleUp: { stabilizationWindowSeconds: 60 }
        scaleDown: { stabilizationWindowSeconds: 600 }
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus:9090
        # A worker for each 200,000 messages of lag. Workers cannot help a task that is paused, stopped or retrying.
        threshold: "200000"
        query: >-
          sum(max by (task) (tagloom_task_lag_messages{collection="default"})
          and on (task) tagloom_task_state{state="running"} == 1) or vector(0)
