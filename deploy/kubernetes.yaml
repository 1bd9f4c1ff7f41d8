# Read-only replicas of lathe over the repositories in one volume. docs/containers.md says what to make first, and
# what replicas share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lathe
spec:
  replicas: 2
  selector:
    matchLabels: {app: lathe}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: lathe}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: lathe
          image: localhost/lathe:latest
          imagePullPolicy: IfNotPresent
          # Each folder of the volume is a project. A client's token, not the name it dials, is what lets it in.
          command: [sh, -c, "exec lathe mcp serve --http --read-only --allow-host '*' --project /projects/*/"]
          env:
            - name: LATHE_MCP_TOKEN
              valueFrom:
                secretKeyRef: {name: lathe, key: token}
          livenessProbe:
            httpGet: {path: /healthz, port: 8000}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: 8000}
            periodSeconds: 2
          lifecycle:
            # Connections go on arriving until every node has dropped this pod.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: projects, mountPath: /projects, readOnly: true}
            - {name: state, mountPath: /var/lib/lathe}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: projects
          persistentVolumeClaim: {claimName: lathe-projects, readOnly: true}
        - {name: state, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: lathe
spec:
  selector: {app: lathe}
  ports:
    - {name: http, port: 8000, targetPort: 8000}
