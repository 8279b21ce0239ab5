package bindings

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// The .NET bindings' packages hold no source, so their repositories are asked.
const (
	llamaSharpRepository = "https://github.com/SciSharp/LLamaSharp.git"
	whisperNetRepository = "https://github.com/sandrohanea/whisper.net.git"
)

var binaryRelease = regexp.MustCompile(`<BinaryReleaseId>\s*([0-9a-f]{7,40})`)

// inLLamaSharp goes by the binaries that its project file downloads. Its submodule is at another commit in some releases.
func inLLamaSharp(ctx context.Context, version, scratch string) (Source, error) {
	snapshot, version, err := fetchRelease(ctx, llamaSharpRepository, []string{"v", ""}, version, scratch)
	if err != nil {
		return Source{}, err
	}
	project := snapshot.ReadFile(ctx, "LLama/LLamaSharp.csproj")
	stated := binaryRelease.FindStringSubmatch(project)
	if stated == nil {
		return Source{}, fault.Inputf("its project file names no commit; use a newer version")
	}
	// A whole id can be fetched alone, where a short one needs the project's whole history.
	commit := stated[1]
	mentions := project + snapshot.ReadFile(ctx, "README.md") + " " + snapshot.Submodule(ctx, "llama.cpp")
	for _, whole := range wholeCommit.FindAllString(mentions, -1) {
		if strings.HasPrefix(whole, stated[1]) {
			commit = whole
		}
	}
	found := Source{Version: version, URL: llamaRepository + "#" + commit}
	if !strings.Contains(snapshot.ReadFile(ctx, "LLama/LLamaSharp.Runtime.targets"), "mtmd") {
		found.Unused = []string{"mtmd"}
	}
	return found, nil
}

// inWhisperNet goes by its submodule, which its binaries are built from. Its tags with a "v" are whisper.cpp's own.
func inWhisperNet(ctx context.Context, version, scratch string) (Source, error) {
	snapshot, version, err := fetchRelease(ctx, whisperNetRepository, []string{""}, version, scratch)
	if err != nil {
		return Source{}, err
	}
	commit := snapshot.Submodule(ctx, "whisper.cpp")
	if commit == "" {
		return Source{}, fault.Inputf("its repository has no submodule whisper.cpp; use a newer version")
	}
	return Source{Version: version, URL: whisperRepository + "#" + commit}, nil
}

// fetchRelease fetches a version's tag, or the newest release's, and returns its version too.
func fetchRelease(
	ctx context.Context,
	remote string,
	prefixes []string,
	version, dir string,
) (source.Snapshot, string, error) {
	tags, err := source.Tags(ctx, remote)
	if err != nil {
		return source.Snapshot{}, "", err
	}
	releases := releasesAmong(tags, prefixes)
	if version == "" && len(releases) > 0 {
		version = releases[0]
	}
	for _, prefix := range prefixes {
		if slices.Contains(tags, prefix+version) {
			snapshot, err := source.FetchTag(ctx, remote, prefix+version, dir)
			return snapshot, version, err
		}
	}
	return source.Snapshot{}, "", fault.Inputf("%s has no tag for that version; the newest are %s",
		remote, strings.Join(releases[:min(5, len(releases))], ", "))
}

// releasesAmong returns the versions that are not previews, newest first.
func releasesAmong(tags, prefixes []string) []string {
	var versions []*semver.Version
	for _, prefix := range prefixes {
		for _, tag := range tags {
			text, matches := strings.CutPrefix(tag, prefix)
			if version, err := semver.StrictNewVersion(text); matches && err == nil && version.Prerelease() == "" {
				versions = append(versions, version)
			}
		}
	}
	slices.SortFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
	var names []string
	for _, version := range versions {
		names = append(names, version.Original())
	}
	return names
}
