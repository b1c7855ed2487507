package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/secret"
)

// The drill's own infrastructure provider. It turns DrillMachines into the servers of cloud.go.

const (
	idPrefix  = "drill://"
	finalizer = "infrastructure.cluster.x-k8s.io/drill"
)

var (
	later      = ctrl.Result{RequeueAfter: time.Second}
	errNoOwner = errors.New("no Machine owns it yet")
	errGivenUp = errors.New("its server was not found")
)

type infrastructure struct {
	client client.Client
	live   client.Reader
	remote clustercache.ClusterCache
	cloud  *cloud
}

// An action builds or destroys what an object of the given Cluster stands for.
type action func(context.Context, *unstructured.Unstructured, *clusterv1.Cluster) error

func addInfrastructure(mgr ctrl.Manager, remote clustercache.ClusterCache, servers *cloud) error {
	i := infrastructure{mgr.GetClient(), mgr.GetAPIReader(), remote, servers}
	nothing := func(context.Context, *unstructured.Unstructured, *clusterv1.Cluster) error { return nil }
	return errors.Join(
		i.watch(mgr, "DrillCluster", i.buildEndpoint, nothing),
		i.watch(mgr, "DrillMachine", i.buildServer, i.destroyServer),
	)
}

func (i infrastructure) watch(mgr ctrl.Manager, kind string, build, destroy action) error {
	prototype := &unstructured.Unstructured{}
	prototype.SetAPIVersion("infrastructure.cluster.x-k8s.io/v1beta2")
	prototype.SetKind(kind)

	return ctrl.NewControllerManagedBy(mgr).For(prototype).WithOptions(workers).Complete(
		reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			object := prototype.DeepCopy()
			if err := i.live.Get(ctx, request.NamespacedName, object); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			result, err := i.reconcile(ctx, object, build, destroy)
			if errors.Is(err, clustercache.ErrClusterNotConnected) || errors.Is(err, errNoOwner) || errors.Is(err, errGivenUp) {
				return later, nil
			}
			return result, err
		}))
}

func (i infrastructure) reconcile(ctx context.Context, object *unstructured.Unstructured, build, destroy action) (ctrl.Result, error) {
	isDeleted := object.GetDeletionTimestamp() != nil
	if !isDeleted && controllerutil.AddFinalizer(object, finalizer) {
		return ctrl.Result{}, i.client.Update(ctx, object)
	}
	if done, _, _ := unstructured.NestedBool(object.Object, "status", "initialization", "provisioned"); (done || hasFailed(object)) && !isDeleted {
		return ctrl.Result{}, nil
	}
	cluster, err := util.GetClusterFromMetadata(ctx, i.client, metav1.ObjectMeta{Namespace: object.GetNamespace(), Labels: object.GetLabels()})
	if err != nil || annotations.IsPaused(cluster, object) {
		return later, nil
	}
	if isDeleted {
		if err := destroy(ctx, object, cluster); err != nil {
			return ctrl.Result{}, err
		}
		controllerutil.RemoveFinalizer(object, finalizer)
		return ctrl.Result{}, i.client.Update(ctx, object)
	}
	if err := build(ctx, object, cluster); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, i.client.Status().Patch(ctx, object, mergePatch(`{"status":{"initialization":{"provisioned":true}}}`))
}

// buildEndpoint hands out a new address if the cluster has none, as a cloud's load balancer would.
// No API server answers there. The network is found by the object's name, or else built.
func (i infrastructure) buildEndpoint(ctx context.Context, object *unstructured.Unstructured, cluster *clusterv1.Cluster) error {
	if err := i.cloud.buildNetwork(cluster.Namespace, object.GetName()); err != nil {
		return err
	}
	if _, found, _ := unstructured.NestedMap(object.Object, "spec", "controlPlaneEndpoint"); found || cluster.Spec.ControlPlaneEndpoint.IsValid() {
		return nil
	}
	return i.client.Patch(ctx, object, mergePatch(fmt.Sprintf(`{"spec":{"controlPlaneEndpoint":{"host":%q,"port":%d}}}`, loopback, i.cloud.kubeletPort)))
}

// buildServer builds a server for any machine whose own it does not find, as real providers do.
func (i infrastructure) buildServer(ctx context.Context, machine *unstructured.Unstructured, cluster *clusterv1.Cluster) error {
	isBlind, err := i.hasWrongToken(ctx, cluster.Namespace)
	if err != nil {
		return err
	}
	if _, exists := i.cloud.folderOf(serverName(machine)); exists && !isBlind {
		return nil
	}
	owner, err := util.GetOwnerMachine(ctx, i.client, metav1.ObjectMeta{Namespace: machine.GetNamespace(), OwnerReferences: machine.GetOwnerReferences()})
	if err != nil || owner == nil {
		return errors.Join(err, errNoOwner)
	}
	if isBlind && serverName(machine) != "" {
		return i.giveUp(ctx, machine, owner)
	}
	key := client.ObjectKeyFromObject(cluster)
	order := serverOrder{name: machine.GetName(), site: cluster.Namespace, version: owner.Spec.Version}
	order.providerID = idPrefix + order.name
	order.apiServer = cluster.Spec.ControlPlaneEndpoint.String()
	if order.workload, err = i.remote.GetClient(ctx, key); err != nil {
		return err
	}
	if util.IsControlPlaneMachine(owner) {
		authority, err := secret.Get(ctx, i.live, key, secret.EtcdCA)
		if err != nil {
			return err
		}
		order.etcdAuthority = authority.Data
	}
	if err := i.cloud.build(ctx, order); err != nil {
		return err
	}
	return i.client.Patch(ctx, machine, mergePatch(`{"spec":{"providerID":"`+order.providerID+`"}}`))
}

func (i infrastructure) destroyServer(_ context.Context, machine *unstructured.Unstructured, _ *clusterv1.Cluster) error {
	return i.cloud.destroy(serverName(machine))
}

func serverName(machine *unstructured.Unstructured) string {
	id, _, _ := unstructured.NestedString(machine.Object, "spec", "providerID")
	return strings.TrimPrefix(id, idPrefix)
}

func mergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, []byte(patch))
}
