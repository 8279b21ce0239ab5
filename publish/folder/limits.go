package folder

import "github.com/ggmlpack/ggmlpack/publish"

// The limits of a GitHub release. Each asset must be under 2 GiB.
const (
	largestAsset = 2<<30 - 1
	mostAssets   = 1000
	// smallFiles counts the two indexes, their signatures and SHA256SUMS.
	smallFiles = 5
)

func checkLimits(rel *publish.Release, files []file) error {
	onGitHub := rel.HasLimits(publish.GitHubRelease, false)
	for _, f := range files {
		if err := rel.CheckSize(f.Name, f.Size); err != nil {
			return err
		}
		if onGitHub && f.Size > largestAsset {
			return publish.TooLarge(f.Name, f.Size, largestAsset, "publish to a registry or a web server")
		}
	}
	if count := len(files) + smallFiles; onGitHub && count > mostAssets {
		return publish.OverLimit("a GitHub release takes %d assets, and this one has %d files; "+
			"build fewer cells, or publish to a registry or a web server", mostAssets, count)
	}
	return nil
}
