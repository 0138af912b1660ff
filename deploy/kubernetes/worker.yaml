apiVersion: apps/v1
kind: Deployment
metadata:
  name: tagloom-worker
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tagloom, app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tagloom, app.kubernetes.io/component: worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: tagloom
          args: [worker, --listen, "0.0.0.0:8471"]
          ports:
            - { name: http, containerPort: 8471 }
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
            requests: { cpu: 500m, memory: 512Mi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
