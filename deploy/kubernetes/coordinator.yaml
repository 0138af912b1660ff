apiVersion: v1
kind: Service
metadata:
  name: tagloom
spec:
  selector: { app.kubernetes.io/name: tagloom, app.kubernetes.io/component: coordinator }
  # A task's files and the task must reach the same coordinator.
  sessionAffinity: ClientIP
  ports:
    - { name: http, port: 8470, targetPort: http }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tagloom-coordinator
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: tagloom, app.kubernetes.io/component: coordinator }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tagloom, app.kubernetes.io/component: coordinator }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: coordinator
          image: tagloom
          args: [coordinator, --listen, "0.0.0.0:8470"]
          ports:
            - { name: http, containerPort: 8470 }
          envFrom:
            - configMapRef: { name: tagloom }
            - secretRef: { name: tagloom }
          # Only readiness depends on Kafka, so an outage restarts nothing.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
