package jobs

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/oci"
)

// format is all that the jobs know of one way out.
type format struct {
	// names are what --format takes, the usual one first, and writes says what that gives.
	names  []string
	writes string
	pack   step[[]publish.Artifact]

	// destination shows what publish takes, and scheme is how that starts. example and about are for the help.
	// A format without a destination is not for users, and is only packed.
	destination, scheme, example, about string
	prepare                             step[publish.Delivery]
	// access tries the right to publish, with no release. known is false if the try did not tell.
	access func(ctx context.Context, address string, log io.Writer) (known bool, err error)

	// flags lists those that apply to it, of the flags that only some formats take.
	flags []string
	// limits lists the well-known destinations of its kind.
	limits []publish.Limits
	// besideRelease makes the release's own folder the default for --out.
	besideRelease bool
	// carriesIndex is true if what is published has an index to pin.
	carriesIndex bool
}

// settings are the configuration, and the flags that a format's package does not find in the release's options.
type settings struct {
	config      *config.Config
	tag, prefix string
	llamaSharp  bool
	// nodeLlamaCpp is the version that --layout asks for.
	nodeLlamaCpp string
	runnable     oci.Runnable
}

// step packs into a folder, or prepares the delivery to an address.
type step[T any] func(ctx context.Context, rel *publish.Release, where string, s settings) (T, error)

// plain makes a step of a function that needs no settings.
func plain[T any](do func(context.Context, *publish.Release, string) (T, error)) step[T] {
	return func(ctx context.Context, rel *publish.Release, where string, _ settings) (T, error) {
		return do(ctx, rel, where)
	}
}

// with makes a step of a function whose last argument follows from the settings.
func with[T, A any](
	do func(context.Context, *publish.Release, string, A) (T, error),
	argument func(settings) A,
) step[T] {
	return func(ctx context.Context, rel *publish.Release, where string, s settings) (T, error) {
		return do(ctx, rel, where, argument(s))
	}
}

// address returns a destination as the format's package takes it: without a scheme such as "nuget+".
func (f format) address(destination string) string {
	if strings.HasSuffix(f.scheme, "+") {
		return destination[len(f.scheme):]
	}
	return destination
}

func formatNamed(name string) (format, error) {
	for _, f := range formats {
		if slices.Contains(f.names, strings.ToLower(name)) {
			return f, nil
		}
	}
	return format{}, fault.Inputf("unknown format %q; use %s", name, FormatNames())
}

func formatFor(destination string) (format, error) {
	lower := strings.ToLower(destination)
	mistyped := destination == "" || strings.Contains(destination, "://")
	for _, f := range formats[1:] {
		if f.scheme != "" && strings.HasPrefix(lower, f.scheme) {
			return f, nil
		}
		mistyped = mistyped || strings.HasPrefix(lower, f.names[0]+":")
	}
	if mistyped {
		return format{}, fault.Inputf("cannot publish to %q; name %s", redact.URLs(destination), Destinations())
	}
	return formats[0], checkFolder(destination)
}

// FormatNames lists what Pack takes as its Format.
func FormatNames() string { return either(column(func(f format) string { return f.names[0] })) }

// Destinations lists what Publish takes as a destination.
func Destinations() string { return either(column(func(f format) string { return f.destination })) }

// LimitNames lists what Outgoing takes as Limits.
func LimitNames() string {
	var names []string
	for _, f := range formats {
		for _, name := range f.limits {
			names = append(names, string(name))
		}
	}
	return either(append(names, string(publish.NoLimits)))
}

// FormatHelp has a line for each format.
func FormatHelp() string {
	return strings.Join(column(func(f format) string { return fmt.Sprintf("  %-9s %s", f.names[0], f.writes) }), "\n")
}

// DestinationHelp has a line for each kind of destination.
func DestinationHelp() string {
	return strings.Join(column(func(f format) string {
		if f.destination == "" {
			return ""
		}
		return fmt.Sprintf("  %-21s %s", f.destination, f.about)
	}), "\n")
}

// DestinationExamples has one of each kind.
func DestinationExamples() []string { return column(func(f format) string { return f.example }) }

// column returns the text that each format gives, where that is not empty.
func column(text func(format) string) []string {
	var texts []string
	for _, f := range formats {
		if text(f) != "" {
			texts = append(texts, text(f))
		}
	}
	return texts
}

// either joins words as in "a, b or c".
func either(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
