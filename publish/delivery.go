package publish

import "context"

// Delivery is a release that has passed every check for one destination. Nothing has been sent yet, so a caller with
// several destinations can prepare them all before the first gets anything.
type Delivery interface {
	// Send publishes what the destination lacks. In a dry run it only lists that.
	Send(ctx context.Context) ([]Artifact, error)
	// Close removes the files that were made for the delivery.
	Close()
}

// Deliver sends a delivery and closes it.
func Deliver(ctx context.Context, delivery Delivery) ([]Artifact, error) {
	defer delivery.Close()
	return delivery.Send(ctx)
}
