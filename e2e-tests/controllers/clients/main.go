// Command clients writes to a management cluster through the libraries of Flux and clusterctl.
//
//	clients sync KUBECONFIG <manifests
//	clients prune KUBECONFIG <manifests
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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterctl "sigs.k8s.io/cluster-api/cmd/clusterctl/client"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"
)

const (
	fluxManager = "kustomize-controller"
	fluxGroup   = "kustomize.toolkit.fluxcd.io"
)

func main() {
	err := errors.New("usage: clients sync KUBECONFIG | prune KUBECONFIG | move FROM TO NAMESPACE | save FROM FOLDER NAMESPACE")
	switch arguments := os.Args[1:]; {
	case len(arguments) == 2 && arguments[0] == "sync":
		err = withFlux(context.Background(), arguments[1], sync)
	case len(arguments) == 2 && arguments[0] == "prune":
		err = withFlux(context.Background(), arguments[1], prune)
	case len(arguments) == 4 && arguments[0] == "move":
		err = move(context.Background(), arguments[1], arguments[3], clusterctl.MoveOptions{ToKubeconfig: clusterctl.Kubeconfig{Path: arguments[2]}})
	case len(arguments) == 4 && arguments[0] == "save":
		err = move(context.Background(), arguments[1], arguments[3], clusterctl.MoveOptions{ToDirectory: arguments[2]})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "clients:", err)
		os.Exit(1)
	}
}

type fluxAction func(context.Context, *ssa.ResourceManager, []*unstructured.Unstructured) (*ssa.ChangeSet, error)

func withFlux(ctx context.Context, kubeconfig string, action fluxAction) error {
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
	manager := ssa.NewResourceManager(c, nil, ssa.Owner{Field: fluxManager, Group: fluxGroup})
	changes, err := action(ctx, manager, objects)
	if err == nil {
		fmt.Println(changes)
	}
	return err
}

// sync applies manifests as Flux's kustomize-controller does, which undoes what kubectl has changed.
func sync(ctx context.Context, manager *ssa.ResourceManager, objects []*unstructured.Unstructured) (*ssa.ChangeSet, error) {
	options := ssa.DefaultApplyOptions()
	options.Cleanup.FieldManagers = []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
		{Name: "before-first-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
		{Name: fluxManager, OperationType: metav1.ManagedFieldsOperationUpdate},
	}
	return manager.ApplyAll(ctx, objects, options)
}

// prune deletes manifests as kustomize-controller does once they have left Git.
func prune(ctx context.Context, manager *ssa.ResourceManager, objects []*unstructured.Unstructured) (*ssa.ChangeSet, error) {
	options := ssa.DefaultDeleteOptions()
	options.Exclusions = map[string]string{fluxGroup + "/prune": "disabled", fluxGroup + "/reconcile": "disabled"}
	return manager.DeleteAll(ctx, objects, options)
}

func move(ctx context.Context, from, namespace string, options clusterctl.MoveOptions) error {
	// A configuration in memory keeps clusterctl from reading the user's own.
	configuration, err := config.New(ctx, "", config.InjectReader(config.NewMemoryReader()))
	if err != nil {
		return err
	}
	mover, err := clusterctl.New(ctx, "", clusterctl.InjectConfig(configuration))
	if err != nil {
		return err
	}
	options.FromKubeconfig, options.Namespace = clusterctl.Kubeconfig{Path: from}, namespace
	return mover.Move(ctx, options)
}
