apiVersion: v1
kind: Service
metadata:
  name: imgcl
spec:
  selector:
    app.kubernetes.io/name: imgcl
    app.kubernetes.io/component: server
  ports:
    - name: http
      port: 80
      targetPort: http
