# One batch on four pods. Set the image, the claims and the options, then: kubectl create -f job.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: imgcl-convert
spec:
  completionMode: Indexed
  completions: 4 # also in --shard
  parallelism: 4
  backoffLimitPerIndex: 2 # so a bad file in one shard does not stop the others
  podFailurePolicy:
    rules:
      - action: FailJob # a usage error
        onExitCodes: {operator: In, values: [2]}
      - action: Ignore # an eviction
        onPodConditions: [{type: DisruptionTarget}]
  template:
    metadata:
      labels:
        app.kubernetes.io/name: imgcl
        app.kubernetes.io/component: batch
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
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
          image: registry.example.com/imgcl
          args:
            - convert
            - /data/in
            - --output=/data/out/
            - --width=400,1600
            - --format=jpeg
            - --shard=$(JOB_COMPLETION_INDEX)/4
            - --skip-existing # a pod that starts again resumes
          resources:
            requests:
              cpu: "4"
            limits:
              cpu: "4"
              memory: 8Gi
              nvidia.com/gpu: 1 # remove this line to run on the CPU
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: kernels, mountPath: /var/cache/imgcl}
            - {name: in, mountPath: /data/in, readOnly: true}
            - {name: out, mountPath: /data/out}
      volumes:
        - name: kernels
          emptyDir: {}
        - name: in
          persistentVolumeClaim: {claimName: photos, readOnly: true}
        - name: out # ReadWriteMany, and writable by user 10001
          persistentVolumeClaim: {claimName: thumbnails}
