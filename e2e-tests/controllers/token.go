package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// While a namespace has a Secret of this name, the provider sees none of its servers.
const wrongToken = "wrong-token"

func (i infrastructure) hasWrongToken(ctx context.Context, namespace string) (bool, error) {
	err := i.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: wrongToken}, &corev1.Secret{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// giveUp does what Hetzner's provider does when it cannot find a server: it has the Machine
// remediated, and fails its own object for good.
func (i infrastructure) giveUp(ctx context.Context, machine *unstructured.Unstructured, owner *clusterv1.Machine) error {
	mark := fmt.Sprintf(`{"metadata":{"annotations":{%q:""}}}`, clusterv1.RemediateMachineAnnotation)
	if err := i.client.Patch(ctx, owner, mergePatch(mark)); err != nil {
		return err
	}
	failure := `{"status":{"failureReason":"UpdateError","failureMessage":"the server no longer exists"}}`
	if err := i.client.Status().Patch(ctx, machine, mergePatch(failure)); err != nil {
		return err
	}
	return errGivenUp
}

func hasFailed(object *unstructured.Unstructured) bool {
	reason, _, _ := unstructured.NestedString(object.Object, "status", "failureReason")
	return reason != ""
}
