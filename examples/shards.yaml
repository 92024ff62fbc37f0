# One load from eight pods, as an Indexed Job. It is tested with several processes, and has not met a cluster.
#
#   START_AT=$(date -u -d '+3 minutes' +%FT%TZ) envsubst '$START_AT' < shards.yaml | kubectl create -f -
#   weir save_result shard-*    # in the volume, once the job has ended
#
# The pods' clocks must agree, and the volume must be writable from all of them.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: load-
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A second try would start late. A shard that exits with 1 has a verdict, and must not end the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: weir
          image: your-image-with-weir-and-the-log
          command: [sh, -c]
          args:
            - >-
              exec npx --no weir feed http://shop:8080 --from access.log --rate 80k --duration 5m
              --shard "`expr $JOB_COMPLETION_INDEX + 1`/8" --start-at "$START_AT"
              --output "/results/shard-$JOB_COMPLETION_INDEX"
          resources:
            requests: { cpu: "1" }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: load-results }
