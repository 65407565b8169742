package app

import (
	"context"

	"github.com/containerd/containerd"
	"github.com/containerd/containerd/cio"
	"github.com/containerd/containerd/errdefs"
	"github.com/containerd/containerd/images"
	"github.com/containerd/containerd/namespaces"
	"github.com/containerd/containerd/oci"
	"github.com/containerd/containerd/platforms"
)

// Start runs an image, which it pulls if need be.
func Start(ctx context.Context, client *containerd.Client, name string) (containerd.Task, error) {
	ctx = namespaces.WithNamespace(ctx, "app")
	image, err := client.GetImage(ctx, name)
	if errdefs.IsNotFound(err) {
		image, err = client.Pull(ctx, name, containerd.WithPlatform(platforms.DefaultString()))
	}
	if err != nil {
		return nil, err
	}
	container, err := client.NewContainer(ctx, "app", containerd.WithNewSpec(oci.WithImageConfig(image)))
	if err != nil {
		return nil, err
	}
	return container.NewTask(ctx, cio.NullIO)
}

// List returns the images that are present.
func List(ctx context.Context, client *containerd.Client) ([]images.Image, error) {
	return client.ImageService().List(ctx)
}
