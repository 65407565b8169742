// A scheduler of one's own, which is a common reason to import k8s.io/kubernetes and pin its staging modules.
package main

import (
	"fmt"
	"os"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-base/cli"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper/qos"
)

func main() {
	fmt.Println("a pod without requests is", qos.GetPodQOS(&v1.Pod{}))
	os.Exit(cli.Run(app.NewSchedulerCommand()))
}
