package child

import "context"

// Watcher is told when a child starts. It returns what to call with the end of the child's log and its outcome.
type Watcher func(request any) (ended func(log string, answer any, err error))

type watcherKey struct{}

// Watch returns a context under which each child is told to the watcher, and to those that ctx already has.
func Watch(ctx context.Context, watcher Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, Watcher(func(request any) func(string, any, error) {
		outer := announce(ctx, request)
		own := watcher(request)
		return func(log string, answer any, err error) {
			outer(log, answer, err)
			if own != nil {
				own(log, answer, err)
			}
		}
	}))
}

func announce(ctx context.Context, request any) (ended func(log string, answer any, err error)) {
	if watcher, ok := ctx.Value(watcherKey{}).(Watcher); ok {
		return watcher(request)
	}
	return func(string, any, error) {}
}
