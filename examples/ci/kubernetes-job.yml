# Audits three prompts, one in each pod; docs/scaling.md explains it.
apiVersion: batch/v1
kind: Job
metadata:
  name: leakgauge
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # Playing again after a leak or an inconclusive run would be fishing for a pass.
      - action: FailIndex
        onExitCodes: { containerName: audit, operator: In, values: [1, 2, 3] }
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: audit
          # Your own image, with leakgauge and a shell.
          image: leakgauge:0.1.0
          command:
            - sh
            - -c
            - |
              run=/runs/run
              leakgauge run "/audits/$JOB_COMPLETION_INDEX.toml" --out "$run" --json
              status=$?
              if [ "$status" -eq 4 ]; then
                sleep 60
                exec leakgauge resume "$run" --json
              fi
              exit "$status"
          env:
            - name: OPENAI_API_KEY
              valueFrom:
                secretKeyRef: { name: leakgauge-keys, key: OPENAI_API_KEY }
          resources:
            requests: { cpu: 250m, memory: 128Mi }
          volumeMounts:
            - { name: audits, mountPath: /audits, readOnly: true }
            - { name: runs, mountPath: /runs }
      volumes:
        - name: audits
          secret: { secretName: leakgauge-audits }
        - name: runs
          emptyDir: {}
