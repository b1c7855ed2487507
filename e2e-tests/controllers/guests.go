package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/secret"
)

// A simulated cloud runs no operating system. bootGuests stands in for it: each Machine for which a
// real provider has reported a server gets a Node, and on a control plane an etcd member.
func bootGuests(ctx context.Context, management client.Client, servers *cloud) error {
	booted := map[string]bool{}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(500 * time.Millisecond):
		}
		var machines clusterv1.MachineList
		if err := management.List(ctx, &machines); err != nil {
			fmt.Fprintln(os.Stderr, "listing Machines:", err)
		}
		for _, machine := range machines.Items {
			if machine.Spec.ProviderID == "" || booted[machine.Spec.ProviderID] {
				continue
			}
			if err := bootGuest(ctx, management, servers, &machine); err != nil {
				fmt.Fprintf(os.Stderr, "booting %s: %v\n", machine.Name, err)
				continue
			}
			booted[machine.Spec.ProviderID] = true
		}
	}
}

func bootGuest(ctx context.Context, management client.Client, servers *cloud, machine *clusterv1.Machine) error {
	cluster, err := util.GetClusterByName(ctx, management, machine.Namespace, machine.Spec.ClusterName)
	if err != nil {
		return err
	}
	key := client.ObjectKeyFromObject(cluster)
	order := serverOrder{
		name:       machine.Name,
		site:       machine.Namespace,
		version:    machine.Spec.Version,
		providerID: machine.Spec.ProviderID,
		apiServer:  cluster.Spec.ControlPlaneEndpoint.String(),
	}
	if order.workload, err = workloadClient(ctx, management, key); err != nil {
		return err
	}
	if util.IsControlPlaneMachine(machine) {
		authority, err := secret.Get(ctx, management, key, secret.EtcdCA)
		if err != nil {
			return err
		}
		order.etcdAuthority = authority.Data
	}
	return servers.build(ctx, order)
}

func workloadClient(ctx context.Context, management client.Client, cluster client.ObjectKey) (client.Client, error) {
	kubeconfig, err := secret.Get(ctx, management, cluster, secret.Kubeconfig)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig.Data[secret.KubeconfigDataName])
	if err != nil {
		return nil, err
	}
	return client.New(config, client.Options{})
}
