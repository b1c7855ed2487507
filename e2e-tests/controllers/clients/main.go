// Command clients writes to a management cluster through the libraries of Flux and clusterctl.
//
//	clients sync KUBECONFIG <manifests
//	clients move FROM_KUBECONFIG TO_KUBECONFIG NAMESPACE
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterctl "sigs.k8s.io/cluster-api/cmd/clusterctl/client"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"
)

const fluxManager = "kustomize-controller"

func main() {
	err := errors.New("usage: clients sync KUBECONFIG | move FROM TO NAMESPACE")
	switch arguments := os.Args[1:]; {
	case len(arguments) == 2 && arguments[0] == "sync":
		err = sync(context.Background(), arguments[1])
	case len(arguments) == 4 && arguments[0] == "move":
		err = move(context.Background(), arguments[1], arguments[2], arguments[3])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "clients:", err)
		os.Exit(1)
	}
}

// sync applies manifests as Flux's kustomize-controller does, which undoes what kubectl has changed.
func sync(ctx context.Context, kubeconfig string) error {
	restConfig, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	c, err := client.New(restConfig, client.Options{})
	if err != nil {
		return err
	}
	objects, err := utils.ReadObjects(os.Stdin)
	if err != nil {
		return err
	}
	options := ssa.DefaultApplyOptions()
	options.Cleanup.FieldManagers = []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
		{Name: "before-first-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
		{Name: fluxManager, OperationType: metav1.ManagedFieldsOperationUpdate},
	}
	manager := ssa.NewResourceManager(c, nil, ssa.Owner{Field: fluxManager, Group: "kustomize.toolkit.fluxcd.io"})
	changes, err := manager.ApplyAll(ctx, objects, options)
	if err == nil {
		fmt.Println(changes)
	}
	return err
}

func move(ctx context.Context, from, to, namespace string) error {
	// A configuration in memory keeps clusterctl from reading the user's own.
	configuration, err := config.New(ctx, "", config.InjectReader(config.NewMemoryReader()))
	if err != nil {
		return err
	}
	mover, err := clusterctl.New(ctx, "", clusterctl.InjectConfig(configuration))
	if err != nil {
		return err
	}
	return mover.Move(ctx, clusterctl.MoveOptions{
		FromKubeconfig: clusterctl.Kubeconfig{Path: from},
		ToKubeconfig:   clusterctl.Kubeconfig{Path: to},
		Namespace:      namespace,
	})
}
