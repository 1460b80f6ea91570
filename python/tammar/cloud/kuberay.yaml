# Three pods for the KubeRay operator, 1.6 or later.
#
# Put in an image of yours that has tammar[ray], ray[default] and wget, and its version of Ray.
# Then, with your program in the image:
#   kubectl apply -f kuberay.yaml
#   kubectl exec "$(kubectl get pod -l ray.io/cluster=tammar,ray.io/node-type=head -o name)" \
#     -- python program.py

apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: tammar
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token
  headGroupSpec:
    rayStartParams: {}
    template: &pod
      spec:
        containers:
          - name: ray
            image: YOUR_IMAGE
            # A worker sees the machine's cores, not this quota: set `threads` to match.
            resources:
              requests: {cpu: "8", memory: 32Gi}
              limits: {cpu: "8", memory: 32Gi}
            # For spill files and the outputs kept for recovery.
            volumeMounts:
              - {name: scratch, mountPath: /tmp}
        volumes:
          - {name: scratch, emptyDir: {}}
  workerGroupSpecs:
    - groupName: workers
      replicas: 2
      minReplicas: 2
      maxReplicas: 2
      rayStartParams: {}
      template: *pod
