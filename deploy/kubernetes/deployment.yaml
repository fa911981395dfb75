apiVersion: apps/v1
kind: Deployment
metadata:
  name: imgcl
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: imgcl
      app.kubernetes.io/component: server
  strategy:
    rollingUpdate: # needs no spare GPU
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: imgcl
        app.kubernetes.io/component: server
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would start with IMGCL_, as settings do
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: imgcl
          image: imgcl
          args: [serve, "--listen=:8080"]
          envFrom:
            - configMapRef: {name: imgcl, optional: true}
            - secretRef: {name: imgcl, optional: true}
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests:
              cpu: "4"
            limits:
              cpu: "4"
              memory: 8Gi
              nvidia.com/gpu: 1 # remove this line to run on the CPU
          startupProbe: # allows 5 minutes for compiling the kernels
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop: # SIGTERM closes the port, so first let the Service drop this pod
              exec:
                command: [sleep, "5"]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: kernels
              mountPath: /var/cache/imgcl
      volumes:
        - name: kernels
          emptyDir: {}
