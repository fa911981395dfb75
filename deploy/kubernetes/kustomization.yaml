# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
images:
  - name: imgcl
    newName: registry.example.com/imgcl # where you pushed docker/Dockerfile's image
    newTag: latest
