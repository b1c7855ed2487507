# Written by `make policies` from the rules and policies/settings.yaml.
controllers:
- system:serviceaccount:*:capi-manager
- system:serviceaccount:*:k0smotron-controller-manager
- system:serviceaccount:capi-k3s-control-plane-system:default
- system:serviceaccount:*:capi-kamaji-controller-manager
- system:serviceaccount:*:capi-kubeadm-control-plane-manager
- system:serviceaccount:*:rke2-control-plane-manager
- system:serviceaccount:cacppt-system:default
- system:serviceaccount:kube-system:generic-garbage-collector
- system:serviceaccount:kube-system:namespace-controller
- system:kube-controller-manager
label: capi-guard/restore-mode
