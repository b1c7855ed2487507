// Command vcenter serves one simulated vCenter at the address that it is given. It is vcsim, with an
// address for each guest, and with users who find only their own virtual machines.
// /inventory/USER lists those.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/vmware/govmomi/simulator"
	_ "github.com/vmware/govmomi/vapi/simulator" // The provider logs in to the REST API too.
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type vcenter struct {
	model *simulator.Model
	// The user who asked for each clone, by the clone's name.
	owners sync.Map
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: vcenter HOST:PORT")
	}
	model := simulator.VPX()
	model.Host = 0
	model.ClusterHost = 1
	model.Machine = 1
	if err := model.Create(); err != nil {
		log.Fatal(err)
	}
	center := &vcenter{model: model}
	model.Map().Handler = center.keepUsersApart
	model.Service.RegisterEndpoints = true
	model.Service.Listen = &url.URL{Host: os.Args[1]}
	model.Service.HandleFunc("/inventory/{user}", center.serveInventory)
	model.Service.NewServer()
	center.leaseAddresses()
}

// keepUsersApart runs before each call. vcsim stores permissions, but its FindByUuid ignores them.
func (center *vcenter) keepUsersApart(call *simulator.Context, method *simulator.Method) (mo.Reference, types.BaseMethodFault) {
	if call.Session == nil {
		return nil, nil
	}
	switch request := method.Body.(type) {
	case *types.CloneVM_Task:
		center.owners.Store(request.Name, call.Session.UserName)
	case *types.FindByUuid:
		center.forEachClone(func(_ *simulator.Context, machine *simulator.VirtualMachine, owner string) {
			if machine.Config.Uuid == request.Uuid && owner != call.Session.UserName {
				request.Uuid = "hidden"
			}
		})
	}
	return nil, nil
}

// forEachClone holds the machine's lock during the visit.
func (center *vcenter) forEachClone(visit func(ctx *simulator.Context, machine *simulator.VirtualMachine, owner string)) {
	service := center.model.Service.Context
	ctx := &simulator.Context{Context: service.Context, Map: service.Map, Session: service.Session}
	for _, entity := range service.Map.All("VirtualMachine") {
		machine := entity.(*simulator.VirtualMachine)
		ctx.WithLock(machine, func() {
			if owner, isClone := center.owners.Load(machine.Name); isClone {
				visit(ctx, machine, owner.(string))
			}
		})
	}
}

// serveInventory lists a user's machines, each by its name and its UUID.
func (center *vcenter) serveInventory(response http.ResponseWriter, request *http.Request) {
	machines := []string{}
	center.forEachClone(func(_ *simulator.Context, machine *simulator.VirtualMachine, owner string) {
		if owner == request.PathValue("user") {
			machines = append(machines, machine.Name+" "+machine.Config.Uuid)
		}
	})
	slices.Sort(machines)
	if err := json.NewEncoder(response).Encode(machines); err != nil {
		log.Print(err)
	}
}

// No guest runs in vcsim, so none reports an address, and the provider would wait for one for ever.
func (center *vcenter) leaseAddresses() {
	address := netip.MustParseAddr("192.0.2.0")
	for range time.Tick(300 * time.Millisecond) {
		center.forEachClone(func(ctx *simulator.Context, machine *simulator.VirtualMachine, _ string) {
			if machine.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOn || machine.Guest.IpAddress != "" {
				return
			}
			address = address.Next()
			cards := slices.Clone(machine.Guest.Net)
			for i := range cards {
				cards[i].IpAddress = []string{address.String()}
			}
			ctx.Update(machine, []types.PropertyChange{
				{Name: "guest.ipAddress", Val: address.String()},
				{Name: "guest.net", Val: cards},
			})
		})
	}
}
