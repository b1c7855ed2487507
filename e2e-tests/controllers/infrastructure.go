package main

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
)

// The drill's own infrastructure provider. A DrillMachine's server is a Node and nothing more.

var later = ctrl.Result{RequeueAfter: time.Second}

// A builder creates what an object stands for, in the given Cluster.
type builder func(context.Context, *unstructured.Unstructured, client.ObjectKey) error

func addInfrastructure(mgr ctrl.Manager, remote clustercache.ClusterCache) error {
	buildNothing := func(context.Context, *unstructured.Unstructured, client.ObjectKey) error { return nil }
	return errors.Join(
		provision(mgr, "DrillCluster", buildNothing),
		provision(mgr, "DrillMachine", serverBuilder(mgr.GetClient(), remote)),
	)
}

func provision(mgr ctrl.Manager, kind string, build builder) error {
	prototype := &unstructured.Unstructured{}
	prototype.SetAPIVersion("infrastructure.cluster.x-k8s.io/v1beta2")
	prototype.SetKind(kind)
	c := mgr.GetClient()

	return ctrl.NewControllerManagedBy(mgr).For(prototype).WithOptions(workers).Complete(
		reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			object := prototype.DeepCopy()
			if err := c.Get(ctx, request.NamespacedName, object); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			if done, _, _ := unstructured.NestedBool(object.Object, "status", "initialization", "provisioned"); done {
				return ctrl.Result{}, nil
			}
			cluster, err := util.GetClusterFromMetadata(ctx, c, metav1.ObjectMeta{Namespace: object.GetNamespace(), Labels: object.GetLabels()})
			if err != nil || annotations.IsPaused(cluster, object) {
				return later, nil
			}
			err = build(ctx, object, client.ObjectKeyFromObject(cluster))
			if errors.Is(err, clustercache.ErrClusterNotConnected) {
				return later, nil
			} else if err != nil {
				return ctrl.Result{}, err
			}
			return ctrl.Result{}, c.Status().Patch(ctx, object, mergePatch(`{"status":{"initialization":{"provisioned":true}}}`))
		}))
}

// serverBuilder builds a server unless the machine names one already, as real providers do.
func serverBuilder(c client.Client, remote clustercache.ClusterCache) builder {
	return func(ctx context.Context, machine *unstructured.Unstructured, cluster client.ObjectKey) error {
		if id, _, _ := unstructured.NestedString(machine.Object, "spec", "providerID"); id != "" {
			return nil
		}
		workload, err := remote.GetClient(ctx, cluster)
		if err != nil {
			return err
		}
		id := "drill://" + machine.GetName()
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.GetName()}, Spec: corev1.NodeSpec{ProviderID: id}}
		if err := workload.Create(ctx, node); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		return c.Patch(ctx, machine, mergePatch(`{"spec":{"providerID":"`+id+`"}}`))
	}
}

func mergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, []byte(patch))
}
